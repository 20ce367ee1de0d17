"""Finding the sessions that a fork's history came from.

`--fork-session` copies each row under the new session's id, with its uuid and time unchanged, and
names no parent. `/branch` does name it, in `forkedFrom`.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec


class ForkedFrom(msgspec.Struct, rename="camel"):
    """The session that a row was copied from."""

    session_id: str = ""


class _Row(msgspec.Struct, rename="camel"):
    type: str
    session_id: str
    timestamp: str
    uuid: str = ""
    forked_from: ForkedFrom | None = None


def sources_in(folder: Path) -> dict[tuple[str, str], tuple[str, ...]]:
    """Return the other sessions that may have said a row first, by the row's session and uuid."""
    began: dict[str, str] = {}
    held, holders = defaultdict[str, set[str]](set), defaultdict[str, list[_Row]](list)
    for row in _rows(folder):
        began.setdefault(row.session_id, row.timestamp)
        if row.type in ("user", "assistant"):
            held[row.session_id].add(row.uuid)
            holders[row.uuid].append(row)

    def may_be_source(other: _Row, row: _Row) -> bool:
        if other.session_id == row.session_id or began[other.session_id] > other.timestamp:
            return False
        # A fork is written at its first prompt, so a session with no row of its own is no fork.
        is_original = not row.forked_from and held[row.session_id] < held[other.session_id]
        return not (other.forked_from or is_original)

    return {
        (row.session_id, row.uuid): sources
        for rows in holders.values()
        for row in rows
        if (sources := tuple(other.session_id for other in rows if may_be_source(other, row)))
    }


def _rows(folder: Path) -> Iterator[_Row]:
    for file in filter(Path.is_file, sorted(folder.glob("*.jsonl"))):
        with file.open("rb") as lines:
            for line in lines:
                try:
                    yield msgspec.json.decode(line, type=_Row)
                except (ValueError, RecursionError):
                    continue  # It is no message, or the import of its own file reports it.
