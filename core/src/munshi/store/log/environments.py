"""Reading and writing LMDB safely."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import lmdb

from munshi.base.errors import BusyError, ReplacedError
from munshi.base.files import locked
from munshi.store.log.maps import FittedMap
from munshi.store.log.opening import AMPLE_MAP_BYTES, Files, open_files
from munshi.store.log.retirement import release_on_retirement, require_in_service

_MAX_ROWS_TO_COUNT = 10_000  # About 2 ms.


class Outgrown(Exception):
    """A commit did not fit its map. The map will be larger when the commit is tried again."""


class Environment:
    """One open database. Everything lives in its unnamed table, which opens without a lock."""

    def __init__(self, files: Files) -> None:
        self._files, self._database, self._table = files, files.database, files.table
        self._data = os.fspath(files.folder / "data.mdb")
        ample = self._database.info()["map_size"] >= AMPLE_MAP_BYTES
        self._map = None if ample else FittedMap(self._database, files.folder, files.table)
        self._plain = ample and not self._table.has_semaphores
        self._writing = threading.RLock()  # So that no thread waits for another in `FittedMap`.
        self._replaced = False
        self._commit: int = self.info()["last_txnid"]
        self.stamp = self._stamp()
        """The data file's inode, size and time of change, as `replaced` last saw them."""
        release_on_retirement(files.folder, self._close)

    def info(self) -> Mapping[str, Any]:
        with self._map.lock if self._map else nullcontext():
            return self._database.info()

    def sync(self) -> None:
        self._database.sync(True)

    def begin(self) -> "lmdb.Transaction[bytes]":
        """Begin a read transaction."""
        self.require_open()
        if self._plain:
            return self._database.begin()
        return self._begin(write=False)

    @contextmanager
    def writing(self) -> Iterator["lmdb.Transaction[bytes]"]:
        """Yield a write transaction on top of the file's latest commit. It may raise `Outgrown`.

        LMDB starts from the commit that its lock file names. That is another one if a writer was
        killed as it committed, or if the data file was replaced.
        """
        self.require_open()
        try:
            with self._writing, self._table.writing():
                transaction = self._begin(write=True)
                if (announced := transaction.id() - 1) != (latest := self._latest_commit()):
                    try:
                        self._table.announce(announced, latest)
                    finally:
                        transaction.abort()
                    transaction = self._begin(write=True)
                with transaction:
                    yield transaction
                self._commit = self.info()["last_txnid"]
        except lmdb.MapFullError as error:
            if not self._map:
                raise
            self._map.want_more()
            raise Outgrown from error

    def require_open(self) -> None:
        if self._files.closed:
            raise ReplacedError(f"{self._data} was replaced while it was in use.")

    def replaced(self, *, thorough: bool = False) -> bool:
        """Say whether the files were removed, replaced, or overwritten with an earlier state.

        Unless it is `thorough`, this costs one `stat` while nobody writes.
        """
        before, commit, now = self.stamp, self._commit, self._stamp()
        if (thorough or now != before) and not self._replaced:
            # LMDB never shortens a file, and reading the map of one that was emptied would fault.
            self._replaced = (
                self._files.closed
                or _moved(self._files)
                or now[1] < before[1]
                or (latest := self.info()["last_txnid"]) < commit
            )
            if not self._replaced:
                self.stamp, self._commit = now, latest
        return self._replaced

    def _close(self) -> None:
        """Close the files under their readers, which start again on the next generation."""
        with self._writing, self._map.lock if self._map else nullcontext():
            self._replaced = True
            self._files.close()

    def _begin(self, *, write: bool) -> "lmdb.Transaction[bytes]":
        begin = partial(self._database.begin, write=True) if write else self._begin_reading
        return self._map.begin(begin, write) if self._map else begin()

    def _begin_reading(self) -> "lmdb.Transaction[bytes]":
        with self._table.taking_a_slot():
            return self._database.begin()

    def _latest_commit(self) -> int:
        return self._database.info()["last_txnid"]

    def _stamp(self) -> tuple[int, int, int]:
        try:
            status = os.stat(self._data)  # noqa: PTH116  Every read asks, and pathlib is slower.
        except OSError:
            return 0, 0, 0
        return status.st_ino, status.st_size, status.st_ctime_ns


# Closing one of two handles on a database would drop the other's locks too, so a process shares
# one, which closes when its last user lets go.
_open: dict[Path, tuple["weakref.ref[Environment]", Files]] = {}
_opening = threading.Lock()


