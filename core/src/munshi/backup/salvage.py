"""Reading what can be read of a damaged log or backup, byte by byte."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from munshi.base.vocabulary import GLOBAL
from munshi.store.log.envelope import Record, is_record, new_id, next_stamp, unpack
from munshi.store.log.frames import frames_in
from munshi.store.log.header import Header, header_of

LOST = "event.lost.v1"
"""The type of an empty event that holds the place of one that could not be read."""


class Salvage:
    """The events that can still be read in a file, by position."""

    def __init__(self, path: Path, head: int = 0) -> None:
        self.records: dict[int, Record] = {}
        self.head = head
        self.header: Header | None = None
        """The latest header that the file holds."""
        for content in frames_in(path):
            if not is_record(content):
                header = header_of(content)
                self.head = max(self.head, header.head)
                self.header = max(header, self.header or header, key=lambda h: (h.head, h.stamp))
                continue
            # A writer that was killed can leave an event that a later one took the place of.
            record = unpack(content)
            if record.id >= self.records.get(record.position, record).id:
                self.records[record.position] = record

    def mend(self, backups: Sequence[Path]) -> None:
        """Fill gaps from each backup that tells the same history."""
        for path in backups:
            other = Salvage(path)
            shared = self.records.keys() & other.records.keys()
            if all(self.records[at].id == other.records[at].id for at in shared):
                self.records = other.records | self.records
                self.head, self.header = max(self.head, other.head), self.header or other.header

    @property
    def secret(self) -> bytes | None:
        return self.header.secret if self.header else None

    @property
    def lost(self) -> list[int]:
        """The positions of the events that could not be read."""
        return [at for at in range(1, self._last + 1) if at not in self.records]

    def events(self, now: datetime) -> Iterator[Record]:
        """Yield the events in order, with a `LOST` one in each gap."""
        origin, stamp, count = secrets.token_hex(6), 0, 0
        for position in range(1, self._last + 1):
            if record := self.records.get(position):
                yield record
                continue
            stamp, count = next_stamp(stamp, now), count + 1
            name = f"{stamp:016x}-{origin}"
            yield Record(
                position, name, origin, count, now, GLOBAL, LOST, None, (), new_id(), None, None
            )

    @property
    def _last(self) -> int:
        return max([self.head, *self.records])
