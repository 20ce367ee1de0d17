"""The record of dreams: how far the model and the extractors have read, failures and spending."""

from collections.abc import Container, Sequence
from datetime import datetime, timedelta
from typing import Annotated, ClassVar

import msgspec
from msgspec.structs import replace

from munshi.settings import Section
from munshi.store.log.envelope import Entry, Event, Record, author_of
from munshi.store.projections.contract import Projection, Rows, Table

Positive = Annotated[int, msgspec.Meta(gt=0)]

_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(minutes=5), timedelta(hours=6)


class DreamSettings(Section, frozen=True):
    """Settings for when dreams run, and how much they may read and spend."""

    table = "dream"
    safest_values: ClassVar = {"automatic": False, "daily_tokens": 0}

    automatic: bool = True
    gate: Annotated[int, msgspec.Meta(ge=0)] = 60_000
    """How many new characters a project needs before a model is asked unprompted."""
    idle_seconds: Annotated[float, msgspec.Meta(gt=0)] = 300
    daily_tokens: Annotated[int, msgspec.Meta(ge=0)] = 200_000
    batch_chars: Positive = 20_000
    reply_tokens: Positive = 4000


class Span(msgspec.Struct, frozen=True):
    """A run of the episodes that one store recorded in one scope."""

    first: str
    last: str
    episodes: int
    characters: int
    through: str = ""
    """The id of the last episode's event, which names their store and orders spans."""

    @property
    def author(self) -> str:
        """The store that recorded the episodes."""
        return self.through.partition("-")[2]


class DreamCompleted(Event, frozen=True, kw_only=True, tag="dream.completed.v1"):
    """One batch was read. It shares a commit with the changes that came of it."""

    span: Span
    model: str | None = None  # None for the extractors, and "" if there was nothing to read.
    tokens: int = 0
    tokens_saved: int = 0
    noise: int = 0
    reasoning: str = ""
    changes: dict[str, int] = msgspec.field(default_factory=dict)
    retry: bool = False  # The batch had been parked, so the cursor stays where it is.

    def without_words(self) -> Event:
        return replace(self, reasoning="")


class DreamParked(Event, frozen=True, kw_only=True, tag="dream.parked.v1"):
    """The model gave no usable answer for this batch. It is kept for another try."""

    span: Span
    cause: str
    retry: bool = False

    def without_words(self) -> Event:
        return replace(self, cause="purged")


class DreamFailed(Event, frozen=True, kw_only=True, tag="dream.failed.v1"):
    """The provider gave no answer, so the batch stays unread."""

    cause: str

    def without_words(self) -> Event:
        return replace(self, cause="purged")


class TokensCharged(Event, frozen=True, kw_only=True, tag="dream.tokens-charged.v1"):
    """Tokens were spent. A request's maximum cost is charged first, and corrected afterwards."""

    tokens: int


class Parked(msgspec.Struct, frozen=True):
    """A batch that was set aside, because the model gave no usable answer."""

    span: Span
    cause: str
    tries: int


class Health(msgspec.Struct, frozen=True):
    """The model's recent successes and failures."""

    succeeded: datetime | None = None
    failed: datetime | None = None
    failures: int = 0
    """The number of failures since the last success."""
    cause: str = ""

    @property
    def resumes(self) -> datetime | None:
        """When automatic dreams may ask again. The wait doubles with each failure, to a limit."""
        if not (self.failed and self.failures):
            return None
        return self.failed + min(
            _FIRST_BACKOFF * (1 << min(self.failures - 1, 8)), _LONGEST_BACKOFF
        )


CURSORS = Table[Span]("cursor", Span)  # The furthest read, by scope, kind of reader and author.
PARKED = Table[Parked]("parked", Parked)  # By scope and first episode.
SPEND = Table[int]("spend", int)  # By UTC date.
_OUTCOMES = Table[tuple[str, Health]](
    "outcomes", tuple[str, Health]
)  # Author and health, by author.


class Journal(Projection):
    """The projection of dreams: cursors, parked batches, tokens spent and the model's health."""

    name = "dreams"
    version = 1
    follows = (DreamCompleted, DreamParked, DreamFailed, TokensCharged)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            if isinstance(event, TokensCharged):
                date = record.at.date().isoformat()
                rows.put(SPEND, (date,), (rows.get(SPEND, date) or 0) + event.tokens)
            elif isinstance(event, DreamCompleted):
                _advance_cursor(rows, record.scope, event, by_model=event.model is not None)
                rows.delete(PARKED, record.scope, event.span.first if event.retry else "")
                if event.model:
                    _update_health(rows, record, None)
            elif isinstance(event, DreamParked | DreamFailed):
                _update_health(rows, record, event.cause)
            if isinstance(event, DreamParked):
                _advance_cursor(rows, record.scope, event, by_model=True)
                key = (record.scope, event.span.first)
                tries = earlier.tries if (earlier := rows.get(PARKED, *key)) else 0
                rows.put(PARKED, key, Parked(event.span, event.cause, tries + 1))


def _advance_cursor(
    rows: Rows, scope: str, event: DreamCompleted | DreamParked, *, by_model: bool
) -> None:
    key = (scope, by_model, event.span.author)
    if not event.retry and event.span.through >= (rows.get(CURSORS, *key) or event.span).through:
        rows.put(CURSORS, key, event.span)


def _update_health(rows: Rows, record: Record, cause: str | None) -> None:
    """Update the health of the record's store with a failure or, with no `cause`, a success."""
    author = author_of(record)
    _, was = rows.get(_OUTCOMES, author) or (author, Health())
    if cause is None:
        health = Health(succeeded=record.at)
    else:
        health = Health(was.succeeded, record.at, was.failures + 1, cause)
    rows.put(_OUTCOMES, (author,), (author, health))


def health_here(rows: Rows, elsewhere: Container[str]) -> Health:
    """Return the health of this machine's provider, leaving out the origins `elsewhere`.

    Several rows may be this machine's, because it has a new origin after each purge.
    """
    ours = [health for author, health in rows.scan(_OUTCOMES) if author not in elsewhere]
    succeeded = max((health.succeeded for health in ours if health.succeeded), default=None)
    latest = max(ours, key=lambda health: health.failed or health.succeeded or 0, default=Health())
    return replace(latest, succeeded=succeeded)


def parked_here(rows: Rows, elsewhere: Container[str]) -> list[Parked]:
    return [parked for parked in rows.scan(PARKED) if parked.span.author not in elsewhere]


def spent_on(rows: Rows, moment: datetime) -> int:
    return rows.get(SPEND, moment.date().isoformat()) or 0
