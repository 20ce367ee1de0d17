"""The log together with its projections, followed from one generation to the next."""

import copy
import errno
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import lmdb

from munshi.base.errors import (
    DamagedError,
    NotFoundError,
    OutOfMemoryError,
    ReplacedError,
    StoreError,
)
from munshi.base.files import stamp_of
from munshi.base.home import Home
from munshi.diagnostics import Diagnostics
from munshi.store.log.codec import Codec
from munshi.store.log.envelope import Entry
from munshi.store.log.generations import current_generation
from munshi.store.log.log import Clock, Log, Writer
from munshi.store.projections.builds import Build
from munshi.store.projections.contract import Projection, Rows
from munshi.store.projections.examination import examine
from munshi.store.projections.view import View

T = TypeVar("T")

TIMEOUT = 10.0
_MAX_RETRIES = 10  # More than there are projections to find damaged, one after another.


@dataclass(frozen=True)
class Generation:
    """One folder's log and projections, opened. A purge or a restore makes a new generation."""

    folder: Path
    log: Log
    views: dict[str, View]


class Store:
    """The log and the projections of the generation in use.

    It is safe to share between threads. Its files are opened when they are first needed.
    """

    def __init__(
        self,
        home: Home,
        codec: Codec,
        projections: Iterable[Projection],
        diagnostics: Diagnostics,
        clock: Clock,
        timeout: float = TIMEOUT,
    ) -> None:
        self.home, self.codec = home, codec
        self.timeout = TIMEOUT
        self.hurry = False
        self._projections, self._diagnostics, self._clock = list(projections), diagnostics, clock
        self._opening_timeout, self._pointer = timeout, home.pointer
        self._latest: list[tuple[object, Generation] | None] = [None]  # Shared with its copies.
        self._opening = threading.Lock()
        self._pinned: Generation | None = None

    @property
    def generation(self) -> Generation:
        return self._pinned or self._follow()

    @property
    def log(self) -> Log:
        return self.generation.log

    def with_timeout(self, timeout: float) -> "Store":
        """Return a copy that is in a hurry, for a hook, which would rather go without than wait."""
        store = copy.copy(self)
        store.timeout, store.hurry = timeout, True
        return store

    def pinned(self, generation: Generation | None = None) -> "Store":
        """Return a copy that stays on one generation, for reads that must agree with each other."""
        pinned = copy.copy(self)
        pinned._pinned = generation or self.generation
        return pinned

    def open(self, folder: Path, lock: Path) -> Generation:
        """Open the generation in a folder. Its writers will take the lock file `lock`."""
        log = Log(folder / "log", lock, self._clock)
        views = {}
        for projection in self._projections:
            place = folder / "projections" / projection.name
            views[projection.name] = View(projection, place, log, self.codec, self._diagnostics)
        return Generation(folder, log, views)

    def outdated(self) -> bool:
        """Say whether the pinned generation has been replaced."""
        return self.generation is not self._follow()

    def retry_if_replaced(self, read: Callable[[], T]) -> T:
        """Call `read`, and again if a purge or a repair took its files away meanwhile."""
        for _ in range(_MAX_RETRIES):
            before = self.generation
            try:
                return read()
            except ReplacedError:
                continue
            except Exception:
                if self.generation is before:
                    raise
        return read()

    def view(self, name: str) -> View:
        views = self.generation.views
        if name not in views:
            raise NotFoundError(
                f"there is no index named {name!r}.",
                hint=f"Choose from: {', '.join(sorted(views))}.",
            )
        return views[name]

    def read(self, name: str, until: int | None = None) -> AbstractContextManager[Rows]:
        """Open a projection's rows for answering. In a hurry, they may trail the log.

        With `until`, rows that have reached that position will do.
        """
        return self._build(name, trailing=self.hurry, until=until).rows()

    def read_head(self, name: str) -> AbstractContextManager[Rows]:
        """Open a projection's rows for deciding. They never trail the log."""
        return self._build(name, trailing=False).rows()

    def catch_up(self) -> None:
        for name in self.generation.views:
            self._build(name, trailing=False)

    @contextmanager
    def writing(self, *needs: str, batch: str | None = None) -> Iterator[Writer]:
        """Hold the write lock and yield a writer.

        The projections in `needs` catch up first, so that the lock is held only briefly.
        """
        with explained(self.home):
            while True:
                for name in needs:
                    self._build(name, trailing=False)
                log = self.log
                with ExitStack() as held:
                    try:
                        writer = held.enter_context(log.writing(self.timeout, batch))
                    except ReplacedError:
                        if log is self.log:
                            raise
                        continue
                    if log is self.log:  # Or it was replaced while this waited for the lock.
                        yield writer
                        return

    def entry(self, position: int) -> Entry | None:
        """Return the event at a position, or None if it is erased or no plugin knows it."""
        record = self.log.get(position)
        event = self.codec.decode(record)
        return Entry(record, event) if event else None

    def _build(self, name: str, *, trailing: bool, until: int | None = None) -> Build:
        try:
            return self.retry_if_replaced(
                lambda: self.view(name).build(
                    self.timeout, hurry=self.hurry, trailing=trailing, until=until
                )
            )
        except (OSError, MemoryError, lmdb.Error) as error:
            raise _unusable(self.home, error) from error

    def _recover(self, folder: Path) -> None:
        found = " ".join(examine(self.home, folder)) or "No database is damaged."
        self._diagnostics.report("a process stopped on a memory fault", found)

    def _follow(self) -> Generation:
        """Return the generation that the pointer names, opening it if it has changed."""
        while True:
            stamp, latest = stamp_of(self._pointer), self._latest[0]
            if latest and latest[0] == stamp and not latest[1].log.replaced():
                return latest[1]
            try:
                with explained(self.home):
                    folder = current_generation(self.home, self._opening_timeout)
                    with self._opening:  # So that threads agree on one object for each folder.
                        known = self._latest[0] and self._latest[0][1]
                        if not known or known.folder != folder or known.log.replaced():
                            if self.home.crashed.exists():
                                self._recover(folder)
                            known = self.open(folder, self.home.write_lock)
                        self._latest[0] = (stamp, known)
            except StoreError as error:
                if stamp_of(self._pointer) == stamp:
                    if latest and isinstance(error, DamagedError):
                        with self._opening, explained(self.home):
                            latest[1].log.rescue()
                    raise


@contextmanager
def explained(home: Home) -> Iterator[None]:
    """Turn errors of the system and of LMDB into a `StoreError` with a hint."""
    try:
        yield
    except (OSError, MemoryError, lmdb.Error) as error:
        raise _unusable(home, error) from error


def _unusable(home: Home, error: Exception) -> StoreError:
    refused = isinstance(error, OSError) and error.errno == errno.ENOMEM
    if refused or isinstance(error, MemoryError | lmdb.MemoryError):
        return OutOfMemoryError(f"use the store in {home.path}")
    return StoreError(
        f"cannot use the store in {home.path}: {error}",
        hint="Check that it is a folder which you may write to, and that the disk has room.",
    )
