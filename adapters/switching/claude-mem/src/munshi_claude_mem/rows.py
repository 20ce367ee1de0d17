"""The rows of claude-mem's tables, and the words that each holds."""

import json
import re
from abc import abstractmethod

import msgspec

from munshi import Stamp

_ADDED_BY_HOST = re.compile(r"<(system-reminder|ide_\w+)>(?:(?!<\1>).){0,50000}?</\1>", re.DOTALL)
# A host's notices and other agents' messages reach the prompt hook inside a tag.
_NOT_TYPED = re.compile(r"<\w+[-_][\w-]+[\s>]|\[media prompt\]$|\[Request interrupted")


class Session(msgspec.Struct):
    """A host's session. Observations name it by the id of the model session that watched it."""

    id: int
    content_session_id: str
    project: str
    started_at_epoch: Stamp
    memory_session_id: str | None = None
    platform_source: str | None = None
    user_prompt: str | None = None


class Prompt(msgspec.Struct):
    """What the user sent."""

    content_session_id: str
    prompt_text: str
    created_at_epoch: Stamp
    session_db_id: int | None = None


class Written(msgspec.Struct, kw_only=True):
    """Something that claude-mem's model wrote. Its lists are JSON in a text column."""

    id: int
    project: str
    created_at_epoch: Stamp
    memory_session_id: str = ""
    merged_into_project: str | None = None
    files_read: str | None = None

    @abstractmethod
    def text_of(self) -> str:
        """Join its parts into one text."""

    @abstractmethod
    def changed(self) -> list[str]:
        """List the files that it says were changed."""


class Observation(Written):
    """An account of some tool calls. The earliest have only `text`."""

    title: str | None = None
    subtitle: str | None = None
    narrative: str | None = None
    text: str | None = None
    facts: str | None = None
    files_modified: str | None = None

    def text_of(self) -> str:
        facts = "\n".join(f"- {fact}" for fact in listed(self.facts))
        parts = (self.title, self.subtitle, self.narrative, self.text, facts)
        return "\n\n".join(dict.fromkeys(filter(None, parts)))

    def changed(self) -> list[str]:
        return listed(self.files_modified)


class Summary(Written):
    """An account of one prompt's work."""

    request: str | None = None
    investigated: str | None = None
    learned: str | None = None
    completed: str | None = None
    next_steps: str | None = None
    notes: str | None = None
    files_edited: str | None = None

    def text_of(self) -> str:
        parts = {
            "Request": self.request,
            "Investigated": self.investigated,
            "Learned": self.learned,
            "Completed": self.completed,
            "Next steps": self.next_steps,
            "Notes": self.notes,
        }
        return "\n\n".join(f"{label}: {text}" for label, text in parts.items() if text)

    def changed(self) -> list[str]:
        return listed(self.files_edited)


def listed(column: str | None) -> list[str]:
    """Return the items of a JSON list. Anything else in the column is one item."""
    try:
        items = json.loads(column or "[]")
    except (ValueError, RecursionError):
        items = column
    return [str(item) for item in (items if isinstance(items, list) else [items]) if item]


def typed(prompt: str) -> str:
    """Return the part of a prompt that a person typed, which may be nothing."""
    own = _ADDED_BY_HOST.sub("", prompt).strip()
    return "" if _NOT_TYPED.match(own) else own
