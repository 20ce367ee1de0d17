"""Reading the log and appending to it."""

import hmac
import os
import secrets
import shutil
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import lmdb
import msgspec

from munshi.base.errors import DamagedError, InputError, OutOfMemoryError, ReplacedError, StoreError
from munshi.base.files import locked, private, replacing
from munshi.store.log import environments
from munshi.store.log.envelope import Entry, Event, Record, new_id, next_stamp, seal, tag_of, unseal
from munshi.store.log.frames import frame, unframe
from munshi.store.log.header import Header, NewerError, header_of, prefix_of
from munshi.store.log.machine import machine_id
from munshi.store.log.opening import DAMAGE

MAX_EVENT_BYTES = 8 << 20

RESCUED = "rescued-"
"""The prefix of the name of a copy that `Log.rescue` made."""

Clock = Callable[[], datetime]
"""A function that returns the time, with its zone."""

_HEADER, _KEY, _EVENT = b"header", b"key:", b"\xff"  # Events sort last, so that they append.
_COPIED_PER_COMMIT = 5000


def system_clock() -> datetime:
    return datetime.now(UTC)


def create_log(folder: Path, secret: bytes | None = None) -> None:
    """Make an empty log. One that is already there is left as it is."""
    with environments.open_environment(folder, durable=True).writing() as transaction:
        header = Header(secret=secret) if secret else Header()
        transaction.put(_HEADER, header.sealed(), overwrite=False)


def noted_head(folder: Path) -> int:
    """Return the head that is recorded beside the database. It shows if the log lost its end."""
    try:
        return int.from_bytes(unframe((folder / "head").read_bytes()) or b"")
    except FileNotFoundError:
        return 0


