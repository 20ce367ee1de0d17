"""Finding the secrets that are already stored, and masking them where they stand."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from munshi.engine import Engine
from munshi.episodes.model import EpisodeRecorded
from munshi.purge import erase, fields
from munshi.purge.backup_files import BackupFile, backup_files
from munshi.purge.masking import distinctive_secrets
from munshi.purge.phrases import phrase_of
from munshi.purge.selection import Selection
from munshi.purge.tombstones import Purged, Tombstone, Tombstones, turn_digest
from munshi.store.log.envelope import Record, is_ours, new_id, tag_of
from munshi.store.projections.view import Progress
from munshi.text.redaction import redact


@dataclass
class Leaks:
    """Where redaction finds something that it would not let in today."""

    events: dict[str, Record] = field(default_factory=dict)
    """Those of the log, by id."""
    backups: dict[Path, list[str]] = field(default_factory=dict)
    """The ids of those in each file. A file with none has a secret in an unreadable part."""
    secrets: set[str] = field(default_factory=set)
    _verdicts: dict[int, bool] = field(default_factory=dict)  # Backups repeat most of the log.

    def among(self, records: Iterable[Record]) -> list[Record]:
        return [x for x in records if x.body and x.type != tag_of(Purged) and self._leaks(x)]

    def _leaks(self, record: Record) -> bool:
        if (known := hash(record.body)) not in self._verdicts:
            body, self._verdicts[known] = msgspec.msgpack.decode(record.body or b""), False
            for _, text in fields.texts(body, ours=is_ours(record.type)):
                if (masked := redact(text)) != text:
                    self._verdicts[known] = True
                    self.secrets.update(distinctive_secrets(text, masked))
        return self._verdicts[known]


def find(engine: Engine) -> Leaks:
    leaks = Leaks()
    leaks.events = {each.id: each for each in leaks.among(engine.store.log.scan())}
    for file in backup_files(engine.home):
        found, rest = leaks.among(file.records()), file.unreadable()
        if found or redact(rest) != rest:
            leaks.backups[file.path] = [each.id for each in found]
    return leaks


def mask(engine: Engine, leaks: Leaks, progress: Progress) -> None:
    """Record the masking as a purge, which other stores carry out too. The caller has custody."""
    for path, ids in leaks.backups.items():
        if not ids:
            file = BackupFile(path)
            file.rewrite(file.trace(Selection(), engine.store.codec)[0])
    key = erase.key_of(engine.store)
    episodes = [each for each in leaks.events.values() if each.type == tag_of(EpisodeRecorded)]
    named = {*leaks.events, *filter(None, (each.subject for each in episodes))}
    masked = sorted(named.union(*leaks.backups.values()))
    secrets = sorted((phrase_of(key, each) for each in leaks.secrets), key=lambda x: x.digest)
    imports, size = [*_imports(engine, key, episodes).items()], erase.PER_EVENT
    orders = [
        Purged(
            key=key,
            masked=tuple(masked[n : n + size]),
            secrets=tuple(secrets[n : n + size]),
            imports=dict(imports[n : n + size]),
        )
        for n in range(0, max(len(masked), len(secrets)), size)
    ]
    if orders:
        tombstones = Tombstones(Tombstone(new_id(), engine.clock(), each) for each in orders)
        erase.rewrite(engine, Selection(tombstones=tombstones), progress, orders)
        erase.finish(engine)


def _imports(engine: Engine, key: str, episodes: list[Record]) -> dict[str, tuple[str, ...]]:
    """List the imported turns that have no id of their own, whose keys come from their words."""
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
