"""Finding the sessions that a fork's history came from.

`--fork-session` copies each row under the new session's id, with its uuid and time unchanged, and
names no parent. `/branch` does name it, in `forkedFrom`.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec


class ForkedFrom(msgspec.Struct, rename="camel"):
    """The session that a row was copied from."""

    session_id: str = ""


class Shared(NamedTuple):
    """How one session's row stands to the same row in other sessions."""

    holders: tuple[str, ...] = ()
    """The other sessions that hold it."""
    sources: tuple[str, ...] = ()
    """Those of them that may have said it first."""
    original: str | None = None
    """The session that said it first, if the transcripts show that."""


class _Row(msgspec.Struct, rename="camel"):
    type: str
    session_id: str
    timestamp: str
    uuid: str = ""
    forked_from: ForkedFrom | None = None


def shared_in(folder: Path) -> dict[tuple[str, str], Shared]:
    """Return the rows that several sessions hold, by session and uuid."""
    began: dict[str, str] = {}
    held, holders = defaultdict[str, set[str]](set), defaultdict[str, list[_Row]](list)
    for row in _rows(folder):
        began.setdefault(row.session_id, row.timestamp)
        if row.type in ("user", "assistant"):
            held[row.session_id].add(row.uuid)
        if row.type in ("user", "assistant", "attachment"):
            holders[row.uuid].append(row)

    def may_be_source(other: _Row, row: _Row) -> bool:
        if other.session_id == row.session_id or began[other.session_id] > other.timestamp:
            return False
        # A fork is written at its first prompt, so a session with no row of its own is no fork.
        is_original = not row.forked_from and held[row.session_id] < held[other.session_id]
        return not (other.forked_from or is_original)

    shared = {}
    for uuid, rows in holders.items():
        sources = {
            row.session_id: tuple(other.session_id for other in rows if may_be_source(other, row))
            for row in rows
        }
        first = [session for session, earlier in sources.items() if not earlier]
        for session in sources if len(sources) > 1 else ():
            others = tuple(other for other in sources if other != session)
            original = first[0] if len(first) == 1 else None
            shared[session, uuid] = Shared(others, sources[session], original)
    return shared


def _rows(folder: Path) -> Iterator[_Row]:
    for file in filter(Path.is_file, sorted(folder.glob("*.jsonl"))):
        with file.open("rb") as lines:
            for line in lines:
                try:
                    yield msgspec.json.decode(line, type=_Row)
                except (ValueError, RecursionError):
                    continue  # It is no message, or the import of its own file reports it.
