"""A session's log of events as turns."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import Stamp, Turn
from munshi_copilot_cli.turns import prompt_turn, tool_turn

READ = (
    "session.start",
    "session.resume",
    "session.context_changed",
    "session.info",
    "system.message",
    "user.message",
    "assistant.message",
    "subagent.started",
    "tool.execution_start",
    "tool.execution_complete",
)
# The kinds of event that hold nothing said, or only repeat it.
IDLE = re.compile(
    r"abort|(?:session|hook|model|permission|skill|subagent|mcp|external_tool|tool_search)\..*"
    r"|assistant\.(?:turn_|reasoning|fusion_|usage|intent).*"
    r"|system\.notification|tool\.user_requested|human_response\.recorded"
)
_FORKED = re.compile(r"Forked from .*\(([\w-]{36})\) as ", re.DOTALL)
_NOT_PROMPTS = ("skill", "autopilot", "system")


class _Context(msgspec.Struct):
    cwd: str = ""
    branch: str | None = None


class _Result(msgspec.Struct):
    content: str = ""


class _Error(msgspec.Struct):
    message: str = ""


class _Data(_Context, rename="camel"):
    session_id: str = ""
    context: _Context | None = None
    content: str = ""
    source: str = ""
    info_type: str = ""
    message: str = ""
    agent_name: str = ""
    parent_tool_call_id: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Any = None
    success: bool = True
    result: _Result | None = None
    error: _Error | str | None = None


class Row(msgspec.Struct, rename="camel"):
    type: str
    id: str
    timestamp: Stamp
    data: _Data
    agent_id: str | None = None

    @property
    def subagent(self) -> str | None:
        """The subagent that it is from. Earlier versions name only the call that started it."""
        return self.agent_id or self.data.parent_tool_call_id


def turns_in(rows: list[Row], session: str, origin: str) -> Iterator[Turn]:
    """Yield the turns of a log. `session` and `origin` hold unless its first event names them."""
    if start := next((row.data for row in rows if row.type == "session.start"), None):
        session = start.session_id or session
        origin = (start.context and start.context.cwd) or origin
    place, scripted = _Context(cwd=origin), _scripted(rows)
    calls, names, parents = dict[str, _Data](), dict[str | None, str](), dict[str | None, str]()
    for row, (said_in, forked_from) in zip(rows, _sessions(rows, session), strict=True):
        data, turn = row.data, None
        match row.type:
            case "session.start" | "session.resume" | "session.context_changed":
                place = data.context or (data if data.cwd else place)
            case "subagent.started":
                names[row.agent_id or data.tool_call_id] = data.agent_name
            case "user.message" if not data.source.startswith(_NOT_PROMPTS):
                if row.subagent and data.source.startswith("agent-"):
                    parents.setdefault(row.subagent, data.source.removeprefix("agent-"))
                relayed = bool(row.subagent) or data.source not in ("", "user")
                turn = prompt_turn(data.content, headless=row.id in scripted, relayed=relayed)
            case "assistant.message" if data.content.strip():
                speaker = row.subagent and f"{names.get(row.subagent, '')} subagent"
                turn = Turn(text=data.content, role="assistant", speaker=speaker)
            case "tool.execution_start":
                calls[data.tool_call_id] = data
            case "tool.execution_complete" if call := calls.pop(data.tool_call_id, None):
                cause = data.error.message if isinstance(data.error, _Error) else data.error
                output = data.result.content if data.result else ""
                error = None if data.success else cause or output
                turn = tool_turn(call.tool_name, call.arguments, place.cwd, output, error)
        if turn:
            within = parents.get(row.subagent, said_in)  # As a hook files a nested subagent's turn.
            turn = replace(turn, id=row.id, at=row.timestamp, branch=place.branch, session=within)
            parent = forked_from if within == said_in else said_in
            yield replace(turn, origin=origin, working_in=place.cwd, parent=parent)


def _sessions(rows: list[Row], own: str) -> list[tuple[str, str | None]]:
    """List each row's session, and that session's parent. A fork starts with copied rows."""
    notes = (row.data.message if row.data.info_type == "fork" else "" for row in rows)
    sources = [found[1] if (found := _FORKED.match(note)) else None for note in notes]
    line, depth, listed = [*filter(None, sources), own], 0, []
    for source in sources:
        depth += source is not None
        listed.append((line[depth], line[depth - 1] if depth else None))
    return listed


def _scripted(rows: list[Row]) -> set[str]:
    """Find the prompts of headless runs, by the system message that the model got with each.

    That message is logged after the prompt, and only when it has changed.
    """
    headless, waiting, found = False, list[str](), set[str]()
    for row in (row for row in rows if not row.subagent):
        if row.type == "user.message":
            waiting.append(row.id)
        elif row.type == "system.message" and row.data.content.startswith("You are"):
            headless = "non-interactive mode" in row.data.content.partition("\n")[0]
        elif row.type in ("assistant.message", "session.resume"):
            found.update(waiting if headless else ())
            waiting = []
    return found.union(waiting if headless else ())
