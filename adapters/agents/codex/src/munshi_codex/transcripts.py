"""Importing Codex's transcripts ("rollouts")."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from munshi import HostSession, InputError, Transcripts, Turn, parse_time
from munshi_codex import kinds
from munshi_codex.agent import Codex
from munshi_codex.calls import ModelCalls, command_turn, patch_turn
from munshi_codex.forks import Copying
from munshi_codex.rows import Payload, Row, text_of
from munshi_codex.turns import NAME, TOOLS, prompt_turn

_FOLDERS = ("sessions", "archived_sessions")
_THREAD = re.compile(r"rollout-[\dT-]{19}-([0-9a-f-]{36})")
# What starts a turn is free text: "composer" in the desktop app, "exec", "goal" and so on.
_TYPED_TRIGGER = re.compile(r"user|composer|edit_user_message|remote_\w+")
_AGENTS_TRIGGER = re.compile(r"automation|app_tool|goal|guardian|memory_|event_")


class _Said(NamedTuple):
    turn: Turn
    ordinal: int | None
    copied: bool
    raw: bool
    """Whether it is from the model's own history, which counts only if no event has it."""


class Rollouts(Transcripts):
    """The importer for Codex's transcripts."""

    name = NAME
    title = "Codex"
    mark = b'"session_meta"'

    def files(self, path: Path) -> list[Path]:
        """List the files under a path. With Codex's `sessions` come the archived ones."""
        archive = path.parent / _FOLDERS[1]
        both = path.name == _FOLDERS[0] and archive.is_dir()
        return super().files(path) + (super().files(archive) if both else [])

    def places(self, project: Path) -> list[Path]:
        sessions = Codex().transcripts()
        return (
            []
            if sessions.is_dir() and self.recognises(sessions)
            else [sessions.with_name(_FOLDERS[1])]
        )

    def turns(self, file: Path) -> Iterator[Turn]:
        if not (header := self._header(file)):
            if list(self.rows(file, Row, self._is_wanted)):
                problem = f"{file} does not start with the row that names its session."
                self.skip(InputError(problem, hint="Import a whole copy of it."))
            return
        meta, cut = header.payload, self._reverted_at(file, header)
        for turn, ordinal, copied, _ in self._said(file, header):
            if not copied or not self._files_of(turn.session, file):  # Or its own file gives it.
                reverted = cut is not None and ordinal is not None and ordinal >= cut
                about = {"origin": meta.cwd, "branch": (meta.git or {}).get("branch")}
                yield replace(turn, rewound=turn.rewound or reverted, **about)

    def rewound(self, *files: str | Path | None) -> list[Turn]:
        """A reverted thread goes on in a new file, whose name has a second id after a "_"."""
        paths = [Path(file) for file in files if file]
        for path in tuple(paths):
            if "_" in path.name and (thread := _THREAD.match(path.name)):
                paths += (other for other in self._files_of(thread[1], path) if other != path)
        return super().rewound(*paths)

    def costs(self, folder: Path) -> Iterator[HostSession]:
        for file in (f for f in self.files(folder) if any(map(f.match, self.patterns))):
            rows = list(self.rows(file, Row, self._is_wanted))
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

    def _said(self, file: Path, header: Row, *, whole: bool = False) -> list[_Said]:
        """List a file's turns. Unless it is read `whole`, those that a fork copied are marked."""
        meta, calls = header.payload, ModelCalls(header.payload.cwd)
        parent, trigger = meta.forked_from_id, None
        began: datetime = header.timestamp
        starts: list[int] = []  # For each prompt that stands, how many turns came before it.
        follow = not (whole or self.live or meta.history_base)
        copying = self._copying(file, header, parent) if parent and follow else None
        said: dict[object, _Said] = {}
        for place, row in enumerate(islice(self.rows(file, Row, self._is_wanted), 1, None)):
            event = row.payload
            if event.type == "session_meta" and not place and event.id != meta.id and follow:
                parent = parent or event.id
                began = parse_time(event.timestamp) if event.timestamp else began
                copying = copying or self._copying(file, header, parent)
            elif event.type == "task_started":
                trigger = event.trigger
            elif event.type == "user_message" or (event.item and event.item.type == "UserMessage"):
                starts.append(len(said))
            elif event.type == "thread_rolled_back" and event.num_turns > 0 and starts:
                _roll_back(said, starts[-event.num_turns :][0])
                del starts[-event.num_turns :]
            raw = event.type in kinds.CALLS or event.type == "message"
            turn = calls.hear(event) if event.type in kinds.CALLS else _turn(event, meta, trigger)
            if copying and not copying.goes_on(row, None if raw else turn):
                copying = None
            if not turn or (raw and turn.role == "tool" and meta.history_mode == "paginated"):
                continue
            turn = replace(
                turn, session=meta.session_id or meta.id, at=row.timestamp, parent=parent
            )
            if copying and parent:  # All that is known of its time is when its session began.
                about = {"session": parent, "shared_with": (parent,), "at": began}
                turn = replace(turn, id=turn.id or f"copy-{len(said)}", **about)
            key = turn.id or place
            if not (raw and key in said and not said[key].raw):
                said[key] = _Said(turn, row.ordinal, bool(copying), raw)
        has_events = any(not each.raw and each.turn.role != "tool" for each in said.values())
        return [x for key, x in said.items() if not (has_events and _is_raw_message(key, x))]

    def _copying(self, file: Path, header: Row, parent: str) -> Copying:
        reader = self.quiet()
        headers = ((each, self._header(each)) for each in self._files_of(parent, file))
        said = [reader._said(each, first, whole=True) for each, first in headers if first]
        words = Counter[tuple[str, str]]((x.turn.role, x.turn.text) for part in said for x in part)
        return Copying(header, words if said else None)

    def _reverted_at(self, file: Path, header: Row) -> int | None:
        """Return the number of the first row that a later file of the same thread replaces."""
        if header.ordinal is None:
            return None
        others = (self._header(x) for x in self._files_of(header.payload.id, file) if x != file)
        later = (x for x in others if x and x.timestamp > header.timestamp)
        return min((x.ordinal for x in later if x.ordinal is not None), default=None)

    def _header(self, file: Path) -> Row | None:
        reader = self.quiet()
        reader.live = False
        first = next(reader.rows(file, Row, reader._is_wanted), None)
        return first if first and first.payload.type == "session_meta" else None

    def _files_of(self, thread: str, near: Path) -> list[Path]:
        """Find a thread's transcripts, in Codex's folders or else in the folder of another."""
        top = next((folder for folder in near.parents[:4] if folder.name in _FOLDERS), None)
        if self.live and top:  # A hook has no time to list a year of sessions.
            return sorted(top.glob(f"*/*/*/rollout-*{thread}*.jsonl"))
        return self._threads(top.with_name(_FOLDERS[0]) if top else near.parent).get(thread, [])

    @cached_property
    def _threads(self) -> Callable[[Path], dict[str, list[Path]]]:
        """`_index`, which lists each folder once. Each import has its own copy of a format."""
        return cache(self._index)

    def _index(self, folder: Path) -> dict[str, list[Path]]:
        threads = defaultdict(list)
        for file in self.files(folder) if folder.name == _FOLDERS[0] else folder.iterdir():
            if any(map(file.match, self.patterns)) and file.is_file():
                if named := _THREAD.match(file.name):
                    threads[named[1]].append(file)
                elif header := self._header(file):
                    threads[header.payload.id].append(file)
        return threads

    def _is_wanted(self, row: dict[str, Any]) -> bool:
        match row:
            case {
                "type": "event_msg",
                "payload": {"type": "item_completed", "item": {"type": kind}},
            }:
                return self.wants(kind, kinds.ITEMS, kinds.IDLE_ITEMS, "item")
            case {"type": "event_msg", "payload": {"type": kind}}:
                return self.wants(kind, kinds.EVENTS, kinds.IDLE_EVENTS, "event")
            case {"type": "response_item", "payload": {"type": kind}}:
                return self.wants(kind, kinds.CALLS | {"message"}, kinds.IDLE_RESPONSES, "response")
        return self.wants(row.get("type"), ("session_meta",), kinds.IDLE_ROWS, "row")


