"""Purge: the one exception to append-only. The log is copied without the words, and swapped."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, pairwise

from msgspec.structs import replace

from munshi.backup import backups
from munshi.base.errors import StoreError
from munshi.base.files import locked, replace_file
from munshi.base.vocabulary import GLOBAL
from munshi.engine import Engine
from munshi.episodes import spool
from munshi.episodes.model import EpisodeRecorded
from munshi.maintenance import (
    WRITE_TIMEOUT,
    remove_old_generations,
    rewrite_log,
)
from munshi.purge import backup_files
from munshi.purge import tombstones as t
from munshi.purge.phrases import digest, phrase_of
from munshi.purge.selection import Selection
from munshi.purge.tracing import Trace
from munshi.settings import BackupSettings
from munshi.store.log.envelope import Record, new_id
from munshi.store.projections.view import Progress
from munshi.store.store import Store

PER_EVENT = 5000
_PAUSES = 8
_CUTS = 20  # For one episode. Whoever carries out a purge finds any others by its phrases.


def trace(store: Store, selection: Selection, until: int) -> Trace:
    found = Trace(selection, store.codec)
    found.follow(store.log.scan(until=until))
    return found


def key_of(store: Store) -> str:
    return store.log.digest("tombstones").hex()


def tombstones_of(engine: Engine) -> list[t.Tombstone]:
    with engine.store.read_head("purges") as rows:
        return list(rows.scan(t.TOMBSTONES))


def rewrite(
    engine: Engine, selection: Selection, progress: Progress, orders: Sequence[t.Purged] = ()
) -> Trace:
    """Copy the log without what is selected, and add `orders` to the tombstones of that.

    The caller has custody, and calls `finish`. Writers wait only for the last few events.
    """
    if found := _attempt(engine, selection, orders, progress, alone=False):
        return found
    with locked(engine.home.write_lock, WRITE_TIMEOUT):
        found = _attempt(engine, selection, orders, progress, alone=True)
    assert found, "nothing is written while the lock is held"
    return found


def carry_out(engine: Engine, theirs: list[t.Tombstone], progress: Progress) -> int:
    """Apply another store's purges to the log and the backups, and count the events changed.

    That rewrites the whole store, so it is done only if it would change something.
    """
    tombstones, store = [*tombstones_of(engine), *theirs], engine.store.pinned()
    selection = Selection(tombstones=t.Tombstones(tombstones, engine.clock))
    found = trace(store, selection, store.log.head())
    backup_files.clean(engine, tombstones, anything_taken=bool(t.Tombstones(theirs).events))
    if changed := sum(left != store.log.get(at).body for at, left in found.bodies.items()):
        rewrite(engine, selection, progress)
    return changed


def note_wrong_clock(engine: Engine) -> None:
    """Record which purges are dated in the future, which will not show once that date comes."""
    if skipped := engine.tombstones(engine.store).newly_skipped():
        with engine.store.writing() as writer:
            note = t.Purged(key=key_of(engine.store), skipped=skipped)
            writer.append(note, GLOBAL, subject=new_id())


def finish(engine: Engine, *, anything_taken: bool = True) -> bool:
    """Clean what else may hold the words. Whoever has custody next does it, if a purge died."""
    home = engine.home
    note_wrong_clock(engine)
    if not home.purging.exists():
        return False
    try:
        spool.drain(engine, engine.store)
        for path in [*home.spool.glob("*.unreadable"), *home.spool.glob(".*")]:
            path.unlink(missing_ok=True)
        engine.diagnostics.clear()
        engine.alarms.clear()
        remove_old_generations(home)
        if home.workspaces.exists():
            shutil.rmtree(home.workspaces)
        backup_files.clean(engine, tombstones_of(engine), anything_taken=anything_taken)
        if anything_taken and engine.settings.get(BackupSettings).keep > 0:
            backups.add(home, engine.store.log, engine.clock())  # It holds the tombstones.
        home.purging.unlink()
    except OSError as error:
        raise StoreError(
            f"a purge has taken effect, but its old files are not all gone: {error}",
            hint="Make room on the disk, close what has them open, and run `munshi verify`.",
        ) from error
    return True


def _attempt(
    engine: Engine,
    selection: Selection,
    orders: Sequence[t.Purged],
    progress: Progress,
    *,
    alone: bool,
) -> Trace | None:
    """None if an event that came meanwhile takes with it one that was copied already."""
    old, home = engine.store.pinned(), engine.home
    header = old.log.header()
    found = trace(old, selection, header.head)
    copied, key = dict(found.bodies), key_of(old)
    pauses = _pauses(old.log.scan(until=header.head), engine.clock())
    if selection.tombstones is None:
        orders = [_order(key, selection), *_only_in_backups(engine, key, selection)]

    def catch_up(new: Store) -> bool:
        found.follow(old.log.scan(header.head))
        if copied != {at: left for at, left in found.bodies.items() if at <= header.head}:
            return False
        new.log.fill(map(found.applied, old.log.scan(header.head)))
        changed = map(old.log.get, sorted(found.bodies))
        about = {"pauses": pauses, "held": old.log.header().sequences}
        with new.log.writing(0) as writer:
            for event in [*orders, *listing(key, changed, found, selection.tombstones)]:
                writer.append(replace(event, **about), GLOBAL, subject=new_id())
        replace_file(home.purging, old.generation.folder.name.encode())
        return True

    switched = rewrite_log(
        engine,
        header.secret,
        map(found.applied, old.log.scan(until=header.head)),
        under_lock=catch_up,
        vectors_from=old.generation.folder,
        progress=progress,
        write_locked=alone,
    )
    return found if switched else None


def _order(key: str, selection: Selection) -> t.Purged:
    named = {"session": selection.sessions, "agent": selection.agents, "scope": selection.scopes}
    return t.Purged(
        key=key,
        sources=tuple(digest(key, kind, x) for kind in named for x in sorted(named[kind])),
        phrases=tuple(phrase_of(key, *each) for each in selection.phrases.items()),
    )


def _only_in_backups(engine: Engine, key: str, selection: Selection) -> Iterator[t.Purged]:
    """Yield tombstones for events that the log lacks. They name no subject, as it may hold one."""
    seen: set[str] = set()
    for file in backup_files.backup_files(engine.home):
        seen = seen or {each.id for each in engine.store.log.scan() if each.body}
        found, changed = file.trace(selection, engine.store.codec)
        for tombstone in listing(key, [x for x in changed if x.id not in seen], found, None):
            yield replace(tombstone, subjects=())
        seen.update(each.id for each in changed)


def _pauses(records: Iterable[Record], now: datetime) -> tuple[t.Period, ...]:
    moments = sorted({t.LONG_AGO, now, *(each.at for each in records)})
    long = [(start, end) for start, end in pairwise(moments) if end - start > t.SKEW]
    return tuple(sorted(long, key=lambda each: each[0] - each[1])[:_PAUSES])


def listing(
    key: str, changed: Iterable[Record], found: Trace, known: t.Tombstones | None
) -> Iterator[t.Purged]:
    """Yield tombstones for the changes that no `known` one names, so that other stores follow."""
    known = known or t.Tombstones(())
    subjects = (found.subjects - known.subjects) | (found.subjects - {*found.cuts} - known.whole)
    new = (
        each
        for each in changed
        if each.id not in (known.erased if each.position in found.reasons else known.events)
        or each.subject in subjects
    )
    while records := list(islice(new, PER_EVENT)):
        taken = [each for each in records if each.position in found.reasons]
        named = sorted({each.subject or "" for each in taken} & found.subjects)
        decoded = ((each.subject or "", found.decode(each)) for each in taken)
        episodes = {name: e for name, e in decoded if isinstance(e, EpisodeRecorded)}
        cut = [each for each in episodes if each in found.cuts]
        yield t.Purged(
            key=key,
            events=tuple(each.id for each in taken),
            subjects=tuple(named),
            turns=tuple(sorted({t.turn_digest(key, episode) for episode in episodes.values()})),
            cuts={each: found.cuts[each][:_CUTS] for each in cut},
            spoken={each: _spoken(key, episodes[each]) for each in cut},
            scrubbed=tuple(each.id for each in records if each.position not in found.reasons),
        )


def _spoken(key: str, episode: EpisodeRecorded) -> tuple[str, ...]:
    return digest(key, "session", episode.session), digest(key, "agent", episode.agent or "")
