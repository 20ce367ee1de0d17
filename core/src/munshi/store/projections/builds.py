"""Databases that are built beside the one in use, and then swapped in."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import lmdb

from munshi.base.errors import OutOfMemoryError, ReplacedError
from munshi.base.files import locked, replacing, stamp_of
from munshi.diagnostics import Diagnostics
from munshi.store.log import environments
from munshi.store.log.opening import DAMAGE
from munshi.store.projections.contract import Rows

_TIMEOUT = 5.0


class Builds:
    """The builds of one version of a projection or index, with a pointer to the one in use.

    Each version has a pointer of its own, so two installs can share a store.
    """

    def __init__(self, folder: Path, version: int, title: str, diagnostics: Diagnostics) -> None:
        self.folder, self.title = folder, title
        self._number, self._version = version, f"v{version}"
        self._pointer = folder / self._version
        self._diagnostics = diagnostics
        self._open: tuple[object, Build] | None = None

    def current(self) -> Path | None:
        """Return the folder of the build in use, if there is one."""
        try:
            name = self._pointer.read_bytes().decode(errors="replace")
        except FileNotFoundError:
            return None
        named = re.fullmatch(rf"{self._version}-[0-9a-f]+", name) and (self.folder / name).is_dir()
        return self.folder / name if named else None

    def open(self, timeout: float) -> "Build":
        """Return the build in use, creating one if need be. It is cached, as every read asks."""
        stamp, known = stamp_of(self._pointer), self._open
        if known and known[0] == stamp and not known[1].environment.replaced():
            return known[1]
        if (folder := self.current()) is None:
            with self.lock(timeout, "create"):
                folder = self.current() or self.publish(self.start()).folder
        same = known and known[1].folder == folder and not known[1].environment.replaced()
        build = known[1] if known and same else self._open_checked(folder, timeout)
        self._open = (stamp, build)
        return build

    def start(self) -> "Build":
        """Create an empty build, which no reader sees until it is published."""
        folder = self._make_folder() / f"{self._version}-{secrets.token_hex(4)}"
        folder.mkdir(0o700)
        return Build(self, folder, environments.open_environment(folder, durable=False))

    def publish(self, build: "Build") -> "Build":
        """Put a build in use. Readers keep the old one open until they next check the pointer."""
        with replacing(self._pointer) as pointer:
            pointer.write(build.folder.name.encode())
        return build

    def set_aside(self, folder: Path, cause: Exception | str) -> NoReturn:
        """Delete a damaged build and raise `ReplacedError`. The next reader starts a new one."""
        with self.lock(_TIMEOUT, "create"):
            if self.current() == folder:
                self._diagnostics.report(f"{self.title} is being rebuilt", cause)
                self._pointer.unlink()
                shutil.rmtree(folder, ignore_errors=True)
        raise ReplacedError(f"{self.title} was damaged, and will be rebuilt: {cause}.")

    def older(self) -> "list[Builds]":
        """List the builds of earlier versions, the latest first."""
        versions = (re.fullmatch(r"v(\d+)", path.name) for path in self.folder.glob("v*"))
        numbers = sorted((int(match[1]) for match in versions if match), reverse=True)
        earlier = (number for number in numbers if number < self._number)
        return [Builds(self.folder, n, self.title, self._diagnostics) for n in earlier]

    def readable_by(self, oldest: int) -> bool:
        """Say whether this version has a build, and is `oldest` or later."""
        return self._number >= oldest and self.current() is not None

    def sweep(self) -> None:
        """Remove every other build of this version. The caller holds the lock for rebuilding."""
        with self.lock(_TIMEOUT, "create"):
            self._remove(keep=self.current())

    def retire_older(self) -> None:
        """Delete the builds of earlier versions."""
        for builds in self.older():
            builds._pointer.unlink(missing_ok=True)
            builds._remove(keep=None)

    @contextmanager
    def lock(self, timeout: float, purpose: str = "write") -> Iterator[None]:
        with locked(self._make_folder() / f"{purpose}.lock", timeout):
            yield

    def _remove(self, keep: Path | None) -> None:
        for path in set(self.folder.glob(f"{self._version}-*")) - {keep}:
            shutil.rmtree(path, ignore_errors=True)  # Windows keeps what is still open.

    def _make_folder(self) -> Path:
        """Create this projection's folder, and return it.

        Fail if its generation is gone, so that purged text is not written back.
        """
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(0o700, exist_ok=True)
        return self.folder

    def _open_checked(self, folder: Path, timeout: float) -> "Build":
        try:
            environment = environments.open_environment(folder, durable=False)
            environments.announce_latest_if_idle(environment, self.folder / "write.lock")
            if environments.is_short(environment, folder):
                with self.lock(timeout):
                    if environments.is_short(environment, folder):
                        self.set_aside(folder, "its file is cut short")
            if environments.hides_rows(environment):
                self.set_aside(folder, "some of its rows cannot be reached")
        except DAMAGE as error:
            self.set_aside(folder, error)
        except Exception as error:
            if self.current() != folder:
                raise ReplacedError(f"{self.title} was replaced as it was opened.") from error
            raise
        return Build(self, folder, environment)


@dataclass
class Build:
    """One open database that holds the rows of a projection or index."""

    builds: Builds
    folder: Path
    environment: environments.Environment
    caught_up_to: int | None = None
    """The position up to which this process knows that there is nothing left to apply."""

    @contextmanager
    def rows(self, *, write: bool = False) -> Iterator[Rows]:
        """Yield the rows in one transaction. Damage sets the build aside."""
        try:
            environment = self.environment
            begun = environment.writing() if write else environments.reading(environment)
            with begun as transaction:
                commit = transaction.id()
                yield (rows := Rows(transaction, self.folder.name, self.fail))
            if write:
                environments.verify_commit(environment, self.folder, commit, rows._written)
        except DAMAGE as error:
            self.fail(error)
        except lmdb.MemoryError as error:
            raise OutOfMemoryError(f"update {self.builds.title}") from error
        except lmdb.Error:  # A damaged page can fail a commit just as a full disk does.
            self.environment.require_open()
            if write and (flaw := environments.flaw_in(self.folder)):
                self.fail(flaw)
            raise

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        """Hold the write lock, with the latest commit visible to readers."""
        with self.builds.lock(timeout):
            try:
                environments.announce_latest(self.environment)
            except DAMAGE as error:
                self.fail(error)
            yield

    def fail(self, cause: Exception | str) -> NoReturn:
        self.builds.set_aside(self.folder, cause)