def judged(turn: Turn | None, meta: Payload, trigger: str | None) -> Turn | None:
    """Mark a prompt by its trigger: a script can resume a person's session."""
    typed = _TYPED_TRIGGER.fullmatch(trigger or "")
    scripted = trigger == "exec" or (not typed and meta.source in ("exec", "mcp"))
    automated = _AGENTS_TRIGGER.match(trigger or "") or (
        not typed and str(meta.thread_source).endswith("automation")
    )
    return turn and replace(
        turn, standing="agent" if automated else turn.standing, headless=scripted
    )


def _is_raw_message(key: object, said: _Said) -> bool:
    return said.raw and isinstance(key, int)  # Calls and answers go by their ids.


def _roll_back(said: dict[object, _Said], kept: int) -> None:
    for key in list(said)[kept:]:
        said[key] = said[key]._replace(turn=replace(said[key].turn, rewound=True))


def _turn(event: Payload, meta: Payload, trigger: str | None) -> Turn | None:
    match event.type:
        # A paginated transcript has each of these as an item too.
        case "user_message" | "agent_message" if meta.history_mode != "paginated":
            return _message(event.message, event.type == "user_message", None, meta, trigger)
        case "message" if meta.history_mode != "paginated" and event.role in ("user", "assistant"):
            return _message(text_of(event.content), event.role == "user", None, meta, trigger)
        case "exec_command_end":
            return command_turn(event.call_id, event.command, event.error)
        case "patch_apply_end":
            return patch_turn(event.call_id, event)
    if not (item := event.item):
        return None
    match item.type:
        case "UserMessage" | "AgentMessage" | "Plan":
            text, id = item.text or text_of(item.content), f"{event.turn_id}:{item.id}"
            return _message(text, item.type == "UserMessage", id, meta, trigger)
        case "CommandExecution":
            return command_turn(item.id, item.command, item.error)
        case "FileChange":
            return patch_turn(item.id, item)
    return TOOLS.turn(f"mcp__{item.server}__{item.tool}", item.arguments, call=item.id)


def _message(
    text: str, by_user: bool, id: str | None, meta: Payload, trigger: str | None
) -> Turn | None:
    delegated = isinstance(meta.source, dict) and "subagent" in meta.source
    if not by_user:
        reply = Turn(text=text, role="assistant", id=id, speaker="subagent" if delegated else None)
        return reply if text else None
    prompt = None if delegated else judged(prompt_turn(text), meta, trigger)
    return prompt and replace(prompt, id=id)
