"""What each agent was told, and when."""

from collections.abc import Container, Sequence
from datetime import datetime
from typing import Any, Literal, cast

import msgspec

from munshi.recall.query import Candidate, Recall
from munshi.store.log.envelope import Entry, Event, author_of
from munshi.store.projections.contract import Projection, Rows, Table

_REJECTS_KEPT = 10

Occasion = Literal["briefing", "prompt", "failure", "reset"]
"""Why something was served. At a reset nothing is: a briefing falls due at the next prompt."""


class RecallServed(Event, frozen=True, kw_only=True, tag="recall.served.v1"):
    """A briefing or a recall was served. It holds no text, so a purge leaves nothing here."""

    audience: str
    agent: str
    occasion: Occasion
    fresh: bool = False  # The audience's context was emptied first, as by compaction.
    characters: int = 0
    milliseconds: int = 0  # From the start of a hook's client. 0 where no hook asked.
    warned: str = ""  # The lasting failure that the user was warned of, so that it is said once.
    served: tuple[Candidate, ...] = ()
    rejected: tuple[Candidate, ...] = ()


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
BRIEFED = Table[bool]("briefed", bool)  # Whether briefed since its last reset, by audience.
LAST_HOOK = Table[tuple[str, datetime]]("heard", tuple[str, datetime])  # By agent and author.
RECALLS = Table[int]("recall", int)  # Positions, by the id in `Serving`.


def serving(recall: Recall, **about: Any) -> RecallServed:
    """Build the event that logs a recall, with the text of its candidates removed."""
    served, rejected = (
        tuple(msgspec.structs.replace(candidate, text="") for candidate in candidates)
        for candidates in (recall.served, recall.rejected[:_REJECTS_KEPT])
    )
    return RecallServed(characters=len(recall.text), served=served, rejected=rejected, **about)


class Usage(Projection):
    """The projection of what was served to whom, and how often."""

    name = "usage"
    version = 1
    follows = (RecallServed,)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            recall = cast(RecallServed, event)
            once = Serving(record.batch, record.at, recall.agent, recall.audience)
            rows.put(RECALLS, (once.id,), record.position)
            if recall.milliseconds:
                author = author_of(record)
                rows.put(LAST_HOOK, (recall.agent, author), (author, record.at))
            if recall.warned:
                rows.put(WARNED, (recall.warned,), True)
            if recall.occasion in ("briefing", "reset"):
                rows.put(BRIEFED, (recall.audience,), recall.occasion == "briefing")
            if recall.fresh:
                rows.put(RESETS, (recall.audience,), record.position)
            for item in recall.served:
                rows.put(TOLD, (recall.audience, item.key), record.position)
                rows.put(SERVINGS, (item.id, record.position), once)
                if recall.occasion != "briefing":
                    rows.put(USES, (item.id,), (rows.get(USES, item.id) or 0) + 1)


class Told:
    """What an audience still has in its context."""

    def __init__(self, rows: Rows, audience: str | None, loaded: Container[str] = ()) -> None:
        self._rows, self._audience, self._loaded = rows, audience, loaded
        self.since = (rows.get(RESETS, audience) or 0) if audience else 0

    def __contains__(self, candidate: Candidate) -> bool:
        position = self._rows.get(TOLD, self._audience, candidate.key) if self._audience else None
        told = position is not None and position >= self.since
        return told or (bool(candidate.version) and candidate.text in self._loaded)

    def uses(self, subject: str) -> int:
        return self._rows.get(USES, subject) or 0
