"""What each agent was told, and when."""

from collections.abc import Container, Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec

from munshi.episodes.batch_events import BatchUndone
from munshi.episodes.batches import is_undone, record_undo
from munshi.recall.feedback_events import MarkedUnhelpful
from munshi.recall.outline import OutlinedLine, outline
from munshi.recall.query import Candidate, Recall
from munshi.store.log.envelope import Entry, Event, Record, author_of
from munshi.store.projections.contract import Projection, Rows, Table

_REJECTS_KEPT = 10

Occasion = Literal["briefing", "prompt", "failure", "action", "reset"]
"""Why something was served. At a reset nothing is: a briefing falls due at the next prompt."""


class RecallServed(Event, frozen=True, kw_only=True, tag="recall.served.v1"):
    """A briefing or a recall was served. It holds nobody's words, so a purge can pass it by."""

    audience: str
    agent: str
    occasion: Occasion
    fresh: bool = False  # The audience's context was emptied first, as by compaction.
    characters: int = 0
    milliseconds: int = 0  # From the start of a hook's client. 0 where no hook asked.
    warned: str = ""  # The lasting failure that the user was warned of, so that it is said once.
    served: tuple[Candidate, ...] = ()
    rejected: tuple[Candidate, ...] = ()
    outline: tuple[OutlinedLine, ...] = ()
    late: bool = False  # It was sent after the hook's deadline, so it may not have arrived.


class ServedAtAction(RecallServed, frozen=True, kw_only=True, tag="recall.served-at-action.v1"):
    """Beliefs were served at a tool call.

    A Munshi that shares the log and lacks this occasion passes over a tag that it does not know.
    """


class Mark(msgspec.Struct, frozen=True):
    """One time that a line was marked as unhelpful. It holds unless its batch is undone."""

    subject: str
    version: str
    at: datetime
    batch: str


class Serving(msgspec.Struct, frozen=True):
    """One time that something was handed to an agent."""

    id: str
    at: datetime
    agent: str
    audience: str


RESETS = Table[int]("reset", int)  # Where its context was last emptied, by audience.
TOLD = Table[int]("told", int)  # Where it was last served, by audience and candidate key.
SERVINGS = Table[Serving]("serving", Serving)  # By belief or episode, and position.
USES = Table[int]("uses", int)  # How many prompts it was served to, by belief or episode.
WARNED = Table[bool]("warned", bool)  # By the failure's name.
# The audiences that have a briefing in their context. It is false for one that has resumed since.
BRIEFED = Table[bool]("briefed", bool)
LAST_HOOK = Table[tuple[str, datetime]]("heard", tuple[str, datetime])  # By agent and author.
RECALLS = Table[int]("recall", int)  # Positions, by the id in `Serving`.
# The time, position and audience of each recall that said anything, by scope and position.
INJECTIONS = Table[tuple[datetime, int, str]]("injection", tuple[datetime, int, str])
MARKS = Table[Mark]("mark", Mark)  # By episode or belief, wording and batch.


def serving(recall: Recall, **about: Any) -> RecallServed:
    """Build the event that logs a recall, with the text of its candidates removed."""
    served, rejected = (
        tuple(msgspec.structs.replace(candidate, text="") for candidate in candidates)
        for candidates in (recall.served, recall.rejected[:_REJECTS_KEPT])
    )
    kind = ServedAtAction if about["occasion"] == "action" else RecallServed
    about |= {"characters": len(recall.text), "outline": outline(recall.text)}
    return kind(served=served, rejected=rejected, **about)


class Usage(Projection):
    """The projection of what was served to whom, how often, and what was found unhelpful."""

    name = "usage"
    version = 4
    follows = (RecallServed, ServedAtAction, MarkedUnhelpful, BatchUndone)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            if isinstance(event, RecallServed):
                _add_recall(rows, record, event)
            elif isinstance(event, BatchUndone):
                record_undo(rows, record, event)
            elif isinstance(event, MarkedUnhelpful):
                mark = Mark(record.subject or "", event.version, record.at, record.batch)
                rows.put(MARKS, (mark.subject, mark.version, mark.batch), mark)


def _add_recall(rows: Rows, record: Record, recall: RecallServed) -> None:
    once = Serving(record.batch, record.at, recall.agent, recall.audience)
    rows.put(RECALLS, (once.id,), record.position)
    if recall.served or recall.characters:
        injection = (record.at, record.position, recall.audience)
        rows.put(INJECTIONS, (record.scope, record.position), injection)
    if recall.milliseconds:
        author = author_of(record)
        rows.put(LAST_HOOK, (recall.agent, author), (author, record.at))
    if recall.late:
        return  # It is better to tell an agent twice than not at all.
    if recall.warned:
        rows.put(WARNED, (recall.warned,), True)
    if recall.fresh:
        rows.put(RESETS, (recall.audience,), record.position)
        rows.delete(BRIEFED, recall.audience)
    if recall.occasion == "briefing":
        rows.put(BRIEFED, (recall.audience,), True)
    elif recall.occasion == "reset" and rows.get(BRIEFED, recall.audience):
        rows.put(BRIEFED, (recall.audience,), False)
    for item in recall.served:
        rows.put(TOLD, (recall.audience, item.key), record.position)
        rows.put(SERVINGS, (item.id, record.position), once)
        if recall.occasion != "briefing":
            rows.put(USES, (item.id,), (rows.get(USES, item.id) or 0) + 1)


def standing_mark(rows: Rows, subject: str, version: str) -> Mark | None:
    """Find a mark on an episode, or on a belief's wording, that has not been undone."""
    marks = rows.scan(MARKS, subject, version)
    return next((mark for mark in marks if not is_undone(rows, mark.batch)), None)


class Told:
    """What an audience is spared: all that it has in its context, and what was found unhelpful.

    `alongside` holds the lines that go out in the same answer, and are not yet in the log.
    """

    def __init__(
        self,
        rows: Rows,
        audience: str | None,
        loaded: Container[str] = (),
        alongside: Sequence[Candidate] = (),
    ) -> None:
        self._rows, self._audience, self._loaded = rows, audience, loaded
        self._alongside = {candidate.key for candidate in alongside}
        self.since = (rows.get(RESETS, audience) or 0) if audience else 0

    def __contains__(self, candidate: Candidate) -> bool:
        position = self._rows.get(TOLD, self._audience, candidate.key) if self._audience else None
        told = candidate.key in self._alongside or (position is not None and position >= self.since)
        if told or self.is_unhelpful(candidate.id, candidate.version):
            return True
        return bool(candidate.version) and candidate.text in self._loaded

    def is_unhelpful(self, subject: str, version: str = "") -> bool:
        return standing_mark(self._rows, subject, version) is not None

    def uses(self, subject: str) -> int:
        return self._rows.get(USES, subject) or 0
