"""Writing, reading and rotating backups. Each is the log's header and events, in frames."""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from munshi.base.errors import InputError
from munshi.base.files import make_folder, replacing
from munshi.base.home import Home
from munshi.settings import BackupSettings
from munshi.store.log.envelope import Record, is_record, seal, unpack
from munshi.store.log.frames import frames_in
from munshi.store.log.header import Header, header_of
from munshi.store.log.log import Log

SUFFIX = ".munshi-backup"


class Backup(msgspec.Struct, frozen=True):
    """A copy of the log, in one file."""

    path: str
    events: int


def write(log: Log, path: Path) -> Backup:
    """Back up a log. Checksums are checked on the way, so damage never displaces a sound backup."""
    header = log.header()
    return write_events(header, log.scan(until=header.head), path)


def write_events(header: Header, records: Iterable[Record], path: Path) -> Backup:
    with replacing(path) as file:
        file.write(header.sealed())
        file.writelines(map(seal, records))
    return Backup(str(path), header.head)


def read(path: Path) -> tuple[Header, Iterator[Record]]:
    """Return a backup's header and its events, which raise `InputError` on reaching damage."""
    frames = frames_in(path)
    if (first := next(frames, None)) is None:
        raise InputError(
            f"{path} is not a backup." if path.exists() else f"{path} does not exist.",
            hint="Name a file that `munshi backup` wrote. `munshi import` reads an export.",
        )

    def records(count: int) -> Iterator[Record]:
        for position in range(1, count + 1):
            content = next(frames, None)
            record = unpack(content) if content and is_record(content) else None
            if record is None or record.position != position:
                raise _damaged(path, f"event {position}")
            yield record

    if is_record(first):
        raise _damaged(path, "its header")
    header = header_of(first)
    return header, records(header.head)


def kept(home: Home) -> list[Path]:
    """List the backups in rotation, oldest first. They are numbered, as a clock may go back."""
    return sorted(home.backups.glob(f"{'[0-9]' * 6}-*{SUFFIX}"))


def add(home: Home, log: Log, now: datetime) -> Backup:
    """Write the next numbered backup, and delete none."""
    number = max((int(path.name[:6]) for path in kept(home)), default=0) + 1
    return write(log, make_folder(home.backups) / f"{number:06}-{now:%Y-%m-%d}{SUFFIX}")


def rotate(home: Home, log: Log, now: datetime, keep: int) -> Backup:
    """Write a backup, and delete all but the latest `keep`, and any unfinished file."""
    made = add(home, log, now)
    for path in [*kept(home)[: -max(1, keep)], *home.backups.glob(".*")]:
        path.unlink()
    return made


def is_due(home: Home, log: Log, settings: BackupSettings) -> bool:
    """Say whether the latest backup, or else the first event, is old, and the log has news."""
    if not (settings.keep and log.head()):
        return False
    if not (earlier := kept(home)):
        return abs(time.time() - int(log.get(1).id[:12], 16) / 1000) > 3600 * settings.hours
    aged = abs(time.time() - earlier[-1].stat().st_mtime) > 3600 * settings.hours
    first = next(frames_in(earlier[-1]), None) if aged else None
    return aged and (not first or is_record(first) or header_of(first).head != log.head())


def _damaged(path: Path, what: str) -> InputError:
    return InputError(
        f"the backup {path} is damaged: {what} cannot be read.",
        hint="Restore another, or add --salvage to keep what can be read. Nothing was changed.",
    )
