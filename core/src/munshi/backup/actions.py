"""Verifying, backing up and restoring the store, each under the maintenance lock."""

from pathlib import Path

from munshi.backup import backups, copies, restore
from munshi.backup.backups import Backup
from munshi.backup.restore import Restored
from munshi.backup.verify import Verdict, verify
from munshi.base.errors import InputError
from munshi.caller import Caller
from munshi.episodes import spool
from munshi.maintenance import maintenance_lock
from munshi.settings import BackupSettings
from munshi.store.projections.view import Progress, quietly


def verify_store(caller: Caller, *, progress: Progress = quietly) -> Verdict:
    with maintenance_lock(caller.engine.home):
        return verify(caller.engine, progress)


def backup(caller: Caller, path: str | Path | None = None) -> Backup:
    if path is not None:
        caller.require_person("make a copy that a purge cannot reach")
    engine = caller.engine
    with maintenance_lock(engine.home):
        spool.drain(engine, engine.store)
        log, now = engine.store.log, engine.clock()
        if path is None:
            return backups.rotate(engine.home, log, now, engine.settings.get(BackupSettings).keep)
        target = Path(path).expanduser()
        if target.is_dir():
            target /= f"{now:%Y-%m-%d-%H%M%S}{backups.SUFFIX}"
        if target.exists() or not target.parent.is_dir():
            problem = "exists" if target.exists() else "is in a folder that does not exist"
            raise InputError(f"{target} {problem}.", hint="Name a new file, or a folder.")
        made = backups.write(log, target)
        copies.record(engine.home, target)
        return made


def list_backups(caller: Caller) -> list[Path]:
    return backups.kept(caller.engine.home)


def restore_store(
    caller: Caller,
    path: str | Path | None = None,
    *,
    salvage: bool = False,
    progress: Progress = quietly,
) -> Restored:
    caller.require_person("restore")
    engine, source = caller.engine, Path(path).expanduser() if path else None
    with maintenance_lock(engine.home):
        if source and source.is_dir():
            source = max(source.glob(f"*{backups.SUFFIX}"), default=source)
        if salvage:
            return restore.salvage(engine, source, progress)
        if not (source := source or max(list_backups(caller), default=None)):
            raise InputError(f"{engine.home.backups} holds no backup.", hint="Name a file.")
        return restore.restore(engine, source, progress)
