"""Importing Copilot CLI's sessions, from each of the three layouts that it has written.

They are `session-state/ID/events.jsonl`, `session-state/ID.jsonl` before that, and at first
`history-session-state/session_ID_TIME.json`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import InputError, Stamp, Transcripts, Turn
from munshi_copilot_cli import events, state
from munshi_copilot_cli.turns import NAME, prompt_turn, tool_turn

NO_FOLDER = "copilot-unknown-folder"
"""The project of the sessions that name no folder, which `--map` can move."""

_LAYOUTS = ("*.jsonl", "*/events.jsonl", "session_*.json")
_FOLDERS = ("", "session-state/", "history-session-state/")
_TIMELINE = ("user", "copilot", "tool_call_completed")
_TIMELINE_IDLE = re.compile("info|error|tool_call_requested")


class _Outcome(msgspec.Struct):
    type: str = "success"
    log: str = ""


class _Entry(msgspec.Struct):
    type: str
    id: str
    timestamp: Stamp
    text: str = ""
    name: str = ""
    arguments: Any = None
    result: _Outcome = msgspec.field(default_factory=_Outcome)


class _History(msgspec.Struct, rename="camel"):
    session_id: str
    timeline: list[Any]


class CopilotSessions(Transcripts):
    """The importer for Copilot CLI's sessions."""

    name, title = NAME, "GitHub Copilot CLI"
    mark = rb'"(?:copilotVersion|chatMessages)"\s*:'

    def recognises(self, path: Path) -> bool:
        for file in islice(_sessions_under(path), 20):
            with file.open("rb") as opening:
                if re.search(self.mark, opening.read(4096)):
                    return True
        return False

    def places(self, project: Path) -> list[Path]:
        return [state.home() / "history-session-state"]

    def read(self, path: Path) -> Iterator[Turn]:
        if path.is_file() and not self.recognises(path):
            raise InputError(f"{path} is no session of {self.title}.", hint="Leave out --format.")
        seen = set[tuple[str, str | None]]()  # A fork repeats its parent's events.
        for file in _sessions_under(path):
            for turn in self.turns(file):
                if (turn.session, turn.id) not in seen:
                    seen.add((turn.session, turn.id))
                    files = tuple(name.removeprefix(f"{turn.origin}/") for name in turn.files)
                    yield replace(turn, agent=NAME, files=files)

    def turns(self, file: Path) -> Iterator[Turn]:
        try:
            yield from (self._history if file.suffix == ".json" else self._log)(file)
        except InputError as error:
            self.skip(error)

    def _log(self, file: Path) -> Iterator[Turn]:
        rows = self.rows(file, events.Row, lambda row: self._wanted(row, events.READ, events.IDLE))
        session = file.parent.name if file.stem == "events" else file.stem
        return events.turns_in(list(rows), session, NO_FOLDER)

    def _history(self, file: Path) -> Iterator[Turn]:
        """Read the timeline, which has the prompts as they were typed and outlasts truncation."""
        history = self.parsed(self.text(file), _History, file)
        for entry in self.shaped(
            history.timeline,
            _Entry,
            f"{file}, entry {{n}}",
            lambda row: self._wanted(row, _TIMELINE, _TIMELINE_IDLE),
        ):
            if turn := _turn(entry):
                about = {"session": history.session_id, "origin": NO_FOLDER}
                yield replace(turn, id=entry.id, at=entry.timestamp, **about)

    def _wanted(self, row: Any, read: tuple[str, ...], idle: re.Pattern[str]) -> bool:
        kind = row.get("type")
        return self.wants(kind, read, [kind] if idle.fullmatch(str(kind)) else [], "row")


def _sessions_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for pattern in (folder + layout for folder in _FOLDERS for layout in _LAYOUTS):
        yield from sorted(filter(Path.is_file, path.glob(pattern)))


def _turn(entry: _Entry) -> Turn | None:
    if entry.type == "user":
        return prompt_turn(entry.text)
    if entry.type == "copilot":
        return Turn(text=entry.text, role="assistant") if entry.text.strip() else None
    error = None if entry.result.type == "success" else entry.result.log
    return tool_turn(entry.name, entry.arguments, "", entry.result.log, error)
