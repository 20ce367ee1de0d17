"""The projection of beliefs and proposals: their histories, their folds, and an index of them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import msgspec

from munshi.beliefs import events as e
from munshi.beliefs.fold import Proposal, fold_belief, fold_proposal, to_refold
from munshi.beliefs.model import GUIDELINES, Belief, Claim, Evidence, plain
from munshi.beliefs.shortlist import SHORTLIST, shortlist_key
from munshi.episodes.batch_events import ImportBegan
from munshi.episodes.batches import is_undone, record_undo
from munshi.projects.events import ProjectGrouped
from munshi.purge.tombstones import Purged
from munshi.recall.feedback_events import MarkedUnhelpful
from munshi.store.log.envelope import Entry, Erased, Event, Record
from munshi.store.projections.contract import Projection, Rows, Table
from munshi.text.words import terms

_INDEXED_TERMS = 40
ENDED = "!"
"""A belief that has ended is filed again with this before each term."""
PROPOSED = "?"
"""A proposal is filed with this before each term of the belief that it would add."""
ABOUT = "@"
"""A proposal is also filed with this before the id of the first belief that it would change."""
CHANGES = "~"
"""A proposal is also filed with this before the id of every belief that it would change."""
IndexKey = tuple[str, str, str]


class Batch(msgspec.Struct):
    """What one command or dream did to beliefs: the unit of `undo`."""

    id: str
    last: str  # Its last event, whose id sorts by when it was written.
    scopes: list[str] = []
    subjects: list[str] = []
    undoes: list[str] = []
    imports: str | None = None  # From which format.


class Citation(msgspec.Struct, frozen=True):
    """Some words of an episode that a belief or a proposal quotes."""

    subject: str
    quote: str
    batch: str


STEPS = Table[e.Step]("step", e.Step)  # By subject and event.
BELIEFS = Table[Belief]("belief", Belief)  # By id.
PROPOSALS = Table[Proposal]("proposal", Proposal)  # By id.
BATCHES = Table[Batch]("batch", Batch)  # By id.
CITATIONS = Table[Citation]("citation", Citation)  # By episode and event. Undo leaves them.
SUMMARIES = Table[str]("summary", str)  # Ids, by an episode that each sums up, and id.
INDEX = Table[str]("index", str)  # Ids, by scope, a term or "" for all beliefs, and id.
RULES = Table[tuple[int, str]]("rule", tuple[int, str])  # Position and id, by scope and position.
WORDED = Table[str]("worded", str)  # Edited beliefs, by a digest of each wording and id.
UNSOURCED = Table[str]("unsourced", str)  # Ids that the extractor of 0.1.0 may have made, by scope.
_ERASED = Table[tuple[str, int, str]]("erased", tuple[str, int, str])  # Where each lay, by its id.
_PREDECESSORS = Table[str]("predecessor", str)  # By successor and id. Undo leaves them.


def wording_digest(claim: Claim) -> str:
    return hashlib.sha256(plain(claim.text).encode()).hexdigest()[:16]


def lookup_terms(claim: Claim) -> list[str]:
    """Return the terms to file a claim under, so that a repeat or a rival of it finds it."""
    wording = wording_digest(claim)
    attribute = plain(claim.attribute or "")
    slot = [f"={plain(claim.entity)}.{attribute}", f".{attribute}"] if claim.entity else []
    return [f"={wording}", *slot, *list(dict.fromkeys(terms(claim.text)))[:_INDEXED_TERMS]]


class Beliefs(Projection):
    """Stores each event as a step, and folds again each belief or proposal that it affects."""

    name = "beliefs"
    version = 5
    oldest_readable = 2
    follows = (*e.EVENTS, ImportBegan, MarkedUnhelpful, ProjectGrouped, Erased, Purged)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        touched: set[str] = set()
        batches: dict[str, Batch] = {}
        for record, event in entries:
            if isinstance(event, Erased | Purged):
                _keep_numbers(rows, record, event)
                continue
            if record.batch not in batches:
                batches[record.batch] = rows.get(BATCHES, record.batch) or Batch(record.batch, "")
            _add_step(rows, batches[record.batch], record, cast(e.HistoryEvent, event))
            if record.subject and not isinstance(event, MarkedUnhelpful):
                touched.add(record.subject)
        for batch in batches.values():
            batch.scopes, batch.subjects = sorted({*batch.scopes}), sorted({*batch.subjects})
            rows.put(BATCHES, (batch.id,), batch)
        for batch in batches.values():
            for undone in batch.undoes:
                touched.update(reach(undone, partial(rows.get, BATCHES)))
        for subject in to_refold(
            touched, partial(history, rows), partial(rows.scan, _PREDECESSORS)
        ):
            _refold(rows, subject)


def _add_step(
    rows: Rows,
    batch: Batch,
    record: Record,
    event: e.HistoryEvent | ImportBegan | MarkedUnhelpful | ProjectGrouped,
) -> None:
    batch.last = max(batch.last, record.id)
    batch.scopes.append(record.scope)
    if isinstance(event, e.BatchUndone):
        batch.undoes.append(event.batch)
        record_undo(rows, record, event)
        return
    if isinstance(event, ImportBegan):
        batch.imports = event.format
        return
    if isinstance(event, MarkedUnhelpful | ProjectGrouped):
        return  # It changes no belief, but `undo` must find its batch.
    subject = cast(str, record.subject)
    batch.subjects.append(subject)
    step = e.Step(record.id, record.at, record.scope, record.batch, event)
    rows.put(STEPS, (subject, record.id), step)
    if isinstance(event, e.BeliefStated) and event.evidence and not (event.source or batch.imports):
        rows.put(UNSOURCED, (record.scope, subject), subject)
    if isinstance(event, e.BeliefSuperseded):
        rows.put(_PREDECESSORS, (event.by, subject), subject)
    if isinstance(event, e.WORDINGS):
        past = [x.event for x in rows.scan(STEPS, subject)]
        if any(isinstance(x, e.BeliefEdited) for x in past):
            for claim in (x.claim for x in past if isinstance(x, e.WORDINGS)):
                rows.put(WORDED, (wording_digest(claim), subject), subject)
    if words_a_rule(event):
        # Rules are numbered as they arrive, so that no later event changes a number.
        rows.put(RULES, (record.scope, record.position), (record.position, subject))
    for number, evidence in enumerate(evidence_in(event)):
        if evidence.quote:
            citation = Citation(subject, evidence.quote, record.batch)
            rows.put(CITATIONS, (evidence.episode, record.id, number), citation)
        elif isinstance(event, e.BeliefStated) and event.claim.kind == "summary":
            rows.put(SUMMARIES, (evidence.episode, subject), subject)


def words_a_rule(event: Event | None) -> bool:
    """Say whether an event states or edits a rule or a preference, and so takes a number."""
    return isinstance(event, e.WORDINGS) and event.claim.kind in GUIDELINES


def _keep_numbers(rows: Rows, record: Record, event: Erased | Purged) -> None:
    """Leave a gap where a rule was purged. Only its tombstone, which follows, says that it was."""
    if isinstance(event, Purged):
        for scope, position, subject in filter(None, (rows.get(_ERASED, x) for x in event.rules)):
            rows.put(RULES, (scope, position), (position, subject))
    elif record.subject:
        rows.put(_ERASED, (record.id,), (record.scope, record.position, record.subject))


def evidence_in(event: e.HistoryEvent) -> tuple[Evidence, ...]:
    if isinstance(event, e.ProposalMade):
        return tuple(each for change in event.changes for each in evidence_in(change.event))
    return getattr(event, "evidence", ())


def history(rows: Rows, subject: str) -> list[e.Step]:
    steps = list(rows.scan(STEPS, subject))
    undone = {batch for batch in {step.batch for step in steps} if is_undone(rows, batch)}
    return [msgspec.structs.replace(s, undone=True) if s.batch in undone else s for s in steps]


def reach(batch_id: str, batches: Callable[[str], Batch | None]) -> Iterator[str]:
    """Yield the subjects that undoing a batch affects."""
    if batch := batches(batch_id):
        yield from batch.subjects
        for undone in batch.undoes:
            yield from reach(undone, batches)


def index_keys(subject: Belief | Proposal | None) -> set[IndexKey]:
    """Return the keys under which a belief or a proposal stands in `INDEX`."""
    if subject is None:
        return set()
    if isinstance(subject, Proposal):
        claimed = ["", *lookup_terms(subject.claim)] if subject.claim else []
        filed = [ABOUT + subject.belief, *(PROPOSED + term for term in claimed)]
        filed += [CHANGES + change.belief for change in subject.changes]
    else:
        filed = ["", *lookup_terms(subject)]
        filed += [ENDED + term for term in filed] if subject.ended else []
    return {(subject.scope, term, subject.id) for term in filed}


def _refold(rows: Rows, subject: str) -> None:
    steps = history(rows, subject)
    belief = fold_belief(subject, lambda other: steps if other == subject else history(rows, other))
    proposal = fold_proposal(subject, steps)
    former = rows.get(BELIEFS, subject)
    if listed := shortlist_key(former):
        rows.delete(SHORTLIST, *listed)
    if listed := shortlist_key(belief):
        rows.put(SHORTLIST, listed, subject)
    before = index_keys(former or rows.get(PROPOSALS, subject))
    after = index_keys(belief or proposal)
    for key in before - after:
        rows.delete(INDEX, *key)
    for key in after - before:
        rows.put(INDEX, key, subject)
    rows.delete(BELIEFS, subject)
    rows.delete(PROPOSALS, subject)
    if belief:
        rows.put(BELIEFS, (subject,), belief)
    if proposal:
        rows.put(PROPOSALS, (subject,), proposal)
