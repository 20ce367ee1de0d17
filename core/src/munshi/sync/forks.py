"""Mending a fork: a store whose files were rolled back has reused numbers that a remote holds."""

import secrets
from collections.abc import Mapping, Sequence
from itertools import count

from msgspec.structs import replace

from munshi.engine import Engine
from munshi.maintenance import remove_old_generations, rewrite_log
from munshi.store.log.envelope import Record
from munshi.store.store import Store


def mend(engine: Engine, theirs: Mapping[str, Sequence[Record]], after: int) -> None:
    """Move the events after a fork to a new origin. Ids stay, so nothing that names one breaks."""
    ids = {(r.origin, r.sequence): r.id for stream in theirs.values() for r in stream}
    forked: dict[str, int] = {}
    for record in engine.store.log.scan(after) if ids else ():
        if ids.get((record.origin, record.sequence), record.id) != record.id:
            forked.setdefault(record.origin, record.sequence)
    if not forked:
        return
    origin, moved = secrets.token_hex(6), count(1)

    def renumbered(record: Record) -> Record:
        if record.sequence < forked.get(record.origin, record.sequence + 1):
            return record
        return replace(record, origin=origin, sequence=next(moved))

    old = engine.store.pinned()
    header = old.log.header()

    def catch_up(new: Store) -> bool:
        new.log.fill(map(renumbered, old.log.scan(header.head)))
        return True

    records, folder = map(renumbered, old.log.scan(until=header.head)), old.generation.folder
    rewrite_log(engine, header.secret, records, under_lock=catch_up, vectors_from=folder)
    remove_old_generations(engine.home)
