"""Adding another store's events to the log, less what either store has purged."""

from itertools import islice

import msgspec

from munshi.custody import purging
from munshi.engine import Engine
from munshi.erasure.selection import Selection
from munshi.erasure.tombstones import Purged, Tombstone, Tombstones
from munshi.erasure.tracing import Trace
from munshi.log.envelope import GLOBAL, Record, new_id, tag_of
from munshi.projections.view import quietly

_PER_COMMIT = 500


def take(engine: Engine, records: list[Record]) -> int:
    """Returns how many events lost their words. The caller has custody, and ends any purge.

    Each step comes before what would make a second attempt skip it.
    """
    store = engine.store
    purging.note_wrong_clock(engine)
    theirs = [
        Tombstone(each.subject or "", each.at, event)
        for each in records
        if each.type == tag_of(Purged) and isinstance(event := store.codec.decode(each), Purged)
    ]
    erased = purging.carry_out(engine, theirs, quietly) if theirs else 0
    if stones := [*purging.stones_of(engine), *theirs]:
        known = Tombstones(stones, engine.clock)
        records = [msgspec.structs.replace(each, position=n) for n, each in enumerate(records)]
        barred = Trace(Selection(tombstones=known), store.codec)
        barred.follow(records)
        taken = [records[n] for n, left in sorted(barred.bodies.items()) if left != records[n].body]
        held = store.log.header().sequences | {each.origin: each.sequence for each in records}
        listed = purging.listing(purging.key_of(store), taken, barred, known)
        if further := [msgspec.structs.replace(each, held=held) for each in listed]:
            # What came may be about something here, such as an edit that holds purged words.
            more = [Tombstone(new_id(), engine.clock(), each) for each in further]
            erased += purging.carry_out(engine, [*theirs, *more], quietly)
            with store.writing() as writer:
                for stone in more:
                    writer.append(stone.purged, GLOBAL, subject=stone.id)
        records, erased = list(map(barred.applied, records)), erased + len(taken)
    remaining = iter(records)
    while some := list(islice(remaining, _PER_COMMIT)):
        with store.writing() as writer:
            for record in some:
                writer.adopt(record)
        store.catch_up()  # Or the next hook would have it to do.
    return erased
