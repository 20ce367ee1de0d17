"""Where a store keeps what."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Home":
        chosen = given or os.environ.get("MUNSHI_HOME")
        if not chosen:
            import platformdirs

            chosen = platformdirs.user_data_dir("munshi", appauthor=False)
        return cls(Path(chosen).expanduser().resolve())

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def pointer(self) -> Path:
        return self.path / "CURRENT"

    @property
    def generations(self) -> Path:
        return self.path / "generations"

    @property
    def write_lock(self) -> Path:
        return self.path / "write.lock"

    @property
    def spool(self) -> Path:
        return self.path / "spool"

    @property
    def declined(self) -> Path:
        """The hook client appends a line here for each hook that declined to record."""
        return self.path / "declined.txt"

    @property
    def declined_logged(self) -> Path:
        """This notes which generation of the log has those lines, and how many bytes of them."""
        return self.path / "declined.logged"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    @property
    def copies(self) -> Path:
        """A list of where the user had copies written, which a purge cannot reach."""
        return self.path / "copies.jsonl"

    @property
    def mirrors(self) -> Path:
        """A note for each mirror of how far it has got."""
        return self.path / "mirrors"

    @property
    def purging(self) -> Path:
        """It names the generation that a purge replaces, until the old files are all gone."""
        return self.path / "purging"

    @property
    def crashed(self) -> Path:
        """Left by a process that faulted, so that the next one examines the databases first."""
        return self.path / "crashed"

    @property
    def maintenance_lock(self) -> Path:
        """Held to purge, restore, back up or verify."""
        return self.path / "custody.lock"

    @property
    def diagnostics(self) -> Path:
        return self.path / "diagnostics.jsonl"

    @property
    def remotes(self) -> Path:
        """What is synced with, and how far."""
        return self.path / "sync" / "remotes.json"

    @property
    def workspaces(self) -> Path:
        """Transports' own files, such as clones. They hold text, so a purge removes them."""
        return self.path / "sync" / "work"

    @property
    def origins(self) -> Path:
        return self.path / "sync" / "origins"

    def other_origins(self) -> list[str]:
        """Those of other machines, which came by sync."""
        return self.origins.read_text("ascii", "replace").split() if self.origins.exists() else []

    @property
    def alarms(self) -> Path:
        return self.path / "alarms"

    @property
    def installed(self) -> Path:
        """Which agents were connected, so that a hook which goes missing is noticed."""
        return self.path / "installed.json"

    @property
    def evaluations(self) -> Path:
        return self.path / "evaluations.jsonl"

    @property
    def daemon_lock(self) -> Path:
        return self.path / "daemon.lock"

    @property
    def dream_lock(self) -> Path:
        return self.path / "dream.lock"

    @property
    def socket(self) -> Path:
        return self.path / "daemon.sock"
