"""Checking the store, and copying it out and back."""

from pathlib import Path

from munshi.backup import backups, copies, restore
from munshi.backup.backups import Backup
from munshi.backup.restore import Restored
from munshi.backup.verify import Verdict, verify
from munshi.base.errors import InputError
from munshi.base.home import Home
from munshi.episodes import capture as intake
from munshi.maintenance import (
    maintenance_lock,
)
from munshi.memory.syncing import Syncing
from munshi.settings import BackupSettings
from munshi.store.log.generations import start_generation, switch_to
from munshi.store.log.log import Log
from munshi.store.projections.view import Progress, quietly


class Safekeeping(Syncing):
    """Agents may go on writing during any of these."""

    def verify(self, *, progress: Progress = quietly) -> Verdict:
        """Check the log, and all that is worked out from it. What can be made again is mended."""
        with maintenance_lock(self._engine.home):
            return verify(self._engine, progress)

    def backup(self, path: str | Path | None = None) -> Backup:
        """Write the log to a file, to a new one in a folder, or among the store's own backups."""
        if path is not None:
            self._require_person("make a copy that a purge cannot reach")
        engine = self._engine
        with maintenance_lock(engine.home):
            intake.drain(engine, engine.store)
            log, now = engine.store.log, engine.clock()
            if path is None:
                return backups.rotate(engine.home, log, now, self.settings(BackupSettings).keep)
            target = Path(path).expanduser()
            if target.is_dir():
                target /= f"{now:%Y-%m-%d-%H%M%S}{backups.SUFFIX}"
            if target.exists() or not target.parent.is_dir():
                problem = "exists" if target.exists() else "is in no folder that exists"
                raise InputError(f"{target} {problem}.", hint="Name a new file, or a folder.")
            made = backups.write(log, target)
            copies.note(engine.home, target)
            return made

    def backups(self) -> list[Path]:
        """The store's own, oldest first."""
        return backups.kept(self._engine.home)

    def restore(
        self, path: str | Path | None = None, *, salvage: bool = False, progress: Progress = quietly
    ) -> Restored:
        """Go back to a backup, by default the latest. What was purged since stays purged.

        With `salvage`, keep what can be read of a damaged backup or, by default, of the log.
        """
        self._require_person("restore")
        engine, source = self._engine, Path(path).expanduser() if path else None
        with maintenance_lock(engine.home):
            if source and source.is_dir():
                source = max(source.glob(f"*{backups.SUFFIX}"), default=source)
            if salvage:
                return restore.salvage(engine, source, progress)
            if not (source := source or [None, *self.backups()][-1]):
                raise InputError(f"{engine.home.backups} holds no backup.", hint="Name a file.")
            return restore.restore(engine, source, progress)

    def replay_into(self, folder: str | Path, *, until: int | None = None) -> int:
        """Make a new store of the events up to a position, and return how many those are."""
        self._require_person("make a copy that a purge cannot reach")
        engine, home = self._engine, Home.locate(folder)
        if home.path.exists() and (not home.path.is_dir() or any(home.path.iterdir())):
            raise InputError(f"{home.path} is not empty.", hint="Name a new or empty folder.")
        with maintenance_lock(engine.home):
            header = engine.store.log.header()
            if until is not None and until > header.head:
                raise InputError(f"the log ends at {header.head}.", hint="See `munshi replay`.")
            generation = start_generation(home, header.secret)
            home.path.chmod(0o700)
            log = Log(generation / "log", home.write_lock)
            log.fill(engine.store.log.scan(until=header.head if until is None else until))
            switch_to(home, generation)
            copies.note(engine.home, home.path)
        return log.head()
