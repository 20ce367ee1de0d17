"""Recognition of other hosts, which run Claude Code's hooks with payloads of their own."""

from typing import Any

_CURSOR, _GROK = {"cursor_version"}, {"hookEventName", "workspaceRoot"}


def is_foreign(payload: dict[str, Any]) -> bool:
    """Say whether Cursor, Grok Build or Copilot CLI sent a payload.

    Variables cannot show it, since a Claude Code that one of them starts inherits theirs.
    """
    return bool(payload.keys() & (_CURSOR | _GROK)) or _is_copilots(payload)


def _is_copilots(payload: dict[str, Any]) -> bool:
    """Copilot CLI adds a time, and names either no transcript or its own log of events."""
    transcript = str(payload.get("transcript_path") or "events.jsonl")
    return "timestamp" in payload and transcript.endswith("events.jsonl")
