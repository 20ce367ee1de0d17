"""What Munshi does at one moment of a session: record what was said, and then recall.

A hook and a Python `Conversation` both come through here, so the two cannot differ.
"""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from munshi.agents.agent import Agent, Moment
from munshi.agents.command.pause import is_paused
from munshi.agents.greeting import greeting
from munshi.agents.settings import HookSettings
from munshi.base.errors import BusyError, ReplacedError, StoreError
from munshi.base.files import locked
from munshi.base.vocabulary import Standing
from munshi.beliefs.notices import has_notices, take_notices
from munshi.beliefs.reader import BeliefReader
from munshi.beliefs.rewinding import take_back
from munshi.diagnostics import describe
from munshi.engine import Engine
from munshi.episodes import marks, spool
from munshi.episodes.calls import Action, error_in
from munshi.episodes.capture import Capture, record_capture
from munshi.episodes.model import MAX_CHARS, Episode, Turn
from munshi.projects.checkout import UNRECOGNISED, Checkout
from munshi.recall.at_action import Subjects, recall_at_action
from munshi.recall.lines import Budget
from munshi.recall.loaded import HostInstructions
from munshi.recall.query import Recall
from munshi.recall.serve import RecallServer, Recipient
from munshi.recall.usage import Occasion
from munshi.store.store import Store
from munshi.text.private import has_unclosed_span
from munshi.text.redaction import redact


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """How a moment reached Munshi."""

    nonce: str
    """A moment that is delivered twice has one nonce, and is recorded once."""
    at: datetime
    standing: Standing = "user"
    """The highest standing that its turns can have."""
    by_meaning: bool = True
    from_hook: bool = False
    """Whether a hook sent it. One waits only briefly for a lock, is timed, and can show notices."""
    deadline: float = math.inf
    """When the caller stops listening. An answer that comes later is logged as late.

    It is 0 if the caller is known to have gone, and the answer is then not logged at all.
    """
    afterwards: list[Callable[[], object]] | None = None
    """Where to put work that can wait until the answer has been sent."""


@dataclass(frozen=True)
class _Block:
    """Something that was chosen for the agent, with the details that are logged beside it."""

    told: Recall
    occasion: Occasion
    fresh: bool = False
    warned: str = ""


_WITHOUT_MEMORY = "an agent went without its memory"
HOOK_LOCK_TIMEOUT = 0.25  # For each lock. A hook meets a few, and has under two seconds in all.
_TO_RECALL = 0.45  # The seconds that a recall may take in a process that has only just started.


