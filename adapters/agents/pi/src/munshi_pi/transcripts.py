"""Importing pi's sessions. Every branch of a session's tree was said, so all are read."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from munshi import HostSession, Stamp, Transcripts, Turn
from munshi_pi.turns import NAME, prompt_turn, text_of, tool_turn

_SETUP = ("model_change", "thinking_level_change")
_TOO_SOON_TO_TYPE = timedelta(seconds=1.5)


class _Message(msgspec.Struct):
    role: str
    content: str | list[dict[str, Any]] = ""
    toolName: str = ""
    toolCallId: str = ""
    isError: bool = False
    usage: dict[str, Any] | None = None


class _Row(msgspec.Struct):
    type: str
    id: str
    timestamp: Stamp
    cwd: str = ""
    parentSession: str = ""  # A file, named TIME_SESSION.jsonl.
    message: _Message | None = None


class PiSessions(Transcripts):
    """The importer for pi's session files."""

    name = NAME
    title = "pi"
    mark = rb'^(?=.*"type": ?"session").*"cwd"'

    def turns(self, file: Path) -> Iterator[Turn]:
        """Yield a session's turns.

        The file records no mode, so a first prompt that comes as soon as pi is set up is taken for
        a script's.
        """
        header, calls, begun = None, dict[str, Any](), False
        ready: Stamp | None = None
        for row in self._rows(file):
            header = header or row
            ready = row.timestamp if row.type in _SETUP else ready
            if header.cwd and row.message and (turn := _turn(row.message, calls)):
                about = {"session": header.id, "origin": header.cwd, "at": row.timestamp}
                parent = Path(header.parentSession).stem.partition("Z_")[2] or None
                at_once = ready is not None and row.timestamp - ready < _TOO_SOON_TO_TYPE
                headless, begun = at_once and not begun and turn.role == "user", True
                yield replace(turn, id=turn.id or row.id, headless=headless, parent=parent, **about)

    def costs(self, folder: Path) -> Iterator[HostSession]:
        for file in sorted(folder.rglob("*.jsonl")):
            rows = list(self._rows(file))
            usages = [row.message.usage for row in rows if row.message and row.message.usage]
            if rows and rows[0].cwd:
                yield HostSession(
                    id=rows[0].id,
                    folder=rows[0].cwd,
                    started=rows[0].timestamp,
                    prompts=sum(turn.role == "user" for turn in self.turns(file)),
                    input_tokens=sum(usage["input"] + usage["cacheWrite"] for usage in usages),
                    cached_tokens=sum(usage["cacheRead"] for usage in usages),
                    output_tokens=sum(usage["output"] for usage in usages),
                )

    def _rows(self, file: Path) -> Iterator[_Row]:
        return self.rows(file, _Row, lambda row: row.get("type") in ("session", "message", *_SETUP))


def _turn(message: _Message, calls: dict[str, Any]) -> Turn | None:
    match message.role:
        case "user":
            return prompt_turn(text_of(message.content))
        case "assistant":
            parts = [] if isinstance(message.content, str) else message.content
            calls |= {part["id"]: part.get("arguments") for part in parts if "id" in part}
            return Turn(text=text, role="assistant") if (text := text_of(message.content)) else None
        case "toolResult":
            return tool_turn(asdict(message), calls.pop(message.toolCallId, None))
    return None
