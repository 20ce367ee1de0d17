"""Adopting another log's events, less what either store has purged.

A personal sync and an import of an `events` export both come through here.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.engine import Engine
from munshi.purge import erase
from munshi.purge.selection import Selection
from munshi.purge.tombstones import Purged, Tombstone, Tombstones, read_tombstones
from munshi.purge.tracing import Trace
from munshi.store.log.envelope import Record, new_id, tag_of
from munshi.store.projections.view import Progress, quietly

_PER_COMMIT = 500


class Erasures(NamedTuple):
    """How many events lost their words when two logs met."""

    here: int
    """The events of this store that the other's purges changed."""
    kept_out: int
    """The incoming events that the purges of either store changed."""


def adopt_events(
    engine: Engine, records: Callable[[], Iterable[Record]], progress: Progress = quietly
) -> Erasures:
    """Append the events that `records` gives. It is called several times, so a file can stream.

    The caller holds the maintenance lock, and then reconciles beliefs and finishes any purge.
    Events are appended last, so that a second attempt after a crash skips no purge.
    """
    store, theirs = engine.store, list[Tombstone]()

    def numbered() -> Iterator[Record]:
        return (replace(record, position=n) for n, record in enumerate(records()))

    erase.record_clock_jumps(engine)
    held = dict(store.log.header().sequences)
    for record in records():
        held[record.origin] = record.sequence
        event = store.codec.decode(record) if record.type == tag_of(Purged) else None
        if isinstance(event, Purged):
            theirs.append(Tombstone(record.subject or "", record.at, event))
    erased = erase.apply_purges(engine, theirs, progress) if theirs else 0

    tombstones, taken = [*read_tombstones(store), *theirs], list[Record]()
    known = Tombstones(tombstones, engine.clock)
    barred = Trace(Selection(tombstones=known), store.codec)
    if tombstones:
        barred.follow(numbered())
        taken = [r for r in numbered() if barred.bodies.get(r.position, r.body) != r.body]
    listed = erase.tombstones_for(erase.digest_key(store), taken, barred, known)
    if more := [Tombstone(new_id(), engine.clock(), replace(p, held=held)) for p in listed]:
        # What came may be about something here, such as an edit that holds purged words.
        erased += erase.apply_purges(engine, [*theirs, *more], progress)
        with store.writing() as writer:
            for tombstone in more:
                writer.append(tombstone.purged, GLOBAL, subject=tombstone.id)

    remaining = map(barred.applied, numbered())
    while batch := list(islice(remaining, _PER_COMMIT)):
        with store.writing() as writer:
            for record in batch:
                writer.adopt(record)
        store.catch_up()  # So that the next hook does not have to.
    return Erasures(erased, len(taken))
