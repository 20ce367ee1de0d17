"""The layout of a store's home folder."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    """A store's home folder, and the path of everything in it."""

    path: Path

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Home":
        """Return the given folder, or else `MUNSHI_HOME`, or else the platform's data folder."""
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
        """The file that names the generation in use."""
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
        """The file to which the hook client appends a line for each hook that did not record."""
        return self.path / "declined.txt"

    @property
    def declined_logged(self) -> Path:
        """The record of how many bytes of `declined` are in the log, and in which generation."""
        return self.path / "declined.logged"

    @property
    def paused(self) -> Path:
        """The folder with an empty file for each session whose recording is paused."""
        return self.path / "paused"

    @property
    def last_undo(self) -> Path:
        """A hash of the last prompt that asked for an undo, so that it is carried out once."""
        return self.path / "undo.last"

    @property
    def undo_lock(self) -> Path:
        return self.path / "undo.lock"

    @property
    def rechecked(self) -> Path:
        """The ids of the beliefs from an older extractor that were read again and found sound."""
        return self.path / "rechecked.txt"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    @property
    def copies(self) -> Path:
        """A list of where the user had copies written, which a purge cannot reach."""
        return self.path / "copies.jsonl"

    @property
    def mirrors(self) -> Path:
        """The folder that records how far each mirror has got."""
        return self.path / "mirrors"

    @property
    def purging(self) -> Path:
        """The file that names the generation being purged, until its files are all gone."""
        return self.path / "purging"

    @property
    def crashed(self) -> Path:
        """The mark left by a memory fault, so that the next process examines the databases."""
        return self.path / "crashed"

    @property
    def maintenance_lock(self) -> Path:
        """The lock that is held to purge, restore, back up or verify."""
        return self.path / "custody.lock"

    @property
    def diagnostics(self) -> Path:
        return self.path / "diagnostics.jsonl"

    @property
    def remotes(self) -> Path:
        """The list of remotes, with how far each has been synced."""
        return self.path / "sync" / "remotes.json"

    @property
    def workspaces(self) -> Path:
        """Transports' own files, such as clones. They hold text, so a purge removes them."""
        return self.path / "sync" / "work"

    @property
    def origins(self) -> Path:
        return self.path / "sync" / "origins"

    def other_origins(self) -> list[str]:
        """Return the origins of other machines, whose events came by sync."""
        return self.origins.read_text("ascii", "replace").split() if self.origins.exists() else []

    @property
    def untold(self) -> Path:
        return self.path / "untold"

    @property
    def alarms(self) -> Path:
        return self.path / "alarms"

    @property
    def installed(self) -> Path:
        """The list of connected agents, kept so that a hook which goes missing is noticed."""
        return self.path / "installed.json"

    @property
    def evaluations(self) -> Path:
        return self.path / "evaluations.jsonl"

    @property
    def daemon_lock(self) -> Path:
        return self.path / "daemon.lock"

    @property
    def daemon_pid(self) -> Path:
        """The daemon's process id, for a person who must end it. The lock shows that it runs."""
        return self.path / "daemon.pid"

    @property
    def daemon_starting(self) -> Path:
        """The mark, on Windows, that a daemon has been started and is not running yet."""
        return self.path / "daemon.starting"

    @property
    def action_lock(self) -> Path:
        """The lock that is held to tell a belief at a tool call, so that it is told once."""
        return self.path / "action.lock"

    @property
    def dream_lock(self) -> Path:
        return self.path / "dream.lock"

    @property
    def socket(self) -> Path:
        return self.path / "daemon.sock"
