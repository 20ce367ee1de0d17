"""Stating a source's belief for the first time, with its dates, evidence and status."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from munshi.base.vocabulary import GLOBAL, TRUST, Standing
from munshi.beliefs import events as e
from munshi.beliefs import revisions
from munshi.beliefs.claims import ClaimPreparer, redacted
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import Belief, Claim
from munshi.episodes.model import MAX_CHARS
from munshi.projects.model import Project
from munshi.store.log.envelope import looks_like_id, new_id
from munshi.text.block import without_blocks
from munshi.text.redaction import redact
from munshi.text.times import parse_time
from munshi.transfer.importing.evidence import EvidenceFinder
from munshi.transfer.importing.history import ImportHistory
from munshi.transfer.importing.lineage import Lineage, Name, is_live, name_of
from munshi.transfer.importing.run import ImportRun
from munshi.transfer.importing.status import requester_of, status_event, waits
from munshi.transfer.items import SourceBelief


@dataclass
class Counterparts:
    """The beliefs here that stand for the source's."""

    lineage: Lineage
    _by_name: dict[Name, str] = field(default_factory=dict)
    _ids: set[str] = field(default_factory=set)

    def __contains__(self, belief: object) -> bool:
        return belief in self._ids

    def add(self, item: SourceBelief, belief: str) -> None:
        self._by_name[name_of(item)] = belief
        self._ids.add(belief)

    def successor_of(self, item: SourceBelief) -> str | None:
        successors = self.lineage.successors(item)
        return self._by_name.get(name_of(successors[0])) if successors else None


@dataclass(frozen=True)
class NewBeliefs:
    """Works in one project, inside one commit."""

    run: ImportRun
    witnesses: EvidenceFinder
    ours: Counterparts
    project: Project
    handler: BeliefHandler
    claims: Mapping[Name, Claim]
    """From `prepare_claims`."""

    def scope_of(self, item: SourceBelief) -> str:
        return GLOBAL if item.everywhere else self.project.id

    def state(self, item: SourceBelief) -> Outcome:
        handler, said = self.handler, self._statement(item)
        if waits(item, self.run):
            return self._propose(item, said)
        if not is_live(item):  # It is history, and displaces nothing.
            handler.handle(Revise([said.change, *self._standing(item, said.id, None)], said.by))
            return Outcome("added", handler.beliefs.get(said.id))
        outcome = handler.handle(said, settled=self.ours)
        if not (belief := outcome.belief) or belief.ended:
            return outcome
        if outcome.result == "added":
            handler.handle(Revise(self._standing(item, belief.id, belief), said.by))
        elif item.pinned and not belief.pinned:  # It was held already, but for the pin.
            handler.handle(Revise(revisions.change(belief, e.BeliefPinned(pinned=True)), said.by))
        return outcome

    def _propose(self, item: SourceBelief, said: State) -> Outcome:
        """Put its status and the beliefs that it replaced in one proposal with it."""
        handler, marks = self.handler, ImportHistory(self.run)
        also = self._standing(item, said.id, None)
        predecessors = [
            (old, replace(self._statement(old), scope=said.scope).change)
            for old in self._new_predecessors(item)
        ]
        for old, stated in predecessors:
            ended = old.updated and max(parse_time(old.updated), stated.at or handler.now)
            replaced = e.BeliefSuperseded(by=said.id, merged=old.merged)
            also += [stated, e.Change(stated.belief, stated.scope, replaced, ended)]
        outcome = handler.handle(replace(said, also_proposed=tuple(also)), settled=self.ours)
        for old, stated in predecessors:
            if outcome.proposal and stated in outcome.proposal.changes:
                self.ours.add(old, stated.belief)
                trail = marks.trail(old, self.project)
                marks.leave(handler.writer, old, trail, stated.scope, stated.belief)
        return outcome

    def _new_predecessors(self, item: SourceBelief) -> Iterator[SourceBelief]:
        for old in self.ours.lineage.predecessors(item):
            trail = ImportHistory(self.run).trail(old, self.project)
            barred = self.run.tombstones().mention([old.claim.text], self.project.sees, None)
            if has_words(old) and not (trail.marks or trail.purged or barred):
                yield old

    def _statement(self, item: SourceBelief) -> State:
        witnesses, now = self.witnesses.of(item, self.project.scopes), self.handler.now
        heard: Standing = "user" if any(each.by_user for each in witnesses) else "agent"
        author = min(item.author or heard, self.run.standing, key=TRUST.__getitem__)
        unused = looks_like_id(item.id) and not self.handler.beliefs.history(item.id)
        return State(
            id=item.id if unused and not waits(item, self.run) else new_id(),
            claim=self.claims[name_of(item)],
            scope=self.scope_of(item),
            at=min(parse_time(item.at or now), now),
            by=requester_of(item, self.run, author),
            evidence=tuple(each.evidence for each in witnesses),
            imported=True,
        )

    def _standing(self, item: SourceBelief, subject: str, added: Belief | None) -> list[e.Change]:
        """The changes that give a new belief the source's pin, last affirmation and status."""
        began = added.affirmed if added else item.at and parse_time(item.at)
        at = began and max(began, parse_time(item.updated or began))
        successor = self.ours.successor_of(item)
        events: list[e.BeliefEvent] = []
        if item.pinned:
            events.append(e.BeliefPinned(pinned=True))
        if item.confirmed and self.run.trusted:
            events.append(e.BeliefConfirmed())
        elif added and item.status == "active" and at != added.affirmed:
            events.append(e.BeliefEdited(claim=added.claim, seen=added.version))  # Affirms it.
        if status := status_event(item, successor):
            events.append(status)
        return [e.Change(subject, self.scope_of(item), each, at) for each in events]


def prepare_claims(
    items: Sequence[SourceBelief], lineage: Lineage, claims: ClaimPreparer
) -> dict[Name, Claim]:
    """Prepare the claims of some beliefs and their predecessors, before the write lock is taken.

    One that Munshi itself exported keeps the annotations that it has.
    """
    return {
        name_of(item): redacted(item.claim)
        if looks_like_id(item.id)
        else claims.prepare(item.claim, item.at and parse_time(item.at))
        for item in chain(items, *map(lineage.predecessors, items))
        if has_words(item)
    }


def has_words(item: SourceBelief) -> bool:
    return bool(redact(without_blocks(item.claim.text), MAX_CHARS).strip())
