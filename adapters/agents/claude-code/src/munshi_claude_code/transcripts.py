"""Importing the JSON Lines that Claude Code keeps of each session."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import Stamp, Transcripts, Turn
from munshi_claude_code.forks import ForkedFrom, Shared, shared_in
from munshi_claude_code.turns import (
    ASKS,
    NAME,
    answer_turn,
    plan_feedback,
    prompt_turn,
    refusal_turn,
    tool_turn,
)

_IDLE_ROWS = frozenset(
    [
        "system",
        "attachment",
        "progress",
        "summary",
        "file-history-snapshot",
        "file-history-delta",
        "queue-operation",
        "last-prompt",
        "custom-title",
        "ai-title",
        "tag",
        "agent-name",
        "agent-color",
        "agent-setting",
        "mode",
        "permission-mode",
        "pr-link",
        "worktree-state",
        "bridge-session",
        "attribution-snapshot",
        "content-replacement",
        "saved_hook_context",
        "api-request",
        "api-request-route",
        "api-request-shape",
        "api-request-blob",
        "atis-latch",
        "tools-used",
        "call-started",
        "cost-state",
    ]
)
_BLOCKS = ("text", "tool_use", "tool_result")
_IDLE_BLOCKS = ("thinking", "redacted_thinking", "image", "document")


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: "str | list[_Block] | None" = None


class _Message(msgspec.Struct):
    content: str | list[_Block] = ""
    model: str | None = None


class _Row(msgspec.Struct, rename="camel"):
    type: str
    uuid: str
    session_id: str
    timestamp: Stamp
    message: _Message
    cwd: str | None = None
    entrypoint: str | None = None
    git_branch: str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    origin: dict[str, Any] | None = None
    prompt_source: str | None = None
    forked_from: ForkedFrom | None = None
    tool_use_result: Any = None


class ClaudeTranscripts(Transcripts):
    """The importer for Claude Code's transcripts."""

    name = NAME
    title = "Claude Code"
    mark = b'"parentUuid"'
    beside = (
        "memory/*",
        "tool-results/*",
        "session-memory/*",
        "*.meta.json",
        "sessions-index.json",
    )

    def turns(self, file: Path) -> Iterator[Turn]:
        calls: dict[str, _Block] = {}
        origin: str | None = None  # The project is where the session began, wherever it went.
        parents: dict[str, str | None] = {}
        kinds: dict[str, str] = {}
        found: list[tuple[str, Turn]] = []

        def is_wanted(row: dict[str, Any]) -> bool:
            if isinstance(uuid := row.get("uuid"), str):
                parent = row.get("parentUuid") or row.get("logicalParentUuid")
                parents.setdefault(uuid, parent and str(parent))
            _unqueue(row)
            return self.wants(row.get("type"), ("user", "assistant", "queued"), _IDLE_ROWS, "row")

        for row in self.rows(file, _Row, is_wanted):
            origin = origin or row.cwd
            shared = Shared()
            if not self.live:
                shared = self._shared(file.parent).get((row.session_id, row.uuid), shared)
            for block in _blocks(row):
                self.wants(block.type, _BLOCKS, _IDLE_BLOCKS, "part")
            turns = list(filter(None, _turns(row, calls)))
            # A fork's first row may have no parent, though it follows the rows that were copied.
            copied_root = shared.holders and not parents[row.uuid]
            kinds[row.uuid] = "step" if copied_root else _kind(row, turns)
            found += ((row.uuid, _placed(turn, row, origin, shared)) for turn in turns)
        gone = self.abandoned([(id, up, kinds.get(id, "aside")) for id, up in parents.items()])
        return (replace(turn, rewound=uuid in gone) for uuid, turn in found)

    @cached_property
    def _shared(self) -> Callable[[Path], dict[tuple[str, str], Shared]]:
        """`shared_in`, which reads each folder once. Each import has its own copy of a format."""
        return cache(shared_in)


def _unqueue(row: dict[str, Any]) -> None:
    """Give a message that was typed while the agent worked the fields of any other prompt."""
    match row:
        case {"attachment": {"type": "queued_command", "prompt": prompt} as queued}:
            if queued.get("commandMode", "prompt") == "prompt":
                row |= {key: queued[key] for key in ("origin", "isMeta") if key in queued}
                row |= {"type": "queued", "message": {"content": prompt}}


def _kind(row: _Row, turns: list[Turn]) -> str:
    """Say what a row is in the tree. The host's own notices may come before any prompt."""
    if row.is_compact_summary or any(block.type.startswith("tool_") for block in _blocks(row)):
        return "step"
    if not turns:
        return "aside"
    return "prompt" if row.type == "user" else "step"


def _placed(turn: Turn, row: _Row, origin: str | None, shared: Shared) -> Turn:
    """Add where and when a turn was said. A fork's copy belongs to the session that said it."""
    parent = row.forked_from.session_id if row.forked_from else None
    session = shared.original or row.session_id
    others = {*shared.holders, row.session_id, parent or session} - {session}
    return replace(
        turn,
        id=turn.id or row.uuid,
        at=row.timestamp,
        session=session,
        origin=origin,
        working_in=row.cwd,
        branch=None if row.git_branch == "HEAD" else row.git_branch,
        parent=parent,
        copied_from=shared.sources,
        shared_with=tuple(sorted(others)),
    )


def _turns(row: _Row, calls: dict[str, _Block]) -> Iterator[Turn | None]:
    by_host = (
        (row.origin or {}).get("kind", "human") != "human"
        or row.prompt_source == "system"
        or row.message.model == "<synthetic>"
    )
    text = _text(row.message.content)
    if text and not (row.is_meta or row.is_compact_summary or by_host):
        if row.type == "assistant":
            yield Turn(
                text=text, role="assistant", speaker="subagent" if row.is_sidechain else None
            )
        elif not row.is_sidechain:  # There, the "user" is the agent that delegated.
            yield prompt_turn(text, row.entrypoint)
            feedback = plan_feedback(text, row.entrypoint)
            yield feedback and replace(feedback, id=f"{row.uuid}:said")
    for block in _blocks(row):
        if block.type == "tool_use":
            calls[block.id] = block
        elif block.type == "tool_result" and (call := calls.pop(block.tool_use_id, None)):
            yield from _results(row, call, block)


def _results(row: _Row, call: _Block, result: _Block) -> Iterator[Turn | None]:
    text = _text(result.content or "")
    if call.name == ASKS and not result.is_error:
        given = row.tool_use_result
        yield answer_turn(call.id, given if isinstance(given, dict) else text, row.entrypoint)
        return
    yield tool_turn(call.id, call.name, call.input, text if result.is_error else None)
    if result.is_error and not call.name.startswith("mcp__"):  # A server words its own errors.
        yield refusal_turn(call.id, text, row.entrypoint)


def _blocks(row: _Row) -> list[_Block]:
    return [] if isinstance(row.message.content, str) else row.message.content


def _text(content: str | list[_Block]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.text for block in content if block.type == "text")
