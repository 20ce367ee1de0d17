"""Checking that a store is what its log says, and mending what can be made again."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from munshi.backup.salvage import LOST
from munshi.base.errors import DamagedError, ReplacedError, StoreError
from munshi.beliefs.projection import BELIEFS, STEPS
from munshi.engine import Engine
from munshi.indexes.manifest import VectorFiles, vector_builds
from munshi.maintenance import MAINTENANCE_TIMEOUT, remove_old_generations
from munshi.purge import erase
from munshi.store.log.generations import current_generation
from munshi.store.projections.examination import examine
from munshi.store.projections.view import Progress
from munshi.store.store import Store


class Fault(msgspec.Struct, frozen=True):
    """Something that `verify` could not mend, and what the user can do about it."""

    what: str
    remedy: str


class Verdict(msgspec.Struct, kw_only=True):
    """What `verify` found, and what it mended."""

    ok: bool = True
    """Whether nothing is wrong now."""
    events: int = 0
    lost: int = 0
    """How many events an earlier salvage could not read."""
    faults: list[Fault] = []
    mended: list[str] = []


def verify(engine: Engine, progress: Progress) -> Verdict:
    """Check the log, projections and vectors, and mend what can be made again.

    The caller holds the maintenance lock.
    """
    verdict = Verdict()
    try:
        verdict.mended += examine(engine.home, current_generation(engine.home, MAINTENANCE_TIMEOUT))
        store = engine.store.pinned()
        erased = _check_log(store, verdict)
        if engine.home.purging.exists() and erase.finish(engine):
            verdict.mended.append("a purge had been interrupted, and is now complete.")
        remove_old_generations(engine.home)
        for view in store.generation.views.values():
            verdict.mended += filter(None, [view.check(MAINTENANCE_TIMEOUT, progress)])
        verdict.mended += _check_vectors(engine, store)
        verdict.faults += _dead_ends(store, erased, lenient=bool(verdict.lost))
    except DamagedError as error:
        verdict.faults.append(Fault(str(error), error.hint))
    verdict.ok = not verdict.faults
    return verdict


def _check_log(store: Store, verdict: Verdict) -> set[str]:
    """Read every event, which checks its checksum and position. Return the erased subjects."""
    header, erased, counts = store.log.header(), set[str](), Counter[str]()
    unreadable: dict[str, Fault] = {}
    for record in store.log.scan(until=header.head):
        verdict.events += 1
        verdict.lost += record.type == LOST
        counts[record.origin] += 1
        if record.body is None and record.subject:
            erased.add(record.subject)
        if record.key and store.log.find(record.key) is None:
            raise DamagedError(f"the log has lost the key of event {record.position}.")
        try:
            store.codec.decode(record)
        except StoreError as error:
            unreadable.setdefault(record.type, Fault(str(error), error.hint))
    verdict.faults += unreadable.values()
    if (missing := sum(header.sequences.values()) - counts.total()) > verdict.lost:
        gapped = [origin for origin, last in header.sequences.items() if counts[origin] < last]
        verdict.faults.append(
            Fault(
                f"the events from {', '.join(gapped)} have gaps, with {missing:,} missing.",
                "Import a whole export of that store into an empty one, or restore a backup.",
            )
        )
    return erased


def _check_vectors(engine: Engine, store: Store) -> Iterator[str]:
    """Drop the vectors and HNSW snapshots that are damaged, and yield a line about each."""
    for folder in (store.generation.folder / "vectors").glob("*"):
        from munshi.indexes.graphs import drop_damaged

        builds = vector_builds(store.generation.folder, folder.name, engine.diagnostics)
        try:
            files = VectorFiles(builds.open(MAINTENANCE_TIMEOUT))
            with builds.lock(MAINTENANCE_TIMEOUT), store.read("text") as index:
                if not files.sound() or (files.manifest().count and not files.usable(index).count):
                    files.disown()
                    yield f"the vectors of {folder.name} did not match their manifest."
            yield from (f"the vector index {name} was damaged." for name in drop_damaged(files))
        except ReplacedError as error:
            yield str(error)


def _dead_ends(store: Store, erased: set[str], *, lenient: bool) -> Iterator[Fault]:
    """Yield a fault for each superseded belief whose successors loop or never existed.

    A successor that was purged, undone or lost is a proper end, and revives nothing.
    """
    with store.read("beliefs") as rows:
        successors = {belief.id: belief.superseded_by for belief in rows.scan(BELIEFS)}
        for belief, successor in successors.items():
            known = not successor or successor in erased or any(rows.scan(STEPS, successor))
            seen = {belief}
            while successor and successor not in seen:
                seen.add(successor)
                successor = successors.get(successor)
            if successor == belief or not (known or lenient):
                yield Fault(
                    f"belief {belief[:8]} was replaced, but its replacement is missing.",
                    f"`munshi why {belief[:8]}` names the change, for `munshi undo`.",
                )
