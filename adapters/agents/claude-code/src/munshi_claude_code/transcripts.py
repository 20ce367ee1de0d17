"""Importing the JSON Lines that Claude Code keeps of each session."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import Stamp, Transcripts, Turn
from munshi_claude_code.forks import ForkedFrom, sources_in
from munshi_claude_code.turns import NAME, prompt_turn, tool_turn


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


class ClaudeTranscripts(Transcripts):
    """The importer for Claude Code's transcripts."""

    name = NAME
    title = "Claude Code"
    mark = b'"parentUuid"'

    def turns(self, file: Path) -> Iterator[Turn]:
        calls: dict[str, _Block] = {}
        origin: str | None = None  # The project is where the session began, wherever it went.
        for row in self.rows(file, _Row, lambda row: row.get("type") in ("user", "assistant")):
            origin = origin or row.cwd
            branch = None if row.git_branch == "HEAD" else row.git_branch
            about = {"session": row.session_id, "origin": origin, "branch": branch}
            parent = row.forked_from.session_id if row.forked_from else None
            about |= {"working_in": row.cwd, "parent": parent}
            sources = self._sources(file.parent).get((row.session_id, row.uuid), ())
            for turn in filter(None, _turns(row, calls)):
                turn = replace(turn, id=turn.id or row.uuid, at=row.timestamp, **about)
                yield replace(turn, copied_from=sources)

    @cached_property
    def _sources(self) -> Callable[[Path], dict[tuple[str, str], tuple[str, ...]]]:
        """`sources_in`, which reads each folder once. Each import has its own copy of a format."""
        return cache(sources_in)


def _turns(row: _Row, calls: dict[str, _Block]) -> Iterator[Turn | None]:
    content = row.message.content
    by_host = (
        (row.origin or {}).get("kind", "human") != "human"
        or row.prompt_source == "system"
        or row.message.model == "<synthetic>"
    )
    if not (row.is_meta or row.is_compact_summary or by_host) and (text := _text(content)):
        if row.type == "assistant":
            yield Turn(
                text=text, role="assistant", speaker="subagent" if row.is_sidechain else None
            )
        elif not row.is_sidechain:  # There, the "user" is the agent that delegated.
            yield prompt_turn(text, row.entrypoint)
    for block in [] if isinstance(content, str) else content:
        if block.type == "tool_use":
            calls[block.id] = block
        elif block.type == "tool_result" and (call := calls.pop(block.tool_use_id, None)):
            error = _text(block.content or "") if block.is_error else None
            yield tool_turn(call.id, call.name, call.input, error)


def _text(content: str | list[_Block]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.text for block in content if block.type == "text")
