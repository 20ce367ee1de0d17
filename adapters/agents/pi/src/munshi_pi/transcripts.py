"""Importing pi's sessions."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from munshi import HostSession, InputError, Stamp, Transcripts, Turn
from munshi_pi.turns import NAME, prompt_turn, text_of, tool_turn

_SETUP = ("model_change", "thinking_level_change")
_ROWS = ("session", "message", "branch_summary", *_SETUP)
_IDLE_ROWS = (
    "compaction",
    "custom",
    "custom_message",
    "label",
    "session_info",
    "usage",
    "context_edit",
)
_ROLES = ("user", "assistant", "toolResult")
_IDLE_ROLES = (
    "system",
    "bashExecution",
    "custom",
    "hookMessage",
    "compactionSummary",
    "branchSummary",
)
_TOO_SOON_TO_TYPE = timedelta(seconds=1.5)


class _Message(msgspec.Struct):
    role: str
    content: str | list[dict[str, Any]] = ""
    toolName: str = ""
    toolCallId: str = ""
    isError: bool = False
    usage: dict[str, Any] | None = None
    timestamp: Stamp | None = None


class _Row(msgspec.Struct):
    type: str
    timestamp: Stamp
    id: str = ""  # In version 1, only the header has one.
    cwd: str = ""
    parentSession: str = ""  # A file, named TIME_SESSION.jsonl.
    modelId: str = ""  # In a header, only if the session began in version 1.
    branchedFrom: str = ""  # The same, in version 1.
    message: _Message | None = None

    @property
    def source(self) -> PureWindowsPath | None:
        """The file that this session was forked from, parted at either kind of slash."""
        return (
            PureWindowsPath(named) if (named := self.parentSession or self.branchedFrom) else None
        )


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
        calls, begun, links = dict[str, Any](), False, dict[str, str | None]()
        ready: Stamp | None = None

        def is_wanted(row: dict[str, Any]) -> bool:
            if "parentId" in row:
                links[str(row.get("id"))] = row["parentId"] and str(row["parentId"])
            return self._is_wanted(row)

        rows = self.rows(file, _Row, is_wanted)
        if not (header := next(rows, None)):
            return
        if not header.cwd:
            problem = f"{file} does not start with the row that names its session."
            self.skip(InputError(problem, hint="Import a whole copy of it."))
            return
        lineage, found, prompts = self._lineage(file, header), list[tuple[str, Turn]](), set[str]()
        for row in rows:
            ready = row.timestamp if row.type in _SETUP else ready
            if row.type == "branch_summary" or (row.message and row.message.role == "user"):
                prompts.add(row.id)
            if row.message and (turn := _turn(row.message, calls)):
                # A version 1 fork stamps its rows anew, but not the messages in them.
                at = row.timestamp if row.id else row.message.timestamp or row.timestamp
                at_once = ready is not None and row.timestamp - ready < _TOO_SOON_TO_TYPE
                headless, begun = at_once and not begun and turn.role == "user", True
                id = turn.id or row.id or f"turn-{len(found)}"
                turn = replace(turn, id=id, at=at, headless=headless)
                found.append((row.id, _placed(turn, at, lineage)))
        gone = self.abandoned(
            [(x, up, "prompt" if x in prompts else "aside") for x, up in links.items()]
        )
        yield from (replace(turn, rewound=id in gone) for id, turn in found)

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
        return self.rows(file, _Row, self._is_wanted)

    def _is_wanted(self, row: dict[str, Any]) -> bool:
        match row:
            case {"type": "message", "message": {"role": role}}:
                return self.wants(role, _ROLES, _IDLE_ROLES, "message")
        return self.wants(row.get("type"), _ROWS, _IDLE_ROWS, "row")

    def _lineage(self, file: Path, header: _Row) -> list[_Row]:
        """List a session's header, and those of its ancestors whose files are still there."""
        lineage = [header]
        while not self.live and (source := lineage[-1].source):
            places = (file.with_name(source.name), Path(source.as_posix()))
            there = next(filter(Path.is_file, places), None)
            first = next(self.quiet()._rows(there), None) if there else None
            if not first or first in lineage:
                break
            lineage.append(first)
        return lineage


def _placed(turn: Turn, at: datetime, lineage: list[_Row]) -> Turn:
    """Give a turn to the session that said it. A fork's copies are older than its header."""
    header = next((each for each in lineage if each.timestamp <= at), lineage[-1])
    parent = (header.source and header.source.stem.partition("Z_")[2]) or None
    session = parent if parent and at < header.timestamp else header.id
    # Resuming a version 1 session gives its rows ids, so they are known again by their words.
    twins = (lineage[0].id,) * (session != lineage[0].id) + (session,) * bool(header.modelId)
    return replace(turn, session=session, origin=header.cwd, parent=parent, shared_with=twins)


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
