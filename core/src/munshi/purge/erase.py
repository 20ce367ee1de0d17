"""Purge: the one exception to append-only. The log is copied without the words, and swapped."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, pairwise

from msgspec.structs import replace

from munshi.backup import backups
from munshi.base.errors import StoreError
from munshi.base.files import locked, remove_folder, replace_file
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.projection import words_a_rule
from munshi.engine import Engine
from munshi.episodes import spool
from munshi.episodes.model import EpisodeRecorded
from munshi.maintenance import WRITE_TIMEOUT, remove_old_generations, rewrite_log
from munshi.purge import backup_files
from munshi.purge import tombstones as t
from munshi.purge.phrases import digest, phrase_of
from munshi.purge.selection import Selection
from munshi.purge.tracing import Trace
from munshi.settings import BackupSettings
from munshi.store.log.envelope import Record, new_id
from munshi.store.projections.view import Progress
from munshi.store.store import Store

MAX_PER_TOMBSTONE = 5000
_MAX_PAUSES = 8
_MAX_CUTS = 20  # For one episode. A store that applies the purge finds any others by its phrases.


def trace(store: Store, selection: Selection, until: int) -> Trace:
    """Follow a selection through the log, as far as position `until`."""
    found = Trace(selection, store.codec)
    found.follow(store.log.scan(until=until))
    return found


def digest_key(store: Store) -> str:
    """Return the key for the digests in this store's tombstones."""
    return store.log.digest("tombstones").hex()


def rewrite(
    engine: Engine, selection: Selection, progress: Progress, extra: Sequence[t.Purged] = ()
) -> Trace:
    """Replace the log with a copy that lacks what is selected, and has tombstones for it.

    `extra` holds more tombstones to append. Writers wait only for the last few events, unless
    one of those forces a second attempt. The caller holds the maintenance lock, and calls `finish`.
    """
    if found := _try_rewrite(engine, selection, extra, progress, write_locked=False):
        return found
    with locked(engine.home.write_lock, WRITE_TIMEOUT):
        found = _try_rewrite(engine, selection, extra, progress, write_locked=True)
    assert found, "nothing is written while the lock is held"
    return found


def apply_purges(engine: Engine, theirs: list[t.Tombstone], progress: Progress) -> int:
    """Apply another store's purges to the log and the backups, and count the events changed.

    That rewrites the whole store, so it is done only if it would change something.
    """
    tombstones, store = [*t.read_tombstones(engine.store), *theirs], engine.store.pinned()
    selection = Selection(tombstones=t.Tombstones(tombstones, engine.clock))
    found = trace(store, selection, store.log.head())
    backup_files.clean(engine, tombstones, anything_taken=bool(t.Tombstones(theirs).events))
    if changed := sum(left != store.log.get(at).body for at, left in found.bodies.items()):
        rewrite(engine, selection, progress)
    return changed


def record_clock_jumps(engine: Engine) -> None:
    """Record which purges are dated in the future, which will not show once that date comes."""
    if skipped := engine.tombstones(engine.store).newly_skipped():
        with engine.store.writing() as writer:
            correction = t.Purged(key=digest_key(engine.store), skipped=skipped)
            writer.append(correction, GLOBAL, subject=new_id())


def finish(engine: Engine, *, anything_taken: bool = True) -> bool:
    """Clean all else that may hold purged words, and say whether a purge was unfinished.

    If a purge dies first, a later holder of the maintenance lock calls this for it.
    """
    home = engine.home
    record_clock_jumps(engine)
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
            remove_folder(home.workspaces)
        backup_files.clean(engine, t.read_tombstones(engine.store), anything_taken=anything_taken)
        if anything_taken and engine.settings.get(BackupSettings).keep > 0:
            backups.add(home, engine.store.log, engine.clock())  # It holds the tombstones.
        home.purging.unlink()
    except OSError as error:
        raise StoreError(
            f"a purge has taken effect, but its old files are not all gone: {error}",
            hint="Make room on the disk, close what has them open, and run `munshi verify`.",
        ) from error
    return True