class Log:
    """The append-only sequence of events, in one LMDB database."""

    def __init__(self, folder: Path, lock: Path, clock: Clock = system_clock) -> None:
        self.clock, self.folder = clock, folder
        self._lock = lock
        with self._explained():
            self._environment = environments.open_environment(folder, durable=True)
            environments.announce_latest_if_idle(self._environment, lock)
        self._data = os.open(folder / "data.mdb", os.O_RDONLY)  # For `rescue`.
        close = weakref.finalize(self, os.close, self._data)
        name = os.fsencode(folder).decode(errors="replace")  # The same in every locale.
        self._file = f"{name}:{os.fstat(self._data).st_ino}"
        if sys.platform == "win32":
            close()  # It needs no rescue, and the open file would keep a purge from deleting it.
        if environments.is_short(self._environment, folder):
            with locked(lock, 10):
                # A sound file may be short too, by pages that are free.
                still_short = environments.is_short(self._environment, folder)
                if still_short and environments.flaw_in(folder):
                    raise DamagedError(f"the log in {folder} is cut short.")
        header = self._checked_header()
        self._secret = header.secret
        self._stamp, self._replaced = self._environment.stamp, False
        self._last = (header.head, self._checksum(header.head))

    def replaced(self, *, thorough: bool = False) -> bool:
        """Say whether the folder now holds another file, or one without the last event seen."""
        if self._replaced or self._environment.replaced(thorough=thorough):
            return True
        if (stamp := self._environment.stamp) != self._stamp or thorough:
            position, checksum = self._last
            try:
                self._replaced = self._checksum(position) != checksum
                self._stamp, self._last = stamp, (head := self.head(), self._checksum(head))
            except NewerError:
                self._stamp = stamp  # Whoever reads the header is told.
            except (DamagedError, ReplacedError):
                self._replaced = True  # Opening it again says what is wrong.
        return self._replaced

    def rescue(self) -> None:
        """Copy the still open data file to where a salvage looks, if it was replaced or removed."""
        if sys.platform == "win32":
            return  # An open file can be neither replaced nor removed there.
        held = os.fstat(self._data)
        copy = self.folder / f"{RESCUED}{held.st_ino}"
        with suppress(FileNotFoundError):
            if copy.exists() or os.path.samestat(held, (self.folder / "data.mdb").stat()):
                return
        with suppress(FileNotFoundError), replacing(copy) as new:  # Or the folder has gone too.
            os.lseek(self._data, 0, os.SEEK_SET)
            with os.fdopen(self._data, "rb", closefd=False) as old:
                shutil.copyfileobj(old, new)

    def head(self) -> int:
        """Return the position of the last event. The first is at 1."""
        return prefix_of(self._header()).head

    def header(self) -> Header:
        return header_of(self._header())

    def read(self, after: int = 0, limit: int = 1000) -> list[Record]:
        positions = range(after + 1, min(self.head(), after + limit) + 1)
        with self._explained(), environments.reading(self._environment) as transaction:
            cursor = transaction.cursor()
            found = cursor.set_range(_EVENT + positions.start.to_bytes(8))
            records = list(map(unseal, positions, cursor.iternext(keys=False) if found else ()))
        if len(records) < len(positions):
            raise DamagedError(f"event {positions[len(records)]} is missing from the log.")
        return records

    def scan(self, after: int = 0, until: int | None = None) -> Iterator[Record]:
        """Yield the events past `after`, in short transactions: a long one makes the file grow."""
        if (self.folder / "data.mdb").exists():  # A generation that has gone can still be read.
            self._require_in_place()
        while records := self.read(after, 1000 if until is None else min(1000, until - after)):
            yield from records
            after = records[-1].position

    def get(self, position: int) -> Record:
        return unseal(position, self._value(_EVENT + position.to_bytes(8)) or b"")

    def digest(self, *parts: str) -> bytes:
        """Make a key from some parts. It reveals nothing of them to anyone without the log."""
        return hmac.digest(self._secret, msgspec.msgpack.encode(parts), "sha256")[:16]

    def find(self, key: bytes) -> Record | None:
        """Return the event that was appended with this key, if any."""
        if (position := self._value(_KEY + key)) is None:
            return None
        if len(position) != 8:
            raise DamagedError("a key in the log leads to no event.")
        if (record := self.get(int.from_bytes(position))).key != key:
            raise DamagedError(f"a key in the log leads to event {record.position} by mistake.")
        return record

    @contextmanager
    def writing(self, timeout: float, batch: str | None = None) -> Iterator["Writer"]:
        """Hold the write lock, and commit what the block appended, all of it or none.

        LMDB's own lock has no deadline, so it is only ever taken under ours.
        """
        with locked(self._lock, timeout):
            self._require_in_place()
            with self._explained():
                environments.announce_latest(self._environment)
            header = self._checked_header()
            place = self.digest(machine_id(), self._file)
            if header.place != place:
                header.place, header.origin = place, secrets.token_hex(6)
            writer = Writer(self, header, batch or new_id())
            yield writer
            if writer.entries:
                self._commit(header, [entry.record for entry in writer.entries])

    def fill(self, records: Iterable[Record]) -> None:
        """Copy events, envelopes and all, into a log that nobody else writes to yet."""
        remaining = iter(records)
        while chunk := list(islice(remaining, _COPIED_PER_COMMIT)):
            writer = Writer(self, header := self.header(), "")
            self._commit(header, [writer.place(record) for record in chunk])

    def _commit(self, header: Header, records: Sequence[Record]) -> None:
        try:
            with self._explained():
                commit, written = self._write(header, records)
                if not self._environment.replaced(thorough=True):
                    environments.verify_commit(self._environment, self.folder, commit, written)
                self._require_in_place()  # Or nobody will read what was just written.
        except lmdb.Error as error:
            raise StoreError(
                f"cannot write the log: {error}",
                hint="Check that the disk has room. If it has, run `munshi verify`.",
            ) from error
        # The events are safe by now, and a `head` file that lags behind them does no harm.
        with (
            suppress(OSError),
            os.fdopen(private(self.folder / "head", os.O_RDWR | os.O_CREAT), "r+b") as file,
        ):
            file.write(frame(header.head.to_bytes(8)))

    def _write(self, header: Header, records: Sequence[Record]) -> tuple[int, dict[bytes, bytes]]:
        while True:
            with suppress(environments.Outgrown), self._environment.writing() as transaction:
                return transaction.id(), _put(transaction, header, records)

    def _require_in_place(self) -> None:
        if self.replaced(thorough=True):
            raise ReplacedError(f"the log in {self.folder} was replaced while it was in use.")

    def _checked_header(self) -> Header:
        noted, header = noted_head(self.folder), self.header()
        if header.head < noted:
            raise DamagedError(f"the log ends at event {header.head}, but once held {noted}.")
        return header

    def _checksum(self, position: int) -> bytes:
        """Return the start of an event's frame, which holds its length and checksum."""
        return (self._value(_EVENT + position.to_bytes(8)) or b"")[:12]

    def _header(self) -> bytes:
        if (content := unframe(self._value(_HEADER) or b"")) is None:
            raise DamagedError(f"the log in {self.folder} has lost its header.")
        return content

    def _value(self, key: bytes) -> bytes | None:
        try:
            with environments.reading(self._environment) as transaction:
                return transaction.get(key)
        except DAMAGE as error:
            raise self._damaged(error) from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            raise self._damaged(error) from error
        except lmdb.MemoryError as error:
            raise OutOfMemoryError(f"use {self.folder}") from error

    def _damaged(self, error: Exception) -> DamagedError:
        return DamagedError(f"the log in {self.folder} is damaged: {error}")


