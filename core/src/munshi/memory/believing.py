"""Stating beliefs, changing them, and accounting for them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec

from munshi.base.errors import InputError
from munshi.base.vocabulary import Kind
from munshi.beliefs import events as e
from munshi.beliefs import inbox, revisions
from munshi.beliefs.claims import with_fields
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief, Claim, Evidence, Relation, plain
from munshi.beliefs.policy import Requester, Source
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.model import MAX_CHARS, Episode
from munshi.episodes.projection import find_episode
from munshi.memory.recalling import Recalling
from munshi.recall.usage import SERVINGS, Serving
from munshi.store.log.envelope import GLOBAL, new_id
from munshi.text.redaction import redact
from munshi.text.speech import own_words, sentences
from munshi.text.times import parse_time

Reference = str | int
"""A belief's id, any unique start of it, or a rule's number."""


class HistoryStep(msgspec.Struct, frozen=True):
    """One step in a belief's history. `undo` takes its batch."""

    at: datetime
    what: str
    batch: str
    undone: bool


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    """Everything known about a belief."""

    belief: Belief
    episodes: list[Episode]
    replaced: list[Belief]
    history: list[HistoryStep]
    served: list[Serving]


class Believing(Recalling):
    """Changes made with an agent's standing may wait in the inbox. The `Outcome` says."""

    def remember(
        self, text: str, *, kind: Kind | None = None, everywhere: bool = False, **details: Any
    ) -> Outcome:
        """State a belief, in any language. `details` are other fields of `Claim`."""
        if len(text) > MAX_CHARS:
            raise InputError(f"a belief holds {MAX_CHARS:,} characters.", hint="Split it.")
        by, claims = self._requester, self._engine.claims(self._checkout.root)
        typed = by.source == "command"
        quoted = [] if typed else self._users_words(text)
        sounds = claims.extractors.classify(text)
        # An agent cannot get an order past review by calling it a fact.
        disguised = not typed and sounds in GUIDELINES and kind not in (*GUIDELINES, "identity")
        given = {"kind": sounds if disguised else kind or sounds, "confidence": 1 if typed else 0.8}
        at = min((episode.at for episode, _ in quoted), default=None)
        claim = claims.prepare(with_fields(Claim(text=text), given | details), at)
        with self._handling() as handler:
            said = State(
                id=new_id(),
                claim=claim,
                scope=GLOBAL if everywhere else handler.scope,
                at=at or handler.now,
                by=replace(by, standing="user") if quoted else by,
                evidence=tuple(Evidence(episode.id, words) for episode, words in quoted),
                imported=any(episode.imported for episode, _ in quoted),
            )
            return _described(handler.handle(said), handler)

    def beliefs(
        self, *, all: bool = False, only_global: bool = False, as_of: str | datetime | None = None
    ) -> list[Belief]:
        """This project's and the global ones, oldest first. `all` includes those that ended."""
        then = parse_time(as_of, end_of_day=True) if as_of else None
        aging = self._engine.aging(self._checkout.root, then)
        with self.rows("beliefs") as rows:
            beliefs = BeliefReader(rows, self.project.sees, then).all()
        seen = (belief for belief in beliefs if belief.scope == GLOBAL or not only_global)
        return [aging(belief) for belief in seen if all or belief.status in LIVE_STATUSES]

    def why(self, reference: Reference) -> Explanation:
        """A belief, with its evidence, its history and when it was served."""
        with self.rows("beliefs") as rows:
            reader = BeliefReader(rows, self.project.sees)
            belief = reader.require(reference)
            replaced = [each for each in reader.all() if each.superseded_by == belief.id]
            steps = sorted(reader.history(belief.id), key=lambda step: (step.at, step.id))
        with self.rows("usage") as rows:
            served = list(rows.scan(SERVINGS, belief.id))
        cited = dict.fromkeys(each.episode for each in belief.evidence)
        root = self._checkout.root if belief.scope in self.project.scopes else ""
        return Explanation(
            belief=self._engine.aging(root)(belief),
            episodes=list(filter(None, (find_episode(self._engine.store, i) for i in cited))),
            replaced=replaced,
            history=[
                HistoryStep(s.at, inbox.describe(s.event, s.scope), s.batch, s.undone)
                for s in steps
            ],
            served=served,
        )

    def edit(self, reference: Reference, **fields: Any) -> Outcome:
        """Change fields of `Claim`, such as `text` or `priority`."""
        claims = self._engine.claims(self._checkout.root)
        return self._change(reference, lambda b, _: revisions.edit(b, claims.edited(b, **fields)))

    def promote(self, reference: Reference) -> Outcome:
        """Make a belief global."""
        return self._change(reference, lambda b, _: revisions.edit(b, b.claim, GLOBAL))

    def pin(self, reference: Reference, pinned: bool = True) -> Outcome:
        """Put a belief first in briefings, and let nothing replace it unasked."""
        return self._mark(reference, e.BeliefPinned(pinned=pinned))

    def confirm(self, reference: Reference) -> Outcome:
        """Vouch for a belief, which makes a stale, contested or archived one active."""
        aging = self._engine.aging(self._checkout.root)

        def changes(belief: Belief, beliefs: BeliefReader) -> list[e.Change]:
            rivals = list(filter(None, map(beliefs.get, belief.rivals)))
            return revisions.confirm(belief, rivals, aging.missing(belief))

        return self._change(reference, changes)

    def merge(self, keep: Reference, *others: Reference) -> Outcome:
        """Fold beliefs that say the same into one, which takes their evidence."""
        return self._replace(keep, others, merged=True)

    def supersede(self, old: Reference, by: Reference) -> Outcome:
        """Retire one belief in favour of another."""
        return self._replace(by, (old,), merged=False)

    def contest(self, reference: Reference, note: str | None = None) -> Outcome:
        """Mark a belief as disputed, so that it is served with a warning."""
        return self._mark(reference, e.BeliefContested(note=_note(note)))

    def mark_stale(self, reference: Reference, note: str | None = None) -> Outcome:
        """Mark a belief as perhaps out of date, so that it is served with a warning."""
        return self._mark(reference, e.BeliefMarked(status="stale", note=_note(note)))

    def archive(self, reference: Reference, note: str | None = None) -> Outcome:
        """Take a belief out of recall until it is confirmed. This also withdraws a question."""
        return self._mark(reference, e.BeliefMarked(status="archived", note=_note(note)))

    def answer(self, reference: Reference, text: str) -> Outcome:
        """Close a question. The answer becomes a decision, which supersedes it."""
        claims = self._engine.claims(self._checkout.root)
        with self._handling() as handler:
            question = handler.beliefs.require(reference)
            if question.kind != "question" or question.status not in LIVE_STATUSES:
                raise InputError(
                    f"belief {question.id[:8]} is no open question.", hint="See `munshi beliefs`."
                )
            said = State(
                id=new_id(),
                claim=claims.prepare(
                    Claim(text=f"{question.text} Answer: {text}", kind="decision")
                ),
                scope=question.scope,
                at=handler.now,
                by=self._requester,
                relations={question.id: Relation.EXCLUSIVE},
            )
            return _described(handler.handle(said), handler)

    def forget(self, *references: Reference) -> list[Outcome]:
        """Take beliefs out of use, as one step for `undo`. Their words stay until a `purge`."""
        with self._handling() as handler:
            beliefs = {b.id: b for b in map(handler.beliefs.require, references)}
            return [
                self._revise(belief, revisions.change(belief, e.BeliefForgotten()), handler)
                for belief in beliefs.values()
            ]

    def _mark(self, reference: Reference, event: e.BeliefEvent) -> Outcome:
        return self._change(reference, lambda belief, _: revisions.change(belief, event))

    def _replace(self, keep: Reference, others: tuple[Reference, ...], *, merged: bool) -> Outcome:
        def changes(kept: Belief, beliefs: BeliefReader) -> list[e.Change]:
            olds = {b.id: b for b in map(beliefs.require, others)}.values()
            return [x for old in olds for x in revisions.supersede(old, kept, merged=merged)]

        return self._change(keep, changes)

    def _change(
        self, reference: Reference, changes: Callable[[Belief, BeliefReader], list[e.Change]]
    ) -> Outcome:
        with self._handling() as handler:
            belief = handler.beliefs.require(reference)
            return self._revise(belief, changes(belief, handler.beliefs), handler)

    def _revise(self, belief: Belief, changes: list[e.Change], handler: BeliefHandler) -> Outcome:
        outcome = handler.handle(Revise(changes, self._requester))
        return _described(replace(outcome, belief=handler.beliefs.get(belief.id)), handler)

    @property
    def _requester(self) -> Requester:
        source: Source = "command" if self._standing == "user" else "agent"
        return Requester(self._standing, source, self._hold)

    def _users_words(self, text: str) -> list[tuple[Episode, str]]:
        """Where the user said this as a whole sentence. A fragment could mean the opposite."""
        for hit in self.search(text, mode="keyword", role="user"):
            episode = find_episode(self._engine.store, hit.id)
            if episode and episode.standing == "user" and not hit.outdated:
                own = own_words(episode.text)
                for sentence in [own.strip(), *sentences(own)]:
                    if plain(sentence) == plain(text):
                        return [(episode, sentence)]
        return []


def _note(note: str | None) -> str | None:
    return redact(note, 1000) if note else None


def _described(outcome: Outcome, handler: BeliefHandler) -> Outcome:
    proposal = outcome.proposal and inbox.described(outcome.proposal, handler.beliefs)
    return replace(outcome, proposal=proposal)
