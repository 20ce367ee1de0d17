"""Taking purged words out of the store's backups, and of the logs that a restore set aside."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from munshi.base.files import replacing
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.purge.selection import Selection
from munshi.purge.tombstones import Purged, Tombstone, Tombstones
from munshi.purge.tracing import Trace
from munshi.store.log.codec import Codec
from munshi.store.log.envelope import Record, is_record, seal, tag_of, unpack
from munshi.store.log.frames import frame, frames_in

_FRAMING = len(frame(b""))


class BackupFile:
    """A backup, sound or damaged: its readable frames, and the bytes that lie between them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._headers: list[bytes] = []
        self._records: list[Record] = []
        self._sound_bytes = 0
        for content in frames_in(path):
            self._sound_bytes += _FRAMING + len(content)
            if is_record(content):
                self._records.append(unpack(content))
            else:
                self._headers.append(content)
        self._records.sort(key=lambda record: record.position)

    def is_readable(self) -> bool:
        return bool(self._headers or self._records)

    def records(self) -> Iterator[Record]:
        """Yield the events, numbered afresh: a damaged log may hold two at one position."""
        return (msgspec.structs.replace(r, position=n) for n, r in enumerate(self._records))

    def unreadable(self) -> str:
        """Return whatever text is left in the parts that fail their checksums."""
        if not self.path.exists() or self.path.stat().st_size == self._sound_bytes:
            return ""
        data, at, gaps = self.path.read_bytes(), 0, []
        for sealed in map(frame, frames_in(self.path)):
            start = data.index(sealed, at)
            gaps.append(data[at:start])
            at = start + len(sealed)
        return b"".join([*gaps, data[at:]]).replace(b"\0", b"").decode(errors="replace")

    def trace(self, selection: Selection, codec: Codec) -> tuple[Trace, list[Record]]:
        """Return what a purge would do here, and the events that it would change."""
        found = Trace(selection, codec)
        found.follow(self.records())
        return found, [r for r in self.records() if found.applied(r).body != r.body]

    def missing(self, tombstones: list[Tombstone]) -> list[Tombstone]:
        """Return the tombstones that the file lacks, and those that correct for a wrong clock."""
        held = {record.subject for record in self._records if record.type == tag_of(Purged)}
        return [t for t in tombstones if t.id not in held or t.purged.skipped]

    def rewrite(self, found: Trace) -> None:
        """Rewrite the file with only its readable events, as `found` leaves them, or delete it."""
        if not self.is_readable():
            self.path.unlink()
            return
        status, path = self.path.stat(), self.path.resolve()
        with replacing(path) as file:
            file.writelines(map(frame, self._headers))
            for number, record in enumerate(self._records):
                body = found.bodies.get(number, record.body)
                file.write(seal(msgspec.structs.replace(record, body=body)))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # The next is due by this.


def backup_files(home: Home) -> Iterator[BackupFile]:
    return (BackupFile(path) for path in sorted(home.backups.rglob("[!.]*")) if path.is_file())


def clean(engine: Engine, tombstones: list[Tombstone], *, anything_taken: bool) -> None:
    """Apply to each backup the purges that came after it. One that they miss is not touched.

    Nobody can tell what an unreadable part holds, so it goes if the purge took anything at all.
    """
    for unfinished in engine.home.backups.glob(".*"):
        unfinished.unlink()
    for file in backup_files(engine.home):
        selection = Selection(tombstones=Tombstones(file.missing(tombstones), engine.clock))
        found, changed = file.trace(selection, engine.store.codec)
        if changed or loses_unreadable(file, selection, anything_taken=anything_taken):
            file.rewrite(found)


def loses_unreadable(file: BackupFile, selection: Selection, *, anything_taken: bool) -> bool:
    """Say whether a file has unreadable parts that a purge must drop."""
    rest = file.unreadable()
    return bool(rest) and (anything_taken or selection.mentions([rest], None, None))