def _put(
    transaction: "lmdb.Transaction[bytes]", header: Header, records: Sequence[Record]
) -> dict[bytes, bytes]:
    written = {_HEADER: header.sealed()}
    for record in records:
        position = record.position.to_bytes(8)
        sealed = written[_EVENT + position] = seal(record)
        if not transaction.put(_EVENT + position, sealed, append=True):
            raise DamagedError(f"the log holds something past event {record.position}.")
        if record.key and transaction.put(_KEY + record.key, position, overwrite=False):
            written[_KEY + record.key] = position
    transaction.put(_HEADER, written[_HEADER])
    return written


class Writer:
    """The events of one commit, collected while the write lock is held."""

    def __init__(self, log: Log, header: Header, batch: str) -> None:
        self.now = log.clock()
        self.batch = batch
        self.origin = header.origin
        self.entries: list[Entry] = []
        self._log = log
        self._header = header
        self._keyed: dict[bytes, Record] = {}

    def find(self, key: bytes) -> Record | None:
        return self._keyed.get(key) or self._log.find(key)

    def append(
        self,
        event: Event,
        scope: str,
        *,
        at: datetime | None = None,
        subject: str | None = None,
        sources: tuple[str, ...] = (),
        key: bytes | None = None,
    ) -> Entry:
        """Add an event. If its key was used before, add nothing and return the earlier record."""
        if key and (earlier := self.find(key)):
            return Entry(earlier, event)
        header, body = self._header, msgspec.msgpack.encode(event)
        if len(body) > MAX_EVENT_BYTES:
            raise InputError(
                f"an event has {len(body):,} bytes, and the log takes {MAX_EVENT_BYTES:,}.",
                hint="Split it into several. Nothing was written.",
            )
        record = Record(
            position=0,
            id=f"{next_stamp(header.stamp, self.now):016x}-{header.origin}",
            origin=header.origin,
            sequence=header.sequences.get(header.origin, 0) + 1,
            at=min(at or self.now, self.now),
            scope=scope,
            type=tag_of(type(event)),
            subject=subject,
            sources=sources,
            batch=self.batch,
            key=key,
            body=body,
        )
        self.entries.append(Entry(self.place(record), event))
        return self.entries[-1]

    def adopt(self, record: Record) -> bool:
        """Add an event from another copy of the store, and say whether it was new here."""
        new = record.sequence > self._header.sequences.get(record.origin, 0)
        if new:
            self.entries.append(Entry(self.place(record), Event()))
        return new

    def place(self, record: Record) -> Record:
        """Give an event the next position."""
        header = self._header
        header.head += 1
        header.stamp = max(header.stamp, int(record.id[:16], 16))
        header.sequences[record.origin] = record.sequence
        if record.position != header.head:
            record = msgspec.structs.replace(record, position=header.head)
        if record.key:
            self._keyed.setdefault(record.key, record)
        return record
