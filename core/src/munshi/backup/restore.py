"""Putting another log in the place of this one, less whatever this one has purged."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from munshi.backup import backups, switch_notes
from munshi.backup.salvage import Salvage
from munshi.base.errors import NotFoundError
from munshi.base.files import locked, make_folder
from munshi.base.home import Home
from munshi.base.vocabulary import GLOBAL
from munshi.engine import Engine
from munshi.maintenance import WRITE_TIMEOUT, remove_old_generations, rewrite_log
from munshi.purge.selection import Selection
from munshi.purge.tombstones import Purged, Tombstone, Tombstones
from munshi.purge.tracing import Trace
from munshi.store.log import generations
from munshi.store.log.envelope import Record, is_record, new_id, tag_of, unpack
from munshi.store.log.frames import frames_in
from munshi.store.log.header import prefix_of
from munshi.store.log.log import RESCUED, noted_head
from munshi.store.projections.view import Progress
from munshi.store.store import Store


class Restored(msgspec.Struct, frozen=True, kw_only=True):
    """What `restore` brought back."""

    events: int
    purged: int
    """How many events a purge has erased or changed since the backup was made."""
    lost: list[int] = []
    """The positions of the events that could not be read."""
    replaced: str | None
    """Where the log that was in use is kept."""


def restore(engine: Engine, path: Path, progress: Progress) -> Restored:
    """Replace the log with a backup. The caller holds the maintenance lock."""
    header, _ = backups.read(path)
    return _replace_log(engine, header.secret, lambda: backups.read(path)[1], progress)


def salvage(engine: Engine, path: Path | None, progress: Progress) -> Restored:
    """Replace the log with what can be read of a backup, or else of the log and its backups.

    The caller holds the maintenance lock.
    """
    home, now = engine.home, engine.clock()
    with locked(home.write_lock, WRITE_TIMEOUT):  # The log may be sound enough to be written to.
        log = (generations.likeliest(home) or home.generations / "1") / "log"
        found = Salvage(path) if path else Salvage(log / "data.mdb", noted_head(log))
        found.mend([] if path else sorted(log.glob(f"{RESCUED}*")))
        found.mend([] if path or home.purging.exists() else backups.kept(home)[::-1])
        if not found.records:
            raise NotFoundError(
                f"no event can be read in {path or f'{log} or {home.backups}'}.",
                hint=f"Restore a backup from elsewhere, or move {home.path} away to start afresh.",
            )
        done = _replace_log(
            engine, found.secret, lambda: found.events(now), progress, write_locked=True
        )
    return msgspec.structs.replace(done, lost=found.lost)


def _replace_log(
    engine: Engine,
    secret: bytes | None,
    records: Callable[[], Iterable[Record]],
    progress: Progress,
    *,
    write_locked: bool = False,
) -> Restored:
    """Make `records` the log, with the present purges applied, and set the old log aside.

    LMDB never opens the old log, which may be damaged enough to crash it.
    """
    home, before = engine.home, generations.likeliest(engine.home)
    known = {record.subject for record in records() if record.type == tag_of(Purged)}
    missing = [tombstone for tombstone in _tombstones(home, before) if tombstone.id not in known]
    found = Trace(Selection(tombstones=Tombstones(missing)), engine.store.codec)
    found.follow(records() if missing else ())
    in_use = before / "log" / "data.mdb" if before else None
    about_projects, replaced = list[Record](), None

    def restored() -> Iterator[Record]:
        for record in map(found.applied, records()):
            if record.type.startswith("project."):
                about_projects.append(record)
            yield record

    def add_missing(new: Store) -> bool:
        """Keep the present purges and switches, even a switch that is made during the restore."""
        nonlocal replaced
        with new.log.writing(0) as writer:
            for tombstone in missing:
                writer.append(tombstone.purged, GLOBAL, at=tombstone.at, subject=tombstone.id)
            for scope, event in switch_notes.missing_from(home, in_use, about_projects):
                writer.append(event, scope)
        replaced = _set_aside(engine, before / "log") if before else None
        return True

    new = rewrite_log(
        engine,
        secret,
        restored(),
        under_lock=add_missing,
        vectors_from=None if home.crashed.exists() else before,
        progress=progress,
        write_locked=write_locked,
    )
    assert new, "a restore is never called off"
    remove_old_generations(home)
    return Restored(events=new.log.head(), purged=len(found.bodies), replaced=replaced)


def _tombstones(home: Home, generation: Path | None) -> Iterable[Tombstone]:
    """Read the tombstones of the log and the backups, which hold any that the log has lost."""
    found, decode = {}, msgspec.msgpack.Decoder(Purged).decode
    for path in [*backups.kept(home), *([generation / "log" / "data.mdb"] if generation else [])]:
        for content in frames_in(path):
            if not is_record(content):
                prefix_of(content)  # It raises if the format is a newer one.
                continue
            record = unpack(content)
            if record.type == tag_of(Purged) and record.subject and record.body:
                found[record.subject] = Tombstone(record.subject, record.at, decode(record.body))
    return found.values()


def _set_aside(engine: Engine, log: Path) -> str | None:
    """Copy the replaced log to the backups folder, and return the path, or None if it is empty.

    It is outside the rotation, so it stays until the user or a purge removes it.
    """
    data = log / "data.mdb"
    found = Salvage(data, noted_head(log))
    if not data.exists() or (found.header and not found.head):
        return None
    path = make_folder(engine.home.backups) / f"replaced-{engine.clock():%Y-%m-%d}-{new_id()[:4]}"
    if found.lost or not found.header or found.header.head != len(found.records):
        return str(shutil.copy(data, path.with_suffix(".damaged")))
    events = found.events(engine.clock())
    return backups.write_events(found.header, events, path.with_suffix(backups.SUFFIX)).path
