"""The places where OpenCode has kept sessions. Each gives them in the shape of its export.

They are a SQLite file, before that a JSON file for each session, message and part, and at first
such files in a folder for each project.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from munshi import Format, InputError

DATABASES = "opencode*.db"
SESSION_FILES = ("storage/session/*/ses_*.json", "project/*/storage/session/info/ses_*.json")


@dataclass(frozen=True)
class Stored:
    """A session, whose messages are read only when they are asked for."""

    place: Path
    info: Any
    messages: Callable[[], list[Any]]
    """Each has its `info` and its `parts`."""


@dataclass(frozen=True)
class Database:
    file: Path
    reader: Format

    def sessions(self) -> Iterator[Stored]:
        for row in self._select("SELECT * FROM session"):
            place = f"{self.file}, session {row['id']}"
            info = {"id": row["id"], "parentID": row["parent_id"], "directory": row["directory"]}
            info["time"] = {"created": row["time_created"]}
            for column in ("permission", "revert"):
                info[column] = row.get(column) and _decoded(self.reader, row[column], place)
            yield Stored(self.file, info, partial(self._messages, row["id"]))

    def unread(self) -> int:
        """Count the sessions that are only in the table of OpenCode's next format."""
        if not self._select("SELECT 1 FROM sqlite_master WHERE name = 'session_message'"):
            return 0
        newer = "SELECT session_id FROM session_message WHERE type = 'user'"
        return len(self._select(f"{newer} EXCEPT SELECT session_id FROM message"))

    def _messages(self, session: str) -> list[Any]:
        query = "SELECT * FROM {} WHERE session_id = ? ORDER BY id"
        messages: dict[str, Any] = {
            row["id"]: {"info": info, "parts": []}
            for row in self._select(query.format("message"), session)
            if (info := self._data(row))
        }
        for row in self._select(query.format("part"), session):
            if row["message_id"] in messages and (part := self._data(row)):
                messages[row["message_id"]]["parts"].append(part)
        return list(messages.values())

    def _data(self, row: dict[str, Any]) -> dict[str, Any] | None:
        data = _decoded(self.reader, row["data"], f"{self.file}, row {row['id']}", dict)
        return {**data, "id": row["id"]} if data else None

    def _select(self, query: str, *values: str) -> list[dict[str, Any]]:
        """Run a query in place, since the file can be gigabytes and holds logins too.

        Without a journal it is opened as immutable, or SQLite would make one beside it.
        """
        in_use = self.file.with_name(f"{self.file.name}-wal").exists()
        address = f"{self.file.absolute().as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = partial(bytes.decode, errors="replace")
                return list(map(dict, database.execute(query, values)))
        except sqlite3.Error as error:
            raise InputError(
                f"{self.file} is not a sound OpenCode database: {error}",
                hint="Close OpenCode, and try again.",
            ) from None


def in_files(folder: Path, reader: Format) -> Iterator[Stored]:
    for pattern in SESSION_FILES:
        for file in sorted(folder.glob(pattern)):
            if info := _document(reader, file):
                yield Stored(file, info, partial(_messages_of, file, reader))


def in_export(file: Path, reader: Format) -> Stored:
    """Read what `opencode export` printed."""
    export = reader.parsed(reader.text(file), dict[str, Any], file)
    messages = export.get("messages")
    if not isinstance(messages, list):
        raise InputError(f"{file} has no messages.", hint="Write it again with `opencode export`.")
    return Stored(file, export.get("info"), lambda: messages)


def _messages_of(session: Path, reader: Format) -> list[Any]:
    if session.parent.name == "info":
        top = session.parents[1]
        parts = top / "part" / session.stem
    else:
        top = session.parents[2]
        parts = top / "part"
    messages = []
    for file in sorted((top / "message" / session.stem).glob("*.json")):
        if info := _document(reader, file):
            own = (_document(reader, each) for each in sorted((parts / file.stem).glob("*.json")))
            messages.append({"info": info, "parts": [*filter(None, own)] or info.get("parts", [])})
    return messages


def _document(reader: Format, file: Path) -> Any:
    try:
        return reader.parsed(reader.text(file), dict, file)
    except InputError as error:
        return reader.skip(error)


def _decoded(reader: Format, text: object, place: str, shape: Any = Any) -> Any:
    try:
        return reader.parsed(str(text), shape, place)
    except InputError as error:
        return reader.skip(error)
