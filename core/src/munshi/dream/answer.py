"""Checking a model's answer against the evidence, and turning what survives into commands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from munshi.base.vocabulary import TRUST, Standing
from munshi.beliefs import events as e
from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.extraction import standing_of
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief, Claim, Evidence, Relation, plain
from munshi.beliefs.policy import Requester
from munshi.dream.backing import MAX_TEXT_CHARS, Quote, as_the_user_said, bears_out
from munshi.dream.batches import EpisodeBatch
from munshi.dream.prompt import Answer, Compressed, Found, Summary
from munshi.store.log.envelope import new_id
from munshi.text.redaction import redact
from munshi.text.words import terms

_MIN_QUOTE_CHARS = 6
_Ending = tuple[Belief, e.BeliefEvent]


@dataclass(frozen=True)
class Shown:
    """The beliefs that a request showed to the model."""

    beliefs: list[Belief]
    faded: list[Belief]
    """Those of them that were marked as faded, and so may be compressed."""


@dataclass
class Tally:
    """What came of one answer."""

    changes: Counter[str] = field(default_factory=Counter)
    quoted: set[str] = field(default_factory=set)
    """The ids of the episodes that gave evidence."""
    kept_chars: int = 0


class CheckedAnswer:
    """An answer whose quotes have been looked up. Making one needs no lock, and `apply` does.

    An answer that an agent handed in is trusted less, since the agent is no neutral reader.
    """

    def __init__(
        self,
        answer: Answer,
        batch: EpisodeBatch,
        shown: Shown,
        claims: ClaimPreparer,
        *,
        by_agent: bool,
    ) -> None:
        self._answer, self._batch, self._shown = answer, batch, shown
        self._claims, self._by_agent = claims, by_agent
        self._tally = Tally()
        ended = [
            *(old for found in answer.beliefs for old in found.replaces),
            *(retired.id for retired in answer.retire),
            *(old for group in answer.compress for old in group.ids),
        ]
        self._ends = len(self._named(ended))
        self._statements = list(filter(None, map(self._statement, answer.beliefs)))
        self._summaries = list(filter(None, map(self._summary, answer.summaries)))

    def apply(self, handler: BeliefHandler) -> Tally:
        """Send each part of the answer to the handler, and count what came of it."""
        changes = self._tally.changes
        changes["unsupported"] += len(self._answer.beliefs) - len(self._statements)
        for found, said in self._statements:
            changes[self._state(found, replace(said, scope=handler.scope), handler)] += 1
        self._retire(handler)
        for group in self._answer.compress:
            self._compress(group, handler)
        for said in self._summaries:
            outcome = handler.handle(replace(said, scope=handler.scope))
            changes["summarised"] += outcome.result == "added"
        return self._tally

    def _statement(self, found: Found) -> tuple[Found, State] | None:
        """Make a statement of a claim, unless no episode holds any of its quotes."""
        quotes = [
            quote for words in dict.fromkeys(found.quotes) for quote in self._find_quotes(words)
        ]
        if not quotes or not redact(found.text).strip() or found.kind == "summary":
            return None
        best = max((quote.standing for quote in quotes), key=TRUST.__getitem__)
        quotes = [quote for quote in quotes if quote.standing == best]
        self._tally.quoted.update(quote.episode.id for quote in quotes)
        found, author = self._attributed(found, quotes)
        self._tally.kept_chars += len(found.text)
        claim = Claim(
            text=found.text[:MAX_TEXT_CHARS],
            kind=found.kind,
            confidence=0.8,
            importance=min(1, max(0, found.importance)),
            entity=found.entity,
            attribute=found.attribute,
            value=found.value,
            rationale=found.rationale,
            when=tuple(found.when),
            unless=tuple(found.unless),
        )
        at = max(quote.episode.at for quote in quotes)
        return found, State(
            id=new_id(),
            claim=self._claims.prepare(claim, at),
            scope=self._batch.scope,
            at=at,
            by=self._requester(author),
            evidence=tuple(dict.fromkeys(Evidence(q.episode.id, q.words) for q in quotes)),
            imported=any(quote.episode.imported for quote in quotes),
        )

    def _attributed(self, found: Found, quotes: list[Quote]) -> tuple[Found, Standing]:
        """Return a claim as it is to be kept, with its quotes' standing if they bear it out."""
        standing, shown = quotes[0].standing, self._batch.shown
        if not self._by_agent:
            if any(bears_out(found.text, quote, shown) for quote in quotes):
                return found, standing
        elif standing == "user":
            kinds = {found.kind, self._claims.extractors.classify(found.text)}
            if own := as_the_user_said(found, quotes, is_order=not kinds.isdisjoint(GUIDELINES)):
                return own, standing
        elif standing == "agent" and any(plain(found.text) == plain(q.said) for q in quotes):
            return found, standing
        # Words with no backing may come from anything that the model was shown.
        outside = standing == "outside" or any(ep.standing == "outside" for ep, _ in shown)
        return found, "outside" if outside else "agent"

    def _summary(self, summary: Summary) -> State | None:
        episodes = [ep for ep in self._batch.episodes if ep.session[:8] == summary.session[:8]]
        if not (episodes and (text := redact(summary.text, MAX_TEXT_CHARS).strip())):
            return None
        self._tally.kept_chars += len(text)
        claim = Claim(text=text, kind="summary", confidence=0.6, importance=0.3)
        at = max(episode.at for episode in episodes)
        inside = any(episode.standing != "outside" for episode in episodes)
        return State(
            id=new_id(),
            claim=self._claims.prepare(claim, at),
            scope=self._batch.scope,
            at=at,
            by=self._requester("agent" if inside else "outside"),
            evidence=tuple(Evidence(episode.id, "") for episode in episodes),
        )

    def _state(self, found: Found, said: State, handler: BeliefHandler) -> str:
        """State one claim with the relations that the model gave it, and return the result."""
        beliefs = handler.beliefs
        cited = [
            made for ev in said.evidence for made in beliefs.citing_words(ev.episode, ev.quote)
        ]
        twins = [b for b in map(beliefs.get, cited) if b and b.status in LIVE_STATUSES]
        if cited and not twins:
            return "dropped"  # These words were weighed before, and what came of them has ended.
        named = self._live([found.same_as or ""], handler)
        twins += [twin for twin in named if set(terms(twin.text)) & set(terms(found.text))]
        if self._by_agent and twins and TRUST[twins[0].trust] < TRUST[said.by.standing]:
            # That the user's words repeat a less trusted belief is only the agent's opinion.
            said = replace(said, by=self._requester("agent"))
        replaced = [old for old in self._live(found.replaces, handler) if old not in twins]
        # That the user's words replace a belief is also the agent's opinion, so it is asked apart.
        apart = self._by_agent and said.by.standing == "user"
        relations = (
            {old.id: Relation.UNCLEAR for old in self._live(found.conflicts, handler)}
            | {old.id: Relation.EXCLUSIVE for old in replaced if not apart}
            | {twin.id: Relation.SAME for twin in twins[:1]}
        )
        said = replace(said, relations=relations)
        outcome = handler.state(said, everywhere=found.scope == "global")
        if (apart or outcome.result != "added") and (new := outcome.belief):
            left = self._live((old.id for old in replaced), handler)
            older = [old for old in left if old.affirmed <= said.at and old.id != new.id]
            by = self._requester("agent") if apart else said.by
            self._end([(old, e.BeliefSuperseded(by=new.id)) for old in older], by, handler)
        self._tally.changes["superseded"] += len(outcome.replaced)
        return outcome.result

    def _retire(self, handler: BeliefHandler) -> None:
        """Archive the beliefs that the model says have ended, where it quotes later words."""
        by_author: dict[Standing, list[_Ending]] = {}
        for retired in self._answer.retire:
            for old in self._live([retired.id], handler):
                later = (
                    q for q in self._find_quotes(retired.quote) if q.episode.at >= old.affirmed
                )
                if not (quote := next(later, None)):
                    self._tally.changes["unsupported"] += 1
                    continue
                related = set(terms(old.text)) & set(terms(quote.words))
                author = quote.standing if related and not self._by_agent else "outside"
                ended = e.BeliefMarked(status="archived", note=f"ended by {quote.episode.id[:8]}")
                by_author.setdefault(author, []).append((old, ended))
        for author, endings in by_author.items():
            self._end(endings, self._requester(author), handler)

    def _end(self, endings: list[_Ending], by: Requester, handler: BeliefHandler) -> None:
        """End beliefs. Each pinned one is proposed alone, so accepting the rest spares it."""
        pinned = [[e.Change(b.id, b.scope, event)] for b, event in endings if b.pinned]
        others = [e.Change(b.id, b.scope, event) for b, event in endings if not b.pinned]
        for changes in filter(None, [others, *pinned]):
            self._revise(Revise(changes, by), "retired", len(changes), handler)

    def _compress(self, group: Compressed, handler: BeliefHandler) -> None:
        """Merge into one summary the beliefs that were shown as faded and not affirmed since."""
        faded = {belief.id: belief.affirmed for belief in self._shown.faded}
        held = [b for b in self._live(group.ids, handler) if faded.get(b.id) == b.affirmed]
        members = [b for b in held if b.kind not in GUIDELINES and not b.pinned]
        if len(members) < 2 or not redact(group.text).strip():
            return
        claim = Claim(text=group.text[:MAX_TEXT_CHARS], kind="summary", confidence=0.6)
        stated = e.BeliefStated(
            claim=self._claims.prepare(claim),
            author="agent",
            evidence=tuple(Evidence(ev.episode, "") for b in members for ev in b.evidence),
        )
        digest = e.Change(new_id(), handler.scope, stated)
        merged = e.BeliefSuperseded(by=digest.belief, merged=True)
        changes = [digest, *(e.Change(belief.id, belief.scope, merged) for belief in members)]
        self._revise(Revise(changes, self._requester("agent")), "compressed", len(members), handler)

    def _revise(self, command: Revise, verb: str, count: int, handler: BeliefHandler) -> None:
        waits = handler.handle(command).result == "proposed"
        self._tally.changes.update({"proposed": 1} if waits else {verb: count})

    def _requester(self, standing: Standing) -> Requester:
        return Requester(standing, "agent" if self._by_agent else "model", ends=self._ends)

    def _find_quotes(self, words: str) -> Iterator[Quote]:
        """Find where some words appear in the batch, ignoring case and spacing."""
        if len(words.strip()) < _MIN_QUOTE_CHARS:
            return
        pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
        for episode in self._batch.episodes:
            if match := pattern.search(episode.text):
                yield Quote(episode, match[0], standing_of(episode, match[0]))

    def _named(self, references: Iterable[str]) -> list[str]:
        """List the full ids of the named beliefs. Only those that the model was shown count."""
        named = {reference[:8] for reference in references}
        return list(dict.fromkeys(b.id for b in self._shown.beliefs if b.id[:8] in named))

    def _live(self, references: Iterable[str], handler: BeliefHandler) -> list[Belief]:
        current = map(handler.beliefs.get, self._named(references))
        return [belief for belief in current if belief and belief.status in LIVE_STATUSES]
