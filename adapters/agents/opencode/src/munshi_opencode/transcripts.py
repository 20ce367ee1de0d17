"""Importing OpenCode's sessions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import InputError, Stamp, Transcripts, Turn
from munshi_opencode import stores
from munshi_opencode.turns import NAME, Part, is_unattended, prompt_turn, reply_turn, tool_turn

_READ = ("text", "tool")
_IDLE = (
    *("step-start", "step-finish", "snapshot", "patch", "reasoning", "retry"),
    *("file", "agent", "subtask", "compaction"),
)


class _Time(msgspec.Struct):
    created: Stamp


class _Revert(msgspec.Struct):
    message: str = msgspec.field(name="messageID")


class _Session(msgspec.Struct):
    id: str
    time: _Time
    directory: str = ""
    parent: str | None = msgspec.field(default=None, name="parentID")
    permission: Any = None
    revert: _Revert | None = None


class _Path(msgspec.Struct):
    cwd: str


class _Info(msgspec.Struct):
    id: str
    role: str
    time: _Time
    summary: Any = None  # It is true for a compaction's summary. A prompt's holds its diffs.
    path: _Path | None = None


class _Message(msgspec.Struct):
    info: _Info
    parts: list[Any] = []


class OpenCodeSessions(Transcripts):
    """The importer for OpenCode's data folder, its database, or one exported session."""

    name, title = NAME, "OpenCode"
    order = 9  # This is before the formats that take any SQLite file.
    mark = rb'(?s)[^{]{0,100}\{\s*"(?:info|messages)"\s*:.*"(?:id|sessionID)"\s*:\s*"ses_'

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return any(any(path.glob(each)) for each in (stores.DATABASES, *stores.SESSION_FILES))
        with path.open("rb") as file:
            opening = file.read(4096)
        return _is_database(path) or bool(re.match(self.mark, opening))

    def read(self, path: Path) -> Iterator[Turn]:
        if path.is_file() and not self.recognises(path):
            raise InputError(f"{path} holds no session of OpenCode.", hint="Leave out --format.")
        for turn in self.turns(path):
            files = tuple(name.removeprefix(f"{turn.origin}/") for name in turn.files)
            yield replace(turn, agent=NAME, files=files)

    def turns(self, file: Path) -> Iterator[Turn]:
        found: dict[str, tuple[_Session, stores.Stored]] = {}
        for stored in self._stored(file):  # A migration left its source, so the first copy counts.
            for session in self.shaped([stored.info], _Session, f"{stored.place}, a session"):
                found.setdefault(session.id, (session, stored))
        reading = _Reading(self, {name: session for name, (session, _) in found.items()})
        for session, stored in sorted(found.values(), key=lambda pair: pair[0].time.created):
            yield from reading.turns(session, stored)

    def _stored(self, path: Path) -> Iterator[stores.Stored]:
        if path.is_file() and not _is_database(path):
            yield stores.in_export(path, self)
            return
        for file in sorted(path.glob(stores.DATABASES)) if path.is_dir() else [path]:
            database = stores.Database(file, self)
            yield from database.sessions()
            if count := database.unread():
                problem = f"{file} has sessions in a later format, {count} in all."
                self.skip(InputError(problem, hint="A later Munshi may read them."))
        yield from stores.in_files(path, self)


@dataclass
class _Reading:
    """One pass over the sessions, from the oldest."""

    reader: Transcripts
    sessions: dict[str, _Session]
    _said_in: dict[tuple[Stamp, str], str] = field(default_factory=dict)
    _folders: dict[str, str] = field(default_factory=dict)

    def turns(self, session: _Session, stored: stores.Stored) -> Iterator[Turn]:
        """Yield a session's turns. A subagent's belong to the session that the user was in."""
        place, root = f"{stored.place}, session {session.id}", self._root(session)
        messages = self.reader.shaped(stored.messages(), _Message, f"{place}, message {{n}}")
        ordered = sorted(messages, key=lambda each: each.info.time.created)
        named = (each.info.path.cwd for each in ordered if each.info.path)
        folder = self._folders.setdefault(root, session.directory or next(named, ""))
        about = {"session": root, "origin": folder or "opencode-unknown-folder"}
        undone, forked_from = session.revert and session.revert.message, None
        for message in takewhile(lambda each: each.info.id != undone, ordered):
            info, at = message.info, message.info.time.created
            # A fork's copies have new ids, but keep their times, which are before its own start.
            first = self._said_in.setdefault((at, info.role), root)
            if at < session.time.created and first != root:
                forked_from = first
            elif info.summary is not True:
                for turn in self._said(message, session, folder, f"{place}, {info.id}"):
                    yield replace(turn, at=at, parent=forked_from, **about)

    def _said(
        self, message: _Message, session: _Session, folder: str, place: str
    ) -> Iterator[Turn]:
        info, by_subagent = message.info, bool(session.parent)
        parts = list(self.reader.shaped(message.parts, Part, f"{place}, part {{n}}", self._wanted))
        if info.role == "user":
            headless = is_unattended(session.permission)
            if turn := prompt_turn(parts, headless=headless, relayed=by_subagent):
                yield replace(turn, id=info.id)
        elif info.role == "assistant":
            for part in parts:
                try:
                    turn = reply_turn(part, by_subagent=by_subagent) or tool_turn(part, folder)
                except msgspec.ValidationError:
                    self.reader.passed_over(f"call of {part.tool} in an unknown shape")
                else:
                    yield from [replace(turn, id=part.id)] if turn else []
        else:
            self.reader.passed_over(f"message with the role {info.role}")

    def _wanted(self, part: Any) -> bool:
        return self.reader.wants(part.get("type"), _READ, _IDLE, "part")

    def _root(self, session: _Session) -> str:
        line = [session.id]
        while (known := self.sessions.get(line[-1])) and known.parent not in (None, *line):
            line.append(str(known.parent))
        return line[-1]


def _is_database(file: Path) -> bool:
    return file.match(stores.DATABASES)
