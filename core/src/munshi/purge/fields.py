"""The texts in an event's body: finding them, and writing the body again with some changed."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

WORDS = ("text", "quote")
"""The fields that hold what was said. Every other text in Munshi's own events is a label."""

# Fields that hold one of a few fixed words, and values that are ids. Nobody said either.
_FIXED = frozenset(("type", "role", "standing", "author", "kind", "status", "occasion", "verdict"))
_ID = re.compile(
    r"[0-9a-f]{16}(?:-[0-9a-f]{12})?|(?:path|root):[0-9a-f]+|(?:\w+:)?purged-[0-9a-f]{8}|global"
)
# An event is whole without these. Any other label is required, or tells things apart.
_OPTIONAL = frozenset(
    ("branch", "folder", "speaker", "files", "fingerprints", "note", "reasoning", "rationale")
) | {"worktree", "entity", "attribute", "value", "category", "entities", "tags", "unless"}

Change = Callable[[str, str], str | None]
"""Given a field's name and its text, it returns the new text, or None to leave the field out."""


def texts(body: Any, *, ours: bool) -> Iterator[tuple[str, str]]:
    """Yield each text with its field's name. A plugin may keep words anywhere, even in a key."""
    if ours:
        return _named_texts(body, "")
    values = [value for name, value in body.items() if name != "type"]
    return (("text", text) for text in _strings(values))


def rewritten(body: Any, change: Change, *, ours: bool) -> Any:
    """Return the body with `change` applied to each text that `texts` yields."""
    if ours:
        return _changed(body, "", change)
    return {k: v if k == "type" else _changed_anywhere(v, change) for k, v in body.items()}


def scrubbed(body: Any, purged: Callable[[str], bool]) -> Any:
    """Return one of Munshi's own bodies without the labels that are `purged`."""

    def scrub(name: str, text: str) -> str | None:
        if name in WORDS or not purged(text):
            return text
        if name == "fingerprints" and not body.get("root"):  # The project has only its name.
            kind, _, value = text.partition(":")
            return f"{kind}:{stand_in(value)}"
        return None if name in _OPTIONAL else "" if name == "root" else stand_in(text)

    return _changed(body, "", scrub)


def stand_in(label: str) -> str:
    """Return a name for a purged label. Every store picks the same, so a session stays whole."""
    return f"purged-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}"


def _is_free_text(name: str, text: str) -> bool:
    """Say whether a field may hold someone's words, as an id or a fixed word cannot."""
    return name in WORDS or not (name in _FIXED or _ID.fullmatch(text))


def _named_texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        if _is_free_text(name, value):
            yield name, value
    elif isinstance(value, bytes):
        yield "text", value.decode(errors="replace")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _named_texts(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _named_texts(item, name)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str | bytes):
        yield value if isinstance(value, str) else value.decode(errors="replace")
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)


def _changed(value: Any, name: str, change: Change) -> Any:
    if isinstance(value, str):
        return change(name, value) if _is_free_text(name, value) else value
    if isinstance(value, dict):
        fields = ((key, item, _changed(item, key, change)) for key, item in value.items())
        return {key: new for key, old, new in fields if new is not None or old is None}
    if isinstance(value, list | tuple):
        items = ((item, _changed(item, name, change)) for item in value)
        return type(value)(new for old, new in items if new is not None or old is None)
    return value


def _changed_anywhere(value: Any, change: Change) -> Any:
    if isinstance(value, str):
        return change("text", value)
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return value if (new := change("text", text) or "") == text else new.encode()
    if isinstance(value, dict):
        return dict(_changed_anywhere(pair, change) for pair in value.items())
    if isinstance(value, list | tuple):
        return type(value)(_changed_anywhere(item, change) for item in value)
    return value
