"""One dream over one project."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import chain

import msgspec

from munshi.base.errors import BusyError, InputError, MunshiError
from munshi.base.vocabulary import GLOBAL, Standing
from munshi.beliefs import events as e
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.inbox import describe as describe_change
from munshi.beliefs.inbox import replacement
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief
from munshi.beliefs.reader import BeliefReader
from munshi.diagnostics import describe
from munshi.dream import journal as j
from munshi.dream.answer import CheckedAnswer, Shown
from munshi.dream.batches import EpisodeBatch, batch_at, unread
from munshi.dream.held import Meanings, by_words, choose
from munshi.dream.offers import open_offer, save_offer
from munshi.dream.prompt import Answer, estimate_tokens, read_answer, request_for, whole_text
from munshi.dream.provider import ChatReply, ChatRequest, ProviderError
from munshi.engine import Engine
from munshi.projects.model import Project
from munshi.store.log.envelope import new_id
from munshi.text.redaction import redact

_FADED_SHOWN = 12
_GREETING_TOKENS = 1000  # A model may think before it gives even the shortest answer.
_ASKS_PER_BATCH, _UNPROMPTED_TRIES, _PARKED_IN_A_ROW = 2, 3, 3
_CONTEXT_IS_FULL = (
    "It ended short of `dream.reply_tokens`, so the model's context is probably full. "
    "Give the model a longer context, or lower `dream.batch_chars`."
)


class Dream(msgspec.Struct, kw_only=True):
    """What a dream did, or in a dry run would do. `undo` takes its id."""

    id: str
    model: str | None = None
    episodes: int = 0
    noise: int = 0
    """The number of episodes from which nothing was kept."""
    tokens: int = 0
    tokens_saved: int = 0
    """How much shorter the beliefs are than the episodes that they stand for."""
    changes: list[str] = []
    reasoning: list[str] = []
    parked: list[str] = []
    """Why each batch that was set aside had no usable answer."""
    stopped: str | None = None
    """Why it ended with episodes unread."""
    failed: bool = False


@dataclass(frozen=True)
class Model:
    """The chosen chat model: its name, as `provider/model`, and the function that asks it."""

    name: str
    ask: Callable[[ChatRequest], ChatReply]
    overhead: int = 0
    """The tokens that the provider adds to each request."""


class _CapReachedError(MunshiError):
    pass


def _cut_early(request: ChatRequest, reply: ChatReply) -> bool:
    """Say whether a reply was cut off before it could have used the tokens that it was allowed."""
    least = len(request.system + request.prompt) // 6 + request.max_tokens
    return reply.ending == "cut off" and 0 < (reply.tokens or 0) < least


@dataclass
class Dreamer:
    """One dream over one project. It reads batch after batch, and commits each with its changes."""

    engine: Engine
    project: Project
    root: str
    """The project's checkout on this machine, or "" if it has none."""
    open_handler: Callable[[str], AbstractContextManager[BeliefHandler]]
    dry_run: bool = False
    dream: Dream = field(default_factory=lambda: Dream(id=new_id()))
    sessions: set[str] = field(default_factory=set)
    """The sessions that it has read from."""

    def __post_init__(self) -> None:
        engine = self.engine
        self.store, self.settings = engine.store, engine.settings.get(j.DreamSettings)
        self.claims, self.aging = engine.claims(self.root), engine.aging(self.root)
        self._meanings = Meanings(engine)
        self._began_in = self.store.generation.folder

    def handling(self) -> AbstractContextManager[BeliefHandler]:
        """Take the write lock for one commit of this dream."""
        return self.open_handler(self.dream.id)

    def with_model(self, model: Model, *, prompted: bool) -> Dream:
        """Have a model read every unread batch. `prompted` means that somebody asked for this."""
        self.dream.model, parked = model.name, 0
        try:
            for batch in self._batches(prompted):
                parked = 0 if self._read(batch, model) else parked + (not batch.retry)
                if parked == _PARKED_IN_A_ROW:
                    self.dream.stopped = "the model keeps giving unusable answers."
                    break
        except (ProviderError, _CapReachedError) as error:
            self.dream.stopped = f"{describe(error).removesuffix('.')}. {error.hint}"
            self.dream.failed |= isinstance(error, ProviderError)
        return self.dream

    def greet(self, model: Model) -> None:
        """Test the model with a request that holds nothing of the user's."""
        properties = {"ok": {"type": "boolean"}}
        schema = {
            "type": "object",
            "properties": properties,
            "required": ["ok"],
            "additionalProperties": False,
        }
        room = min(self.settings.reply_tokens, _GREETING_TOKENS)
        request = ChatRequest('Answer {"ok": true}.', "Are you there?", schema, room)
        whole_text(self._ask(model, request))

    def next_request(self) -> ChatRequest | None:
        """Show an agent the next batch. It is the same one until an answer is handed in."""
        if not (batch := next(self._batches(prompted=True), None)):
            return None
        batch = self._offered(batch) or batch
        save_offer(self.store.home, batch.scope, batch.span)
        return self._prepare(batch)[0]

    def hand_in(self, answer: Answer, standing: Standing) -> Dream:
        """Apply an agent's answer. Episodes that it was never shown stay unread."""
        self.dream.model = "handed in"
        if batch := next(self._batches(prompted=True), None):
            offered = self._offered(batch)
            batch = offered or batch
            shown = self._prepare(batch)[1]
            self._apply(answer, batch, shown, 0, by_agent=standing != "user", read=bool(offered))
        return self.dream

    def _offered(self, batch: EpisodeBatch) -> EpisodeBatch | None:
        """Cut the next batch back to what an agent was shown of it, if one was."""
        span = open_offer(self.store.home, batch.scope, batch.span.first)
        offered = batch_at(self.store, batch.scope, span, retry=batch.retry) if span else None
        return offered if offered and offered.episodes else None

    def _batches(self, prompted: bool) -> Iterator[EpisodeBatch]:
        """Yield the unread batches, then the parked ones that are to be tried again."""
        for scope in self.project.scopes:
            with self.store.read_head("dreams") as rows:
                parked = list(rows.scan(j.PARKED, scope))
            new = unread(self.store, scope, self.settings.batch_chars, by_model=True)
            elsewhere = self.store.home.other_origins()
            retries = (
                batch_at(self.store, scope, old.span, retry=True)
                for old in parked
                if prompted or (old.tries < _UNPROMPTED_TRIES and old.span.author not in elsewhere)
            )
            for batch in chain(new, retries):
                if batch.episodes:
                    yield batch
                elif not self.dry_run:  # All of it was purged, or its import undone.
                    done = j.DreamCompleted(span=batch.span, model="", retry=batch.retry)
                    with self.store.writing(batch=self.dream.id) as writer:
                        writer.append(done, scope)

    def _read(self, batch: EpisodeBatch, model: Model) -> bool:
        """Have the model read a batch. If no answer is usable, park the batch and return False."""
        request, shown = self._prepare(batch)
        before, cause = self.dream.tokens, ""
        for _ in range(_ASKS_PER_BATCH):
            reply = self._ask(model, request)
            try:
                answer = read_answer(reply)
            except InputError as error:
                hint = _CONTEXT_IS_FULL if _cut_early(request, reply) else error.hint
                cause = f"{describe(error)} {hint}"
                if reply.ending == "cut off":  # Thinking may have used up the reply's tokens.
                    request = replace(request, max_tokens=2 * request.max_tokens)
                continue
            self._apply(answer, batch, shown, self.dream.tokens - before)
            return True
        self.dream.parked.append(cause)
        self.dream.failed = True
        if not self.dry_run:
            with self.store.writing(batch=self.dream.id) as writer:
                parked = j.DreamParked(span=batch.span, cause=cause, retry=batch.retry)
                writer.append(parked, batch.scope, sources=self._sources(batch, shown.beliefs))
        return False

    def _prepare(self, batch: EpisodeBatch) -> tuple[ChatRequest, Shown]:
        """Build a batch's request, and list the beliefs that it shows.

        Their number is capped, so the request stays the same size however many beliefs are held.
        """
        said = [text for episode, text in batch.shown if episode.role != "tool"]
        with self.store.read_head("beliefs") as rows:
            reader = BeliefReader(rows, self.project.sees)
            worded = by_words(reader, said)
            live = [self.aging(b) for b in reader.all() if b.status in LIVE_STATUSES]
        claims = [belief for belief in live if belief.kind != "summary"]
        held = choose(claims, said, worded, self._meanings)
        faded = [b for b in live if self._is_faded(b)][:_FADED_SHOWN]
        request = request_for(batch, held, faded, self.settings.reply_tokens)
        return request, Shown(held + faded, faded)

    def _is_faded(self, belief: Belief) -> bool:
        weak = belief.status == "stale" or belief.confidence <= self.aging.decay.floor
        own = belief.scope in self.project.scopes
        return weak and own and not belief.pinned and belief.kind not in GUIDELINES

    def _ask(self, model: Model, request: ChatRequest) -> ChatReply:
        """Ask the model, within the daily cap. Reserve the maximum cost, then log the real one."""
        charge, cap = estimate_tokens(request) + model.overhead, self.settings.daily_tokens
        with self.store.writing("dreams", batch=self.dream.id) as writer:
            with self.store.read_head("dreams") as rows:
                spent = j.spent_on(rows, writer.now)
            if spent + charge > cap:
                raise _CapReachedError(
                    f"the next request could exceed the daily cap: {spent:,} of {cap:,} tokens "
                    "are spent.",
                    hint="Learning resumes tomorrow (UTC), or when you raise `dream.daily_tokens`.",
                )
            charged = writer.append(j.TokensCharged(tokens=charge), GLOBAL).record.at
        cost, failure = charge, None
        try:
            reply = model.ask(request)
            cost = reply.tokens or charge
            return reply
        except ProviderError as error:
            cost, failure = charge if error.billable else 0, j.DreamFailed(cause=describe(error))
            raise
        finally:
            self.dream.tokens += cost
            with self.store.writing(batch=self.dream.id) as writer:
                writer.append(j.TokensCharged(tokens=cost - charge), GLOBAL, at=charged)
                if failure:
                    writer.append(failure, GLOBAL)

    def _apply(
        self,
        answer: Answer,
        batch: EpisodeBatch,
        shown: Shown,
        tokens: int,
        *,
        by_agent: bool = False,
        read: bool = True,
    ) -> None:
        checked = CheckedAnswer(answer, batch, shown, self.claims, by_agent=by_agent)
        with self.handling() as handler:
            tally = checked.apply(handler)
            done = j.DreamCompleted(
                span=batch.span,
                model=self.dream.model,
                tokens=tokens,
                tokens_saved=max(0, batch.span.characters - tally.kept_chars) // 4,
                noise=len(batch.episodes) - len(tally.quoted),
                reasoning=redact(answer.reasoning, 1000),
                changes=dict(+tally.changes),
                retry=batch.retry,
            )
            self.finish(handler, batch, done, shown.beliefs, read=read)

    def finish(
        self,
        handler: BeliefHandler,
        batch: EpisodeBatch,
        done: j.DreamCompleted,
        shown: Sequence[Belief] = (),
        *,
        read: bool = True,
    ) -> None:
        """Add a commit's changes to the dream's report, and log the batch as done if `read`."""
        writer, dream = handler.writer, self.dream
        for record, event in writer.entries:
            subject = str(record.subject)
            if isinstance(event, e.ProposalMade):
                dream.changes.append(f"propose {subject[:8]}: {event.reason}")
            elif isinstance(event, e.BeliefEvent) and (belief := handler.beliefs.get(subject)):
                if isinstance(event, e.BeliefSuperseded) and (new := handler.beliefs.get(event.by)):
                    dream.changes.append(replacement(event, belief.text, new.text))
                else:
                    dream.changes.append(f"{describe_change(event, record.scope)}: {belief.text}")
        dream.tokens_saved += done.tokens_saved
        dream.reasoning += filter(None, [done.reasoning])
        sources = self._sources(batch, shown)
        self.sessions.update(episode.session for episode in batch.episodes)
        if read:
            dream.episodes += len(batch.episodes)
            dream.noise += done.noise
            writer.append(done, batch.scope, sources=sources if done.reasoning else ())
        if self.dry_run:  # Each decision had to see those before it, but none is committed.
            writer.entries.clear()

    def _sources(self, batch: EpisodeBatch, shown: Sequence[Belief]) -> tuple[str, ...]:
        """Return the ids of all that was read, or raise if any may have been purged since.

        Call this under the write lock.
        """
        if self.store.generation.folder != self._began_in:
            raise BusyError(
                "the store was purged or restored during this dream.", hint="Dream again."
            )
        return (*(episode.id for episode in batch.episodes), *(belief.id for belief in shown))
