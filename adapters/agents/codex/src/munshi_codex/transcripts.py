"""Codex's transcripts ("rollouts"), read for imports and for what its hooks are not told."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import HostSession, Stamp, Transcripts, Turn
from munshi_codex.agent import NAME, TOOLS

_TAIL_BYTES = 4 << 20
_EVENTS = ("user_message", "agent_message", "token_count", "task_started")
_ITEMS = ("UserMessage", "AgentMessage", "CommandExecution", "FileChange", "McpToolCall")
# What starts a turn is free text: "composer" in the desktop app, "exec", "goal" and so on.
_TYPED_TRIGGER = re.compile(r"user|composer|edit_user_message|remote_\w+")
_AGENTS_TRIGGER = re.compile(r"automation|app_tool|goal|guardian|memory_|event_")
_RELAYED = re.compile(r"\s*<(?:codex_\w+|heartbeat|subagent_notification|hook_prompt)[\s>]")


class _Part(msgspec.Struct):
    text: str | None = None


class _Item(msgspec.Struct):
    type: str
    id: str = ""
    content: list[_Part] = []
    command: list[str] = []
    exit_code: int | None = None
    aggregated_output: str | None = None
    status: str | None = None
    changes: dict[str, Any] = {}
    stderr: str | None = None
    server: str = ""
    tool: str = ""
    arguments: Any = None

    @property
    def error(self) -> str | None:
        output = self.aggregated_output or ""
        return f"Exit code {self.exit_code}\n{output}" if self.exit_code else None


class _Payload(msgspec.Struct):
    type: str = "session_meta"
    id: str = ""
    session_id: str = ""
    forked_from_id: str | None = None
    cwd: str = ""
    source: Any = None
    thread_source: Any = None
    turn_attribution: dict[str, Any] | None = None
    history_mode: str = ""
    git: dict[str, Any] | None = None
    turn_id: str = ""
    item: _Item | None = None
    message: str = ""
    info: dict[str, Any] | None = None

    @property
    def trigger(self) -> str | None:
        return (self.turn_attribution or {}).get("turn_trigger")


class _Undated(msgspec.Struct):
    payload: _Payload


class _Row(_Undated):
    timestamp: Stamp


class Rollouts(Transcripts):
    """The importer for Codex's transcripts."""

    name = NAME
    title = "Codex"
    mark = b'"session_meta"'

    def turns(self, file: Path) -> Iterator[Turn]:
        meta: _Payload | None = None
        trigger: str | None = None
        for row in self.rows(file, _Row, _is_wanted):
            meta = meta or row.payload
            trigger = row.payload.trigger if row.payload.type == "task_started" else trigger
            if meta.type == "session_meta" and (turn := _turn(row.payload, meta, trigger)):
                about = {"session": meta.session_id or meta.id, "origin": meta.cwd}
                turn = replace(turn, parent=meta.forked_from_id)
                yield replace(
                    turn, at=row.timestamp, branch=(meta.git or {}).get("branch"), **about
                )

    def costs(self, folder: Path) -> Iterator[HostSession]:
        for file in sorted(folder.rglob("*.jsonl")):
            rows = list(self.rows(file, _Row, _is_wanted))
            totals = [row.payload.info["total_token_usage"] for row in rows if row.payload.info]
            if totals and not isinstance((meta := rows[0].payload).source, dict):
                cached = totals[-1].get("cached_input_tokens", 0)
                yield HostSession(
                    id=meta.id,
                    folder=meta.cwd,
                    started=rows[0].timestamp,
                    prompts=sum(turn.role == "user" for turn in self.turns(file)),
                    input_tokens=totals[-1]["input_tokens"] - cached,
                    cached_tokens=cached,
                    output_tokens=totals[-1]["output_tokens"],
                )


