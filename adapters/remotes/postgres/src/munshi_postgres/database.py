"""A remote's streams as rows in PostgreSQL.

A reader goes by each stream's head, which moves in the transaction that adds its lines. There is no
counter across streams, so one that commits late is never passed over.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from munshi import BusyError, Channel, Line, RemoteError

_SCHEMA_LOCK = 0x6D756E736869  # The advisory lock that is held while the tables are created.
_PER_READ = 2000


@contextmanager
def connected(address: str) -> Iterator[Channel]:
    """Open the database as a channel, and turn psycopg's errors into Munshi's."""
    try:
        with psycopg.connect(
            address, autocommit=True, connect_timeout=20, client_encoding="utf8"
        ) as connection:
            yield Database(connection)
    except (psycopg.errors.DeadlockDetected, psycopg.errors.UniqueViolation):
        raise BusyError("others keep writing to the remote first.", hint="Sync again.") from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise RemoteError(
            f"{address} refuses this role: {error}",
            hint="Ask its owner for SELECT, INSERT and UPDATE on the munshi_ tables.",
        ) from None
    except psycopg.Error as error:
        raise RemoteError(
            f"cannot use {address}: {' '.join(str(error).split())}",
            hint="Check that `psql` connects with the same address.",
        ) from None


class Database(Channel):
    """A connection to the remote's tables, open for one exchange."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        self._heads: dict[str, int] = {}
        self._notes: dict[str, str] = {}
        if self._has_tables():
            self._heads = dict(self._rows("SELECT stream, head FROM munshi_streams"))
            self._notes = dict(self._rows("SELECT name, note FROM munshi_notes"))

    def heads(self) -> dict[str, int]:
        return dict(self._heads)

    def read(self, stream: str, after: int) -> Iterator[Line]:
        query = """
            SELECT stream, number, line FROM munshi_lines
            WHERE stream = %s AND number > %s ORDER BY number LIMIT %s"""
        while stream in self._heads and (rows := self._rows(query, stream, after, _PER_READ)):
            yield from map(Line._make, rows)
            after = rows[-1][1]

    def notes(self) -> dict[str, str]:
        return dict(self._notes)

    def commit(
        self, added: Sequence[Line], erased: Sequence[Line], notes: Mapping[str, str]
    ) -> int:
        with self._connection.transaction(), self._connection.cursor() as cursor:
            if not self._has_tables():
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_LOCK])
                if not self._has_tables():
                    cursor.execute(Path(__file__).with_name("schema.sql").read_bytes())
            for stream, head in sorted({line.stream: line.number for line in added}.items()):
                self._move_head(cursor, stream, head)
            cursor.executemany("INSERT INTO munshi_lines VALUES (%s, %s, %s)", added)
            for name, note in sorted(notes.items()):
                if name in self._notes:
                    cursor.execute(
                        "UPDATE munshi_notes SET note = %s WHERE name = %s", [note, name]
                    )
                else:
                    cursor.execute("INSERT INTO munshi_notes VALUES (%s, %s)", [name, note])
            change = "UPDATE munshi_lines SET line = %s WHERE stream = %s AND number = %s"
            cursor.executemany(change, [(line.text, line.stream, line.number) for line in erased])
            return len(erased) - cursor.rowcount if erased else 0

    def _move_head(self, cursor: psycopg.Cursor[Any], stream: str, head: int) -> None:
        """Advance a stream's head, unless someone else has moved it since it was read."""
        if (known := self._heads.get(stream)) is None:
            cursor.execute("INSERT INTO munshi_streams VALUES (%s, %s)", [stream, head])
            return
        change = "UPDATE munshi_streams SET head = %s WHERE stream = %s AND head = %s"
        if not cursor.execute(change, [head, stream, known]).rowcount:
            if self._rows(
                "SELECT 1 FROM munshi_streams WHERE stream = %s AND head = %s", stream, known
            ):
                raise psycopg.errors.InsufficientPrivilege(f"another role wrote stream {stream}")
            raise BusyError("a copy of this store keeps writing first.", hint="Sync again.")

    def _has_tables(self) -> bool:
        """Say whether the tables exist, by a query: a cached name would miss brand-new ones."""
        query = """
            SELECT 1 FROM pg_tables
            WHERE tablename = %s AND schemaname = ANY(current_schemas(false))"""
        return bool(self._rows(query, "munshi_notes"))

    def _rows(self, query: Any, *values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()