@dataclass
class Responder:
    """The responder to one moment. On a failure, the agent still gets whatever was ready.

    The failure is recorded for `munshi doctor`.
    """

    engine: Engine
    agent: Agent
    moment: Moment
    delivery: Delivery
    checkout: Checkout
    """The project's checkout."""
    notices: list[str] = field(default_factory=list)
    """Lines for the user, such as that a rule was saved."""
    episodes: list[Episode] = field(default_factory=list)
    """The episodes that were recorded."""
    _lines_served: int = 0

    def respond(self, working_in: Checkout, folder: Path) -> str:
        """Record the moment's turns, and return what the agent is told. It may be nothing.

        The agent is in `folder`, which belongs to the checkout `working_in`.
        """
        wants, turns = self.moment.wants, list(filter(None, self.moment.turns))
        briefing = recall = None
        # A prompt's briefing is chosen before the capture, or it would say that work stopped here.
        if wants == "recall" and turns and self.agent.briefs_with_prompt:
            briefing = self._try_briefing()
        if turns:
            self._capture(turns, working_in)
        if self.moment.rewound and self.delivery.standing == "user":
            self._take_back()
        if self.delivery.from_hook and not self.moment.subagent:
            self._tell_of_saved(turns)
        # Recall comes after the capture, so that a decision which the prompt reverses is not told.
        if wants == "briefing":
            briefing = self._try_briefing()
        elif wants == "recall" and turns:
            recall = self._recall(turns[0], briefing)
        # Neither counts as told until both are ready, since the host may stop listening meanwhile.
        blocks = [self._serve(block) for block in (briefing, recall) if block]
        if action := self.moment.action:
            used = sum(len(block.encode()) + 1 for block in blocks)
            blocks.append(self._at_action(action, working_in, folder, used))
        is_watched = not any(turn.headless for turn in turns)  # Or it may end in a script's output.
        if (lines := self._lines_served) and is_watched and self._settings.recall_notice:
            self.notices.append(f"recalled {lines} line{'s' * (lines > 1)} (see `munshi told`)")
        return "\n".join(filter(None, blocks))

    def _capture(self, raw_turns: list[Turn], here: Checkout) -> None:
        """Record turns, or spool them if the log cannot be written."""
        engine, capture = self.engine, self._cleaned(raw_turns, here)
        if not capture.turns:
            return
        if is_paused(engine.home, self.moment.session):
            with engine.diagnostics.guard("a session was not marked as kept out"):
                marks.mark(self._store, capture.turns)
            return
        try:
            store = self._store
            project = engine.recognise(store, capture.checkout)
            if self.checkout.trouble and (project.capture or project.undecided):
                engine.diagnostics.report(UNRECOGNISED, self.checkout.trouble)
            if project.undecided:
                spool.add(engine, capture, undecided=True)
            elif project.capture:
                spool.drain(engine, store)
                late = time.time() > self.delivery.deadline  # A purge may have come in between.
                receipt = record_capture(engine, store, capture, waited=late)
                self.notices += receipt.notices
                self.episodes = receipt.episodes
            else:
                with engine.diagnostics.guard("a session was not marked as kept out"):
                    marks.mark(store, capture.turns)
        except Exception as error:
            self._spool(capture, error)

    def _take_back(self) -> None:
        engine, moment = self.engine, self.moment
        with engine.diagnostics.guard("a belief from a rewound prompt was not taken back"):
            prompts = {engine.cleaned(turn, "user").text for turn in moment.rewound}
            project = engine.recognise(self._store, self.checkout)
            for belief in take_back(engine, self._store, project, moment.session, prompts):
                self.notices.append(f"took back {belief.kind}, as you rewound: {belief.text}")

    def _spool(self, capture: Capture, cause: Exception) -> None:
        """Spool a capture. If that fails too, a hook tells the user, and a program gets the error.

        The notice cannot be left to `munshi doctor`, whose record is on the same disk.
        """
        try:
            spool.add(self.engine, capture)
        except (OSError, StoreError) as error:
            if not self.delivery.from_hook:
                raise
            lost = "this turn was not recorded, since the store cannot be written"
            self.notices.insert(0, f"{lost} (see `munshi doctor`): {describe(error)}")
            self.engine.diagnostics.report("a turn was lost", error)
        else:
            self.engine.diagnostics.report("a capture waits in the spool", cause)

    def _cleaned(self, raw_turns: list[Turn], here: Checkout) -> Capture:
        """Build the capture of these turns: labelled with where they were said, and redacted."""
        engine, moment, delivery = self.engine, self.moment, self.delivery
        about = {"session": moment.session, "agent": self.agent.name, "at": delivery.at}
        about |= {"branch": here.branch, "worktree": here.worktree}
        about["folder"] = _folder_below(self.checkout, here)
        placed = (
            replace(t, files=_relative_files(t, here, self.checkout), **about) for t in raw_turns
        )
        turns = [engine.cleaned(turn, delivery.standing) for turn in placed]
        if any(len(turn.text) > MAX_CHARS for turn in raw_turns):
            engine.diagnostics.report("a turn was cut", f"it ran past {MAX_CHARS:,} characters")
        if any(turn.role == "user" and has_unclosed_span(turn.text) for turn in raw_turns):
            self.notices.append("a private tag was not closed, so what follows it was not recorded")
        nonce = delivery.nonce
        if moment.stamp:
            same = (self.agent.name, moment.session, moment.stamp, *(turn.text for turn in turns))
            nonce = hashlib.sha256(repr(same).encode()).hexdigest()
        kept = tuple(turn for turn in turns if turn.text)
        return Capture(self.checkout.visiting(here), kept, nonce)

    def _tell_of_saved(self, turns: list[Turn]) -> None:
        """Tell the user what an agent saved in their name, at a moment when hosts show notices."""
        home, between_turns = self.engine.home, all(turn.role != "tool" for turn in turns)
        with self.engine.diagnostics.guard("the user was not told of a saved belief"):
            if between_turns and (turns or self.moment.wants) and has_notices(home):
                with self._store.read_head("beliefs") as rows:
                    beliefs = BeliefReader(rows, self._server.project.sees)
                    self.notices += take_notices(home, beliefs)

    def _may_hold_more(self) -> bool:
        """Say whether the user's prompt looks lasting, though no belief was made of it."""
        prompts = (e for e in self.episodes if e.role == "user" and e.standing == "user")
        if not (prompt := next(prompts, None)) or not self.engine.extractors.looks_lasting(prompt):
            return False
        with self._store.read_head("beliefs") as rows:
            return not BeliefReader(rows, self._server.project.sees).citing(prompt.id)

    def _try_briefing(self) -> _Block | None:
        with self.engine.diagnostics.guard(_WITHOUT_MEMORY):
            try:
                return self._briefing()
            except (BusyError, ReplacedError):
                raise
            except StoreError as error:
                failing = f"the store is failing (see `munshi doctor`): {error}"
                self.engine.alarms.sound("store", failing)
                raise
        return None

    def _briefing(self) -> _Block | None:
        moment, server = self.moment, self._server
        fresh = moment.wants == "briefing" and moment.fresh
        if moment.wants == "briefing" and self.agent.briefs_with_prompt:
            return _Block(Recall(), "reset", fresh)
        if moment.emptied:  # As its nonce, it is logged only the first time.
            self._record(_Block(Recall(), "reset", True), f"{moment.session} {moment.emptied}")
        if moment.wants == "recall" and (server.is_briefed() or self._was_answered()):
            return None
        told, warned = server.briefing(resumed=not fresh), ""
        if self.delivery.from_hook and not moment.subagent:
            notices, warned = greeting(self.engine, self._store, server.project)
            self.notices += notices
        return _Block(told, "briefing", fresh, warned)

    def _recall(self, about: Turn, briefing: _Block | None) -> _Block | None:
        failure = about.role == "tool"
        with self.engine.diagnostics.guard(_WITHOUT_MEMORY):
            if not (wording := error_in(about) if failure else about.text) or self._was_answered():
                return None
            told = self._server.recall(
                wording,
                purpose="failure" if failure else "prompt",
                episodes=self.episodes,
                by_meaning=self._has_model(),
                remind=self._may_hold_more(),
                alongside=briefing.told.served if briefing else (),
            )
            if told.text or not failure:
                return _Block(told, "failure" if failure else "prompt")
        return None

    def _at_action(self, action: Action, here: Checkout, folder: Path, bytes_used: int) -> str:
        """Tell the beliefs that name a tool call. If there are none, nothing is logged."""
        with self.engine.diagnostics.guard(_WITHOUT_MEMORY):
            characters, max_bytes = self._settings.action_budget, self.agent.most_bytes - bytes_used
            if not characters or max_bytes <= 0:
                return ""
            roots = [Path(root).absolute() for root in _roots(here, self.checkout)]
            subjects = Subjects.of(action, folder, roots)
            if not recall_at_action(self._server, subjects, Budget(characters, max_bytes)).text:
                return ""
            # An agent's calls can run side by side, so each chooses again when it has its turn.
            with locked(self.engine.home.action_lock, self._store.timeout):
                told = recall_at_action(self._server, subjects, Budget(characters, max_bytes))
                return told.text and self._serve(_Block(told, "action"))
        return ""

    def _was_answered(self) -> bool:
        """Say whether another hook has answered this prompt in time, as one that is wired twice.

        A host may keep only its last hook's answer, so a second would displace the first.
        """
        nonce, recorded = self._prompt_nonce, self._server.has_recorded
        return bool(nonce) and (recorded("briefing", nonce) or recorded("prompt", nonce))

    def _serve(self, block: _Block) -> str:
        """Record that a block was served, and return its text, unless another hook was quicker.

        Past the deadline it is not known whether anyone still listens, so it is recorded as late.
        """
        delivery, told = self.delivery, block.told
        late = time.time() >= delivery.deadline and block.occasion != "reset"
        if late and not (told.text and delivery.deadline):
            return told.text
        shared = "" if late else self._prompt_nonce
        record = partial(self._record, block, shared or delivery.nonce, late, self._milliseconds())
        # No later answer depends on the record of a silence.
        if block.occasion == "prompt" and not told.text and delivery.afterwards is not None:
            delivery.afterwards.append(record)
        elif not record() and shared:
            return ""
        if delivery.from_hook:
            self._lines_served += len(told.served)
        return told.text

    def _record(self, block: _Block, nonce: str, late: bool = False, milliseconds: int = 0) -> bool:
        """Log a block. Return false only if it was logged before under this nonce."""
        with self.engine.diagnostics.guard("an injection was not recorded, and may be repeated"):
            details = {"fresh": block.fresh, "warned": block.warned, "milliseconds": milliseconds}
            return self._server.record(block.told, block.occasion, nonce, late=late, **details)
        return True

    def _milliseconds(self) -> int:
        """Return the time since the hook's client started, or 0 if no hook asked."""
        elapsed = time.time() - self.delivery.at.timestamp()
        return max(1, round(1000 * elapsed)) if self.delivery.from_hook else 0

    def _has_model(self) -> bool:
        """Say whether to recall by meaning. A hook waits for the model while it has time to."""
        delivery = self.delivery
        if not (delivery.by_meaning and delivery.from_hook) or delivery.deadline == math.inf:
            return delivery.by_meaning
        return self.engine.indexes.load_model(delivery.deadline - _TO_RECALL - time.time())

    @property
    def _settings(self) -> HookSettings:
        return self.engine.settings.get(HookSettings)

    @property
    def _prompt_nonce(self) -> str:
        """An id that all hooks for this prompt share, or "" if the host gives no stamp.

        Prompts of one turn may share a stamp. Their length tells them apart, and reveals no text.
        """
        moment, prompt = self.moment, next(filter(None, self.moment.turns), None)
        if not (moment.stamp and moment.wants == "recall" and prompt and prompt.role == "user"):
            return ""
        same = (self.agent.name, moment.session, moment.subagent, moment.stamp, len(prompt.text))
        return repr(same)

    @cached_property
    def _store(self) -> Store:
        store = self.engine.store
        return store.with_timeout(HOOK_LOCK_TIMEOUT) if self.delivery.from_hook else store

    @cached_property
    def _server(self) -> RecallServer:
        agent, moment = self.agent, self.moment
        audience = redact("/".join(filter(None, (moment.session, moment.subagent))), 300)
        # Where a briefing and a recall can arrive as one, they share the host's cap.
        max_bytes = (agent.most_bytes - 1) // 2 if agent.briefs_with_prompt else agent.most_bytes
        root = Path(self.checkout.root)
        loaded = HostInstructions(lambda: agent.instructions(root), agent.loaded_part)
        recipient = Recipient(agent.name, audience, max_bytes, loaded)
        return RecallServer(self.engine, self._store, self.checkout, recipient)


def _roots(*checkouts: Checkout) -> list[str]:
    """Return the top of the last checkout, after those of the others that are the same project."""
    ours = set(checkouts[-1].fingerprints)
    return [c.root for c in checkouts if c is checkouts[-1] or ours & set(c.fingerprints)]


def _folder_below(project: Checkout, here: Checkout) -> str | None:
    """Return the agent's folder. That of a repository inside the project's keeps its whole path."""
    is_worktree = bool({*here.fingerprints} & {*project.fingerprints})
    if is_worktree or Path(project.root) not in Path(here.root).parents:
        return here.folder
    return Path(here.root, here.folder or "").relative_to(project.root).as_posix()


def _relative_files(turn: Turn, *checkouts: Checkout) -> tuple[str, ...]:
    """Return a turn's files, relative to the project where they lie inside it."""
    roots = _roots(*checkouts)

    def shortened(file: str) -> str:
        try:
            path = Path(file).resolve() if Path(file).is_absolute() else Path(file)
        except (OSError, ValueError, RuntimeError):  # A model may name any path, or a link's loop.
            return file
        inside = (path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root))
        return next(inside, file)

    return tuple(map(shortened, turn.files))