def open_environment(folder: Path, *, durable: bool) -> Environment:
    """Return this process's one handle on the database that is in the folder now."""
    folder = folder.resolve()
    require_in_service(folder)
    try:
        with _opening:
            if folder in _open:
                if (known := _open[folder][0]()) and not known.replaced(thorough=True):
                    return known
                _open.pop(folder)[1].close()
            environment = Environment(files := open_files(folder, durable))
            _open[folder] = (weakref.ref(environment, _close_unused), files)
            return environment
    finally:
        _close_unused()


def _close_unused(_: object = None) -> None:
    """Close the databases that nobody uses. The garbage collector calls this, so it never waits."""
    if _opening.acquire(blocking=False):
        try:
            while unused := [folder for folder, (user, _) in _open.items() if user() is None]:
                _open.pop(unused[0])[1].close()
        finally:
            _opening.release()


def _moved(files: Files) -> bool:
    """Say whether the folder no longer holds the files that are open."""
    if sys.platform == "win32":
        return False  # It moves no open file, and may give no inode for one.
    try:
        found = (files.folder / "data.mdb").stat().st_ino, (files.folder / "lock.mdb").stat().st_ino
    except OSError:
        return True
    return found != files.inodes


def reading(environment: Environment) -> "lmdb.Transaction[bytes]":
    """Begin a read transaction that sees no more than the next one will.

    LMDB takes the number of a commit, and then its root from one of two slots. A reader that is
    paused in between gets the root of the commit after next, which others may not see yet.
    """
    transaction = environment.begin()
    while environment.info()["last_txnid"] > (commit := transaction.id()) + 1:
        transaction.abort()
        if (transaction := environment.begin()).id() == commit:
            break  # No race, but a damaged number, which would keep this going.
    return transaction


def announce_latest(environment: Environment) -> None:
    """Make readers see the latest commit. The caller holds the write lock.

    Call this before reading what a write will rest on. A writer that is killed just as it commits
    leaves readers on the commit before its own, until the next write transaction begins.
    """
    with environment.writing():
        pass


def announce_latest_if_idle(environment: Environment, lock: Path) -> None:
    """Make readers see the latest commit, unless another process is writing.

    Call this on opening, since the lock file may be that of a data file which was replaced.
    """
    with environment.begin() as transaction:
        is_announced = transaction.id() == environment.info()["last_txnid"]
    if not is_announced:
        with suppress(BusyError), locked(lock, 0):  # Whoever holds the lock announces it.
            announce_latest(environment)


def verify_commit(
    environment: Environment, folder: Path, commit: int, written: Mapping[bytes, bytes | None]
) -> None:
    """Raise unless a commit holds what was put, and lacks what was deleted.

    One flipped bit can flag a page as not to be flushed. LMDB then commits without it, and leads
    readers to whatever the file held in its place, or past the file's end.
    """
    with suppress(OSError):  # As when a rebuild has taken its place meanwhile.
        if is_short(environment, folder):  # Even a sound one is, if a commit freed its last pages.
            os.truncate(folder / "data.mdb", _bytes_needed(environment))
    with reading(environment) as transaction:
        latest = transaction.id() == commit
        if latest and any(transaction.get(key) != value for key, value in written.items()):
            raise lmdb.CorruptedError("a commit does not read back")


def is_short(environment: Environment, folder: Path) -> bool:
    """Say whether pages lie past the end of the file. Reading one would kill the process."""
    return _bytes_needed(environment) > (folder / "data.mdb").stat().st_size


def hides_rows(environment: Environment) -> bool:
    """Say whether a damaged page hides some of its rows, which no row's checksum can show.

    Counting is too slow for every opening of a large database, so that is left to `flaw_in`.
    """
    with reading(environment) as transaction:
        rows, keys = transaction.stat()["entries"], transaction.cursor().iternext(values=False)
        return rows <= _MAX_ROWS_TO_COUNT and sum(1 for _ in islice(keys, rows)) < rows


def flaw_in(folder: Path) -> str | None:
    """Return what is wrong with a database's structure, if anything.

    The file is read without LMDB. A commit during the check can look like damage.
    """
    from lmdb.verify import VerifyError, verify

    try:
        return next(iter(verify(str(folder))), None)  # type: ignore[no-untyped-call]
    except VerifyError as error:
        return str(error) if (folder / "data.mdb").exists() else None


def _bytes_needed(environment: Environment) -> int:
    with reading(environment) as transaction:
        return int(environment.info()["last_pgno"] + 1) * transaction.stat()["psize"]