def _try_rewrite(
    engine: Engine,
    selection: Selection,
    extra: Sequence[t.Purged],
    progress: Progress,
    *,
    write_locked: bool,
) -> Trace | None:
    """Rewrite the log, or return None if a new event takes with it one that is already copied."""
    old, home = engine.store.pinned(), engine.home
    header = old.log.header()
    found = trace(old, selection, header.head)
    copied, key = dict(found.bodies), digest_key(old)
    pauses = _pauses(old.log.scan(until=header.head), engine.clock())
    if selection.tombstones is None:
        extra = [_tombstone_of(key, selection), *_only_in_backups(engine, key, selection)]

    def catch_up(new: Store) -> bool:
        found.follow(old.log.scan(header.head))
        if copied != {at: left for at, left in found.bodies.items() if at <= header.head}:
            return False
        new.log.fill(map(found.applied, old.log.scan(header.head)))
        changed = map(old.log.get, sorted(found.bodies))
        about = {"pauses": pauses, "held": old.log.header().sequences}
        with new.log.writing(0) as writer:
            for event in [*extra, *tombstones_for(key, changed, found, selection.tombstones)]:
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
        write_locked=write_locked,
    )
    return found if switched else None


def _tombstone_of(key: str, selection: Selection) -> t.Purged:
    """Return a tombstone for the sessions, agents, scopes and phrases that a selection names."""
    named = {"session": selection.sessions, "agent": selection.agents, "scope": selection.scopes}
    return t.Purged(
        key=key,
        sources=tuple(digest(key, kind, name) for kind in named for name in sorted(named[kind])),
        phrases=tuple(phrase_of(key, text, scopes) for text, scopes in selection.phrases.items()),
    )


def _only_in_backups(engine: Engine, key: str, selection: Selection) -> Iterator[t.Purged]:
    """Yield tombstones for events that the log lacks. They name no subject, as it may hold one."""
    seen: set[str] = set()
    for file in backup_files.backup_files(engine.home):
        seen = seen or {record.id for record in engine.store.log.scan() if record.body}
        found, changed = file.trace(selection, engine.store.codec)
        for tombstone in tombstones_for(key, [r for r in changed if r.id not in seen], found, None):
            yield replace(tombstone, subjects=())
        seen.update(record.id for record in changed)


def _pauses(records: Iterable[Record], now: datetime) -> tuple[t.Period, ...]:
    """Return the longest gaps between events, one of which may be a clock's jump ahead."""
    moments = sorted({t.LONG_AGO, now, *(record.at for record in records)})
    long = [(start, end) for start, end in pairwise(moments) if end - start > t.SKEW]
    return tuple(sorted(long, key=lambda pause: pause[0] - pause[1])[:_MAX_PAUSES])


def tombstones_for(
    key: str, changed: Iterable[Record], found: Trace, known: t.Tombstones | None
) -> Iterator[t.Purged]:
    """Yield tombstones for the changes that no `known` one names, so that other stores follow."""
    known = known or t.Tombstones(())
    subjects = (found.subjects - known.subjects) | (found.subjects - {*found.cuts} - known.whole)
    new = (
        record
        for record in changed
        if record.id not in (known.erased if record.position in found.reasons else known.events)
        or record.subject in subjects
    )
    while records := list(islice(new, MAX_PER_TOMBSTONE)):
        taken = [record for record in records if record.position in found.reasons]
        named = sorted({record.subject or "" for record in taken} & found.subjects)
        decoded = ((record.subject or "", found.decode(record)) for record in taken)
        episodes = {name: e for name, e in decoded if isinstance(e, EpisodeRecorded)}
        cut = [name for name in episodes if name in found.cuts]
        yield t.Purged(
            key=key,
            events=tuple(record.id for record in taken),
            subjects=tuple(named),
            turns=tuple(sorted({t.turn_digest(key, episode) for episode in episodes.values()})),
            cuts={name: found.cuts[name][:_MAX_CUTS] for name in cut},
            spoken={name: _source_digests(key, episodes[name]) for name in cut},
            rules=tuple(record.id for record in taken if words_a_rule(found.decode(record))),
            scrubbed=tuple(r.id for r in records if r.position not in found.reasons),
        )


def _source_digests(key: str, episode: EpisodeRecorded) -> tuple[str, ...]:
    return digest(key, "session", episode.session), digest(key, "agent", episode.agent or "")
