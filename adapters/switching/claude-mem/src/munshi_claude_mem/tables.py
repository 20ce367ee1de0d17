"""Reading claude-mem's tables as they stood at one moment, while its worker may be writing."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from munshi import InputError

Row = dict[str, Any]

_RENAMED = {"claude_session_id": "content_session_id", "sdk_session_id": "memory_session_id"}


class Tables:
    """The tables of an open database, whichever migrations it has had."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}

    def rows(self, table: str, columns: str = "*") -> Iterator[Row]:
        """Yield a table's rows, with today's names for the columns. An absent table has none."""
        if table in self.names:
            cursor = self._database.execute(f"SELECT {columns} FROM {table}")
            names = [_RENAMED.get(name, name) for name, *_ in cursor.description]
            yield from (dict(zip(names, row, strict=True)) for row in cursor)


def names_in(file: Path) -> set[str]:
    """List a database's tables, with no lock and no look at its WAL: it may be any program's."""
    try:
        with closing(_connect(file, immutable=True)) as database:
            return Tables(database).names
    except sqlite3.Error:
        return set()  # With --format, `opened` says what is wrong with it.


def _connect(file: Path, *, immutable: bool) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro&immutable={immutable:d}", uri=True)


@contextmanager
def opened(file: Path) -> Iterator[Tables]:
    """Open a database for one read transaction, which holds up no writer.

    A database in use has a WAL, and SQLite's own locks keep the reading whole. One at rest is
    opened as immutable, or SQLite would leave a new WAL beside it.
    """
    at_rest, before = not file.with_name(f"{file.name}-wal").exists(), file.stat().st_mtime_ns
    try:
        with closing(_connect(file, immutable=at_rest)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("BEGIN")
            yield Tables(database)
    except sqlite3.Error as error:
        raise InputError(
            f"{file} is not a sound claude-mem database: {error}",
            hint="Check the path. If it is damaged, import a backup of it.",
        ) from None
    if at_rest and file.stat().st_mtime_ns != before:
        raise InputError(f"{file} changed while it was being read.", hint="Run this again.")
