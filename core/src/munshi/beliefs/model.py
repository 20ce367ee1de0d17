"""Claims, and the beliefs that they become."""

from datetime import datetime
from enum import Enum
from typing import Annotated

import msgspec

from munshi.base.vocabulary import Kind, Standing, Status

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
"""A fraction, from 0 to 1."""

GUIDELINES: tuple[Kind, ...] = ("rule", "preference")
"""The kinds of belief that tell an agent how to behave."""
LIVE_STATUSES: tuple[Status, ...] = ("active", "contested", "stale")
"""The statuses of a belief that has not ended."""
SET_ASIDE = "set aside by an upgrade"
"""The note on a belief that was archived because an older extractor had misread its words."""


class Claim(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a belief says."""

    text: str
    kind: Kind = "fact"
    confidence: Share = 0.9
    importance: Share = 0.5
    entity: str | None = None
    attribute: str | None = None
    value: str | None = None
    """The value of the entity's attribute. A new value for the same pair supersedes the old."""
    category: str | None = None
    priority: Annotated[int, msgspec.Meta(ge=1, le=5)] = 3
    """Its priority, from 1, which comes first, to 5."""
    rationale: str | None = None
    entities: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Files that existed when it was stated. It reads as stale once one is gone."""
    tags: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    """Topics. If there are any, it is served only to a prompt about one of them."""
    unless: tuple[str, ...] = ()
    """Topics. It is not served to a prompt about one of them."""
    teammate: str | None = None
    """Who shared it, if it came from a team's remote."""


class Evidence(msgspec.Struct, frozen=True):
    """The words that a belief rests on."""

    episode: str
    quote: str
    """The exact words, or "" where the belief draws on the whole episode, as a summary does."""


class Belief(Claim, frozen=True, kw_only=True, omit_defaults=False):
    """A claim, with who made it and how it stands now."""

    id: str
    scope: str
    author: Standing
    at: datetime
    """When it was first said."""
    affirmed: datetime
    """When it was last said, edited or confirmed."""
    status: Status = "active"
    ended: datetime | None = None
    """When it was superseded, archived or forgotten."""
    reworded: datetime | None = None
    """When its text was last changed."""
    evidence: tuple[Evidence, ...] = ()
    pinned: bool = False
    confirmed: bool = False
    superseded_by: str | None = None
    merged: bool = False
    """Whether its successor says the same, so that its words still hold."""
    rivals: tuple[str, ...] = ()
    """The ids of the beliefs that contest it."""
    note: str | None = None
    """Why it has its status. For a question, the answer."""
    version: str = ""
    """The id of the event that gave it its present wording."""
    number: int | None = None
    """A live rule's or preference's number in this project. It is kept when other rules end."""

    @property
    def trust(self) -> Standing:
        """Its author's standing, or the user's once they have confirmed, edited or pinned it."""
        return "user" if self.confirmed else self.author

    @property
    def set_aside(self) -> bool:
        """Whether an upgrade archived it as misread. The words behind it still hold."""
        return self.status == "archived" and self.note == SET_ASIDE

    @property
    def claim(self) -> Claim:
        """What it says, without the rest."""
        return Claim(**{field: getattr(self, field) for field in Claim.__struct_fields__})


class Relation(Enum):
    """How two claims stand to each other."""

    UNRELATED = "unrelated"
    SAME = "same"
    EXCLUSIVE = "exclusive"
    """They give one subject different values, so the later one holds."""
    UNCLEAR = "unclear"
    """They may conflict, and a person must say."""


def plain(text: str) -> str:
    """Return a wording without the case, spacing and final stop that a repeat may differ in."""
    return " ".join(text.casefold().split()).rstrip(".!。")
