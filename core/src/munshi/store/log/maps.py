"""Maps that fit their data and grow with it, for a process that has little address space.

Windows has them too. There LMDB makes a file as long as its map, and cannot shorten one that
another process has mapped.
"""

import mmap
import sys
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path

import lmdb

from munshi.base.errors import OutOfMemoryError, ReplacedError
from munshi.store.log.locktable import LockTable

SPARE = 4 << 20
"""The least room that a map is given beyond its data."""

_TIMEOUT, _PAUSE = 5.0, 0.002


class FittedMap:
    """A memory map that is little larger than its data.

    Growing a map ends its transactions, so it grows only while this process has none open.
    """

    def __init__(self, environment: lmdb.Environment, folder: Path, table: LockTable) -> None:
        self.lock = threading.RLock()
        """Hold this for any call on the database outside a transaction."""
        self._environment, self._folder, self._table = environment, folder, table
        self._page, self._spare = environment.stat()["psize"], SPARE
        self._threads = weakref.WeakKeyDictionary["lmdb.Transaction[bytes]", int]()

    def begin(
        self, begin: "Callable[[], lmdb.Transaction[bytes]]", write: bool
    ) -> "lmdb.Transaction[bytes]":
        """Call `begin` once the map holds all of the data, and room for a write."""
        deadline = time.monotonic() + _TIMEOUT
        while True:
            with self.lock:
                info = self._environment.info()
                used, size = (info["last_pgno"] + 1) * self._page, info["map_size"]
                tight = size - used < self._spare // 2
                users = self._users() if tight else set()
                if tight and not users:
                    self._grow(size, used)
                if not users or size - used >= (self._spare // 4 if write else 0):
                    try:
                        transaction = begin()
                    except lmdb.MapResizedError:
                        if time.monotonic() > deadline:
                            raise
                        continue  # Another process has just made a large commit.
                    self._threads[transaction] = threading.get_ident()
                    return transaction
            if threading.get_ident() in users or time.monotonic() > deadline:
                raise ReplacedError(f"the database in {self._folder} grew while it was being read.")
            time.sleep(_PAUSE)

    def want_more(self) -> None:
        """Make the next transaction's map larger, since a commit did not fit."""
        with self.lock:
            self._spare *= 4

    def _users(self) -> set[int]:
        """Return the threads that have a transaction open."""
        return {thread for transaction, thread in self._threads.items() if _is_open(transaction)}

    def _grow(self, size: int, used: int) -> None:
        if used > size and used > (self._folder / "data.mdb").stat().st_size + self._spare:
            raise lmdb.CorruptedError("its pages lie past the end of its file")
        if not has_room(used + self._spare - size):  # LMDB would be left with no map at all.
            raise OutOfMemoryError(f"map {self._folder}")
        if sys.platform == "win32":
            with self._table.opening():
                self._environment.set_mapsize(max(used + self._spare, first_size(self._folder)))
        else:
            self._environment.set_mapsize(used + self._spare)


def first_size(folder: Path) -> int:
    """Return the size of map with which to open a database."""
    data = folder / "data.mdb"
    size = data.stat().st_size if data.exists() else 0
    return max(size, SPARE) if sys.platform == "win32" else size + SPARE


def has_room(size: int) -> bool:
    """Say whether this process can map that many more bytes."""
    try:
        mmap.mmap(-1, size).close()
    except OSError:
        return False
    return True


def _is_open(transaction: "lmdb.Transaction[bytes]") -> bool:
    try:
        transaction.id()
    except lmdb.Error:
        return False
    return True
