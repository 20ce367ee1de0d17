"""Finding out what a proposal would do, or what a dream did, so that it can be put into words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial

from msgspec.structs import replace

from munshi.beliefs import events as e
from munshi.beliefs import inbox
from munshi.beliefs.commands import Accept
from munshi.beliefs.description import Description, DescriptionRow
from munshi.beliefs.differences import (
    AS_HISTORY,
    Difference,
    Lookup,
    differences,
    in_words,
    no_difference,
    since,
)
from munshi.beliefs.fold import History, Proposal, fold_belief, in_order, with_contest_settled
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import Belief, Relation
from munshi.beliefs.policy import Review
from munshi.beliefs.projection import BATCHES, Batch
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes.batches import UNDOERS, undone_by
from munshi.store.log.envelope import new_id
from munshi.store.log.log import Writer

_FATES = {"accepted": "It has since been accepted.", "rejected": "It has since been rejected."}
_LATEST = "~"  # This sorts after the id of every event.
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)  # A step that is only tried follows all real ones.


def of_batch(caller: Caller, batch: str) -> list[Description]:
    with caller.rows("beliefs") as rows:
        return list(_of_batch(BeliefReader(rows, ()), batch))


def of_proposal(caller: Caller, proposal: Proposal) -> Description:
    with caller.rows("beliefs") as rows:
        reader = BeliefReader(rows, caller.project.sees)
        for step in in_order(reader.history(proposal.id)):
            if isinstance(step.event, e.ProposalResolved):
                return _of_answer(reader, proposal, step)
        found = _rehearsed(caller, reader, proposal) or [no_difference(reader.get(proposal.belief))]
        if otherwise := _as_written(reader, proposal.otherwise, _LATEST):
            instead = in_words(otherwise, lead="rejecting it would")
            named = Description(instead.headline, tuple(row for row in instead.rows if row.belief))
            return replace(in_words(found), note=named.sentence(80))
        return replace(in_words(found), note=_why_history(proposal, found))


def _rehearsed(caller: Caller, reader: BeliefReader, proposal: Proposal) -> list[Difference]:
    """Accept a proposal on a writer that is never committed, and compare.

    Accepting weighs a new belief against those said while it waited, so it may do more or less
    than the proposal says.
    """
    extractors, log = caller.engine.extractors, caller.engine.store.log
    if (claim := proposal.claim) and len(proposal.changes) == 1:
        # Most of a large import's proposals meet no belief, and rehearsing each would be slow.
        relations = (extractors.relate(old, claim) for old in reader.near(claim))
        if all(relation is Relation.UNRELATED for relation in relations):
            return _as_written(reader, proposal.changes, _LATEST)
    writer = Writer(log, log.header(), new_id())
    handler = BeliefHandler(reader.rows, reader.scopes, writer, extractors, Review())
    handler.handle(Accept(proposal, new_id()))
    subjects = (str(record.subject) for record, _ in writer.entries)
    return differences(subjects, reader.get, handler.beliefs.get)


def _of_answer(reader: BeliefReader, proposal: Proposal, answer: e.Step) -> Description:
    if found := _Change.of_batch(reader, answer.batch).differences():
        return replace(in_words(found, past=True), note=_why_history(proposal, found))
    rejected = answer.event == e.ProposalResolved(accepted=False)
    if rejected and (asked := _as_written(reader, proposal.changes, answer.id)):
        return in_words(asked, lead="did not")
    return in_words([no_difference(reader.get(proposal.belief))], past=True)


def _why_history(proposal: Proposal, found: Sequence[Difference]) -> str:
    """Give the reason if a proposed belief goes into history, and the proposal did not ask that."""
    own = (change.event for change in proposal.changes if change.belief == proposal.belief)
    if proposal.claim and not any(isinstance(event, e.BeliefSuperseded) for event in own):
        retired = {each.beliefs[0].text for each in found if each.actions == AS_HISTORY}
        if proposal.claim.text in retired:
            return "You said or pinned that while the proposal waited."
    return ""


def _of_batch(reader: BeliefReader, batch: str) -> Iterator[Description]:
    change = _Change.of_batch(reader, batch)
    for difference in change.differences():
        made = in_words([difference], past=True)
        yield replace(made, rows=tuple(_today(row, change.after, reader) for row in made.rows))
    for subject, (step, *_) in change.steps.items():
        if isinstance(step.event, e.ProposalMade):
            asked = _as_written(reader, step.event.changes, step.id)
            made = in_words(asked or [no_difference(None)], lead="proposed to")
            rows = tuple(replace(row, ends=False) for row in made.rows)
            yield Description(made.headline, rows, _fate(reader, subject))


def _today(row: DescriptionRow, after: Lookup, reader: BeliefReader) -> DescriptionRow:
    """Bring one row of a past change up to date."""
    if not (then := after(row.belief or "")):
        return row
    now = reader.get(then.id)
    still_ended = row.ends and not (now and not now.ended and now.text == row.text)
    later = since(then, now, reader.get) if then.text == row.text else ""
    return replace(row, ends=still_ended, since=later)


def _fate(reader: BeliefReader, proposal_id: str) -> str:
    proposal = reader.proposal(proposal_id)
    if proposal and inbox.is_waiting(proposal, BeliefReader(reader.rows, [proposal.scope])):
        return "It waits in the inbox."
    return _FATES.get(proposal.status if proposal else "", "It no longer waits.")


def _as_written(reader: BeliefReader, changes: Sequence[e.Change], moment: str) -> list[Difference]:
    """Compare the beliefs as they were at one event with what some changes would make of them."""
    steps = dict[str, list[e.Step]]()
    for number, change in enumerate(changes):
        step = e.Step(f"{moment}/{number:06}", _END_OF_TIME, change.scope, "", change.event)
        steps.setdefault(change.belief, []).append(step)
    return _Change(reader, steps, moment).differences()


@dataclass
class _Change:
    """Some steps, and the beliefs on each side of them, without anything that was logged later."""

    reader: BeliefReader
    steps: Mapping[str, Sequence[e.Step]]
    """The change's own steps, by subject."""
    moment: str
    """The id of its last event."""

    @classmethod
    def of_batch(cls, reader: BeliefReader, batch_id: str) -> "_Change":
        batch, own = reader.rows.get(BATCHES, batch_id) or Batch(batch_id, ""), {}
        for subject in batch.subjects:
            steps = (step for step in reader.history(subject) if step.batch == batch_id)
            own[subject] = [replace(step, undone=False) for step in steps]
        return cls(reader, dict(sorted(own.items(), key=lambda item: item[1][0].id)), batch.last)

    def differences(self) -> list[Difference]:
        return differences(self.steps, cache(self.before), cache(self.after))

    def before(self, subject: str) -> Belief | None:
        return _folded(subject, self._earlier)

    def after(self, subject: str) -> Belief | None:
        return _folded(subject, lambda each: [*self._earlier(each), *self.steps.get(each, ())])

    def _earlier(self, subject: str) -> list[e.Step]:
        start = own[0].id if (own := self.steps.get(subject)) else self.moment
        steps = (step for step in self.reader.history(subject) if step.id < start)
        return [replace(s, undone=bool(undone_by(s.batch, self._undoers))) for s in steps]

    def _undoers(self, batch: str) -> list[str]:
        rows = self.reader.rows
        undos = filter(None, (rows.get(BATCHES, undo) for undo in rows.scan(UNDOERS, batch)))
        return [undo.id for undo in undos if undo.last < self.moment]


def _folded(subject: str, history: History) -> Belief | None:
    fold = partial(fold_belief, history=history)
    return with_contest_settled(fold(subject), fold) if subject else None
