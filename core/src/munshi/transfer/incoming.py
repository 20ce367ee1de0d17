"""Taking in another log's events, less what either store has purged.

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
from munshi.purge.tombstones import Purged, Tombstone, Tombstones
from munshi.purge.tracing import Trace
from munshi.store.log.envelope import Record, new_id, tag_of
from munshi.store.projections.view import Progress, quietly

_PER_COMMIT = 500


class Erasures(NamedTuple):
    """How many events lost their words when two logs met."""

    here: int
    """Events of this store, to the other's purges."""
    kept_out: int
    """Events of the other store, to the purges of either."""


def take_in(
    engine: Engine, records: Callable[[], Iterable[Record]], progress: Progress = quietly
) -> Erasures:
    """Append the events that `records` gives. It is called several times, so a file can stream.

    The caller holds the maintenance lock, and then reconciles beliefs and finishes any purge.
    Each step comes before whatever would make a second attempt skip it.
    """
    store, theirs = engine.store, list[Tombstone]()

    def numbered() -> Iterator[Record]:
        return (replace(record, position=n) for n, record in enumerate(records()))

    erase.note_wrong_clock(engine)
    held = dict(store.log.header().sequences)
    for record in records():
        held[record.origin] = record.sequence
        if record.type == tag_of(Purged) and isinstance(
            event := store.codec.decode(record), Purged
        ):
            theirs.append(Tombstone(record.subject or "", record.at, event))
    erased = erase.carry_out(engine, theirs, progress) if theirs else 0

    tombstones, taken = [*erase.tombstones_of(engine), *theirs], list[Record]()
    known = Tombstones(tombstones, engine.clock)
    barred = Trace(Selection(tombstones=known), store.codec)
    if tombstones:
        barred.follow(numbered())
        taken = [x for x in numbered() if barred.bodies.get(x.position, x.body) != x.body]
    listed = erase.listing(erase.key_of(store), taken, barred, known)
    if more := [Tombstone(new_id(), engine.clock(), replace(x, held=held)) for x in listed]:
        # What came may be about something here, such as an edit that holds purged words.
        erased += erase.carry_out(engine, [*theirs, *more], progress)
        with store.writing() as writer:
            for tombstone in more:
                writer.append(tombstone.purged, GLOBAL, subject=tombstone.id)

    remaining = map(barred.applied, numbered())
    while some := list(islice(remaining, _PER_COMMIT)):
        with store.writing() as writer:
            for record in some:
                writer.adopt(record)
        store.catch_up()  # Or the next hook would have it to do.
    return Erasures(erased, len(taken))
