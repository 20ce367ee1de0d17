"""Finding the secrets that are already stored, and masking them where they stand."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from munshi.engine import Engine
from munshi.episodes.model import EpisodeRecorded
from munshi.purge import erase, fields
from munshi.purge.backup_files import BackupFile, backup_files
from munshi.purge.masking import is_distinctive, secrets_in
from munshi.purge.phrases import phrase_of
from munshi.purge.selection import Selection
from munshi.purge.tombstones import Purged, Tombstone, Tombstones, read_tombstones, turn_digest
from munshi.store.log.envelope import Record, is_ours, new_id, tag_of
from munshi.store.projections.view import Progress
from munshi.text.redaction import redact


@dataclass
class Leaks:
    """The stored secrets: whatever today's redaction would not have let in."""

    events: dict[str, Record] = field(default_factory=dict)
    """The log's events that hold a secret, by id."""
    backups: dict[Path, list[str]] = field(default_factory=dict)
    """The ids of such events in each backup. With none, its secret is in an unreadable part."""
    secrets: set[str] = field(default_factory=set)
    copies: list[Record] = field(default_factory=list)
    """The events in which masking leaves, or once left, a secret that could be an ordinary word."""
    _verdicts: dict[int, bool] = field(default_factory=dict)  # Backups repeat most of the log.

    def among(self, records: Iterable[Record]) -> list[Record]:
        """Return the records that hold a secret, and add the secrets to `secrets`."""
        return [r for r in records if r.body and r.type != tag_of(Purged) and self._has_secret(r)]

    def _has_secret(self, record: Record) -> bool:
        if (known := hash(record.body)) not in self._verdicts:
            body, self._verdicts[known] = msgspec.msgpack.decode(record.body or b""), False
            for _, text in fields.texts(body, ours=is_ours(record.type)):
                if (masked := redact(text)) != text:
                    self._verdicts[known] = True
                    self.secrets.update(secrets_in(text, masked))
        return self._verdicts[known]


def find(engine: Engine) -> Leaks:
    """Search the log and the backups for secrets."""
    leaks = Leaks()
    leaks.events = {record.id: record for record in leaks.among(engine.store.log.scan())}
    for file in backup_files(engine.home):
        found, rest = leaks.among(file.records()), file.unreadable()
        if found or redact(rest) != rest:
            leaks.backups[file.path] = [record.id for record in found]
    leaks.copies = list(_copies(engine, leaks))
    return leaks


def mask(engine: Engine, leaks: Leaks, progress: Progress) -> None:
    """Mask the secrets by a purge, so that other stores mask them too.

    The caller holds the maintenance lock.
    """
    for path, ids in leaks.backups.items():
        if not ids:
            file = BackupFile(path)
            file.rewrite(file.trace(Selection(), engine.store.codec)[0])
    if leaks.events or any(leaks.backups.values()):
        purges = _purges(engine, leaks)
        erase.rewrite(engine, _selection(engine, purges), progress, purges)
        erase.finish(engine)


def _copies(engine: Engine, leaks: Leaks) -> Iterator[Record]:
    """Yield the events that would still hold a plain secret, and those that a masking left so."""
    store, plain = engine.store, [re.escape(s) for s in leaks.secrets if not is_distinctive(s)]
    earlier = {event for tombstone in read_tombstones(store) for event in tombstone.purged.copies}
    if not (plain or earlier):
        return
    records, pattern = store.log.scan(), re.compile(rf"(?<!\w)(?:{'|'.join(plain)})(?!\w)")
    if plain:
        masking = erase.trace(store, _selection(engine, _purges(engine, leaks)), store.log.head())
        records = map(masking.applied, records)
    for record in records:
        if record.body and record.subject and is_ours(record.type):
            texts = fields.texts(msgspec.msgpack.decode(record.body), ours=True)
            said = "\0".join(text for name, text in texts if name in fields.WORDS)
            if said and (record.id in earlier or (plain and pattern.search(said))):
                yield record


def _selection(engine: Engine, purges: list[Purged]) -> Selection:
    return Selection(tombstones=Tombstones(Tombstone(new_id(), engine.clock(), p) for p in purges))


def _purges(engine: Engine, leaks: Leaks) -> list[Purged]:
    """Build the tombstones that mask the secrets."""
    key = erase.digest_key(engine.store)
    episodes = [r for r in leaks.events.values() if r.type == tag_of(EpisodeRecorded)]
    named = {*leaks.events, *filter(None, (record.subject for record in episodes))}
    masked = sorted(named.union(*leaks.backups.values()))
    distinctive = filter(is_distinctive, leaks.secrets)
    secrets = sorted((phrase_of(key, s) for s in distinctive), key=lambda p: p.digest)
    imports, size = [*_import_keys(engine, key, episodes).items()], erase.MAX_PER_TOMBSTONE
    return [
        Purged(
            key=key,
            masked=tuple(masked[n : n + size]),
            secrets=tuple(secrets[n : n + size]),
            copies=tuple(record.id for record in leaks.copies[n : n + size]),
            imports=dict(imports[n : n + size]),
        )
        for n in range(0, max(len(masked), len(secrets), len(leaks.copies)), size)
    ]


def _import_keys(engine: Engine, key: str, episodes: list[Record]) -> dict[str, tuple[str, ...]]:
    """Return `Purged.imports`: the keys of imported turns that have no id but their words."""
    keys: dict[str, tuple[str, ...]] = {}
    for record in episodes:
        turn = engine.store.codec.decode(record)
        if (
            isinstance(turn, EpisodeRecorded)
            and turn.imported
            and not turn.source_id
            and record.key
        ):
            now = msgspec.structs.replace(turn, text=redact(turn.text))
            mark = turn_digest(key, now)
            keys[mark] = (*keys.get(mark, ()), record.key.hex())
    return keys
