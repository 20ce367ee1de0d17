"""Every project's beliefs as they stood at each position in the log, for drawing them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from munshi.beliefs import events as e
from munshi.beliefs.fold import fold_belief, to_refold, with_contest_settled
from munshi.beliefs.inbox import describe
from munshi.beliefs.model import Belief
from munshi.beliefs.projection import Batch, reach
from munshi.caller import Caller
from munshi.episodes.batches import undone_by
from munshi.store.log.envelope import Record, written_at
from munshi.store.store import Store

_FOLLOWED = ("belief.", "proposal.", "batch.undone.")


class BeliefVersion(msgspec.Struct, frozen=True, gc=False):
    """How a belief stood from one position in the log until its next version."""

    position: int
    at: datetime
    belief: Belief | None
    """The belief, or None while the change that stated it is undone."""
    batch: str
    """The command, dream, import or undo that brought it about."""
    recorded: datetime
    """When the log gained it. Unlike `at`, this never runs backwards, even for an import."""


class Effect(NamedTuple):
    """One thing that a batch did. A belief that is only proposed has no id."""

    what: str
    text: str
    belief: str | None


class Chronicle:
    """Every version of every belief, from one pass over the log. It is held in memory only."""

    def __init__(self, generation: str) -> None:
        self.generation = generation
        """The name of the log's generation that it was read from."""
        self.changed = 0
        """The position of the last event about a belief or a proposal."""
        self.lives: dict[str, list[BeliefVersion]] = defaultdict(list)
        """Each belief's versions, oldest first, by the belief's id."""
        self.positions: dict[str, int] = {}
        """Where each wording lies in the log, by `Belief.version`."""
        self._read_to = 0
        self._recorded = datetime.min.replace(tzinfo=UTC)
        self._steps: defaultdict[str, list[e.Step]] = defaultdict(list)
        self._batches: defaultdict[str, list[tuple[str, e.Step]]] = defaultdict(list)
        self._undoers: defaultdict[str, list[str]] = defaultdict(list)
        self._reaches: dict[str, Batch] = {}
        self._predecessors: defaultdict[str, set[str]] = defaultdict(set)
        self._folded: dict[str, Belief | None] = {}
        self._challengers: defaultdict[str, set[str]] = defaultdict(set)

    def undone_by(self, batch: str) -> str | None:
        """Find the undo that stands against a batch, if any. An undo can itself be undone."""
        return undone_by(batch, lambda undone: self._undoers.get(undone, ()))

    def effects(self, batch: str) -> Iterator[Effect]:
        """Yield what a command, a dream or an import did to beliefs."""
        for subject, step in self._batches.get(batch, ()):
            if isinstance(step.event, e.ProposalMade):
                first = step.event.changes[0]
                what = f"propose to {describe(first.event, first.scope)}"
                claim = getattr(first.event, "claim", None)
                yield Effect(what, claim.text if claim else self._wording(first.belief), None)
            elif subject in self.lives:
                yield Effect(describe(step.event, step.scope), self._wording(subject), subject)

    def _wording(self, subject: str) -> str:
        versions = reversed(self.lives.get(subject, ()))
        return next((version.belief.text for version in versions if version.belief), "")

    def _catch_up(self, store: Store) -> None:
        for record in store.log.scan(self._read_to):
            event = store.codec.decode(record) if record.type.startswith(_FOLLOWED) else None
            if isinstance(event, e.HistoryEvent):
                self._add_event(record, event)
            self._read_to = record.position

    def _add_event(self, record: Record, event: e.HistoryEvent) -> None:
        """Fold in one event, and add a version to each belief that it changes."""
        self.changed = self.positions[record.id] = record.position
        self._recorded = max(self._recorded, written_at(record.id))
        batch = self._reaches.setdefault(record.batch, Batch(record.batch, record.id))
        if isinstance(event, e.BatchUndone):
            self._undoers[event.batch].append(record.batch)
            batch.undoes.append(event.batch)
            touched = set(reach(event.batch, self._reaches.get))
        else:
            subject = str(record.subject)
            step = e.Step(record.id, record.at, record.scope, record.batch, event)
            self._steps[subject].append(step)
            self._batches[record.batch].append((subject, step))
            batch.subjects.append(subject)
            if isinstance(event, e.BeliefSuperseded):
                self._predecessors[event.by].add(subject)
            touched = {subject}
        touched = to_refold(touched, self._history, lambda new: self._predecessors.get(new, ()))
        for subject in touched:
            belief = self._folded[subject] = fold_belief(subject, self._history)
            for rival in belief.rivals if belief else ():
                self._challengers[rival].add(subject)
        for subject in touched.union(*(self._challengers.get(changed, ()) for changed in touched)):
            belief = with_contest_settled(self._folded[subject], self._folded.get)
            versions = self.lives.get(subject)
            if belief != (versions[-1].belief if versions else None):
                self.lives[subject].append(
                    BeliefVersion(record.position, record.at, belief, record.batch, self._recorded)
                )

    def _history(self, subject: str) -> list[e.Step]:
        steps = self._steps.get(subject, ())
        return [replace(s, undone=True) if self.undone_by(s.batch) else s for s in steps]


def read_chronicle(caller: Caller, earlier: Chronicle | None = None) -> Chronicle:
    def read() -> Chronicle:
        store = caller.engine.store.pinned()
        generation = store.generation.folder.name
        same = earlier if earlier and earlier.generation == generation else None
        chronicle = same or Chronicle(generation)
        chronicle._catch_up(store)
        return chronicle

    return caller.engine.store.retry_if_replaced(read)
