"""What a source may hold besides turns."""

from datetime import datetime
from typing import Literal

import msgspec

from munshi.base.vocabulary import Standing, Status
from munshi.beliefs.model import Claim, Evidence
from munshi.episodes.model import Turn


class SourceBelief(msgspec.Struct, frozen=True, kw_only=True):
    """A belief as its source has it. When that changes, the next import follows."""

    id: str
    """The source's own id for it, unique within its project."""
    claim: Claim
    origin: str | None = None
    """Its project's folder or name."""
    everywhere: bool = False
    status: Status | Literal["waiting"] = "active"
    author: Standing | None = None
    """Whose words they are. By default, the user's if they said them, and otherwise an agent's."""
    at: datetime | None = None
    updated: datetime | None = None
    """When it was last affirmed, or got its status."""
    superseded_by: str | None = None
    merged: bool = False
    """Whether its successor says the same."""
    pinned: bool = False
    confirmed: bool = False
    """Whether a person vouched for it in Munshi, so that even an identity need not wait."""
    note: str | None = None
    """Why it has its status."""
    evidence: tuple[Evidence, ...] = ()
    """Its evidence, each naming a `Turn.id`. Turns with its exact words are found without this."""


class SourceTask(msgspec.Struct, frozen=True, kw_only=True):
    """An item of the source's to-do list. A later import recognises it by its text."""

    text: str
    done: bool = False
    origin: str | None = None
    at: datetime | None = None


class SourceDeletion(msgspec.Struct, frozen=True, kw_only=True):
    """A belief that the source deleted. If an earlier import brought it, it is forgotten."""

    id: str
    text: str = ""
    """Its words, if they can still be found. They are cut out of the source's turns."""
    origin: str | None = None
    everywhere: bool = False


Item = Turn | SourceBelief | SourceTask | SourceDeletion
"""What a format reads."""