def live_prompt(text: str, transcript: str | None) -> Turn:
    """Make a turn of a hook's prompt. Codex has written the turn's start before it calls a hook."""
    if not (transcript and Path(transcript).is_file()):
        # A run with no transcript is `codex exec --ephemeral`.
        return _prompt(text, _Payload(source=None if transcript else "exec"), None)
    with Path(transcript).open("rb") as file:
        meta = _decoded(file.readline(_TAIL_BYTES))
    starts = (_decoded(line) for line in _last_lines(transcript) if b'"task_started"' in line)
    start = next((event for event in starts if event.type == "task_started"), _Payload())
    return _prompt(text, meta, start.trigger)


def command_error(transcript: str | None, call: str | None) -> str | None:
    """Return a failed command's error from the transcript, since the hook gets no exit code."""
    if not (call and transcript and Path(transcript).is_file()):
        return None
    for line in _last_lines(transcript):
        if call.encode() in line and b'"CommandExecution"' in line:
            item = msgspec.json.decode(line, type=_Undated).payload.item
            if item and item.id == call:
                return item.error
    return None


def _last_lines(transcript: str) -> Iterator[bytes]:
    """Read a transcript's end, last line first."""
    with Path(transcript).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return reversed(file.read().split(b"\n")[1:-1])  # The two ends may be parts of lines.


def _decoded(line: bytes) -> _Payload:
    """Decode a row's payload. A row of an unknown shape must not cost the hook its prompt."""
    try:
        return msgspec.json.decode(line, type=_Undated).payload
    except msgspec.DecodeError:
        return _Payload()


def _is_wanted(row: dict[str, Any]) -> bool:
    match row:
        case {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind}}}:
            return kind in _ITEMS
        case {"type": "event_msg", "payload": {"type": kind}}:
            return kind in _EVENTS
    return row.get("type") == "session_meta"


def _turn(event: _Payload, meta: _Payload, trigger: str | None) -> Turn | None:
    if not (item := event.item):
        # Older versions of Codex wrote messages in this form alone.
        older = event.message and meta.history_mode != "paginated"
        by_user = event.type == "user_message"
        return _message(event.message, by_user, None, meta, trigger) if older else None
    match item.type:
        case "UserMessage" | "AgentMessage":
            text = "\n".join(part.text for part in item.content if part.text is not None)
            return _message(
                text, item.type == "UserMessage", f"{event.turn_id}:{item.id}", meta, trigger
            )
        case "CommandExecution":
            by_shell = len(item.command) > 2 and item.command[-2].startswith("-")
            command = item.command[-1] if by_shell else " ".join(item.command)
            return TOOLS.turn("Bash", {"command": command}, call=item.id, error=item.error)
        case "FileChange":
            error = (item.stderr or "") if item.status in ("failed", "declined") else None
            return TOOLS.turn("apply_patch", None, call=item.id, error=error, files=[*item.changes])
        case "McpToolCall":
            return TOOLS.turn(f"mcp__{item.server}__{item.tool}", item.arguments, call=item.id)
    return None


def _message(
    text: str, by_user: bool, id: str | None, meta: _Payload, trigger: str | None
) -> Turn | None:
    delegated = isinstance(meta.source, dict) and "subagent" in meta.source
    if not by_user:
        return Turn(text=text, role="assistant", id=id, speaker="subagent" if delegated else None)
    return None if delegated else replace(_prompt(text, meta, trigger), id=id)


def _prompt(text: str, meta: _Payload, trigger: str | None) -> Turn:
    """Make a turn of a prompt, judged by its trigger: a script can resume a person's session."""
    typed = _TYPED_TRIGGER.fullmatch(trigger or "")
    scripted = trigger == "exec" or (not typed and meta.source in ("exec", "mcp"))
    automated = _AGENTS_TRIGGER.match(trigger or "") or (
        not typed and str(meta.thread_source).endswith("automation")
    )
    relayed = automated or _RELAYED.match(text)
    return Turn(text=text, role="user", standing="agent" if relayed else None, headless=scripted)
