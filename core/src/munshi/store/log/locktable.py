"""LMDB's lock file, and the repairs to it that LMDB does not make itself.

On macOS, LMDB locks with two named semaphores: one for the writer, and one that a reader holds
while it takes a slot. A semaphore stays taken when its holder is killed. So each is only taken
under a lock of ours, which the system does free, and one that is found taken then has no holder.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from munshi.base.errors import BusyError, StoreError
from munshi.base.files import locked, private

if sys.platform != "win32":
    import fcntl

# Offsets in LMDB 0.9's `MDB_txninfo`. The commit's number follows a name or a mutex.
_READERS_NAME, _WRITER_NAME, _COMMIT_NUMBER = 8, 64, (40, 48, 56)

# LMDB locks byte 0 and the byte at each process id. Ours lie past every id.
_READERS_BYTE, _WRITER_BYTE = 1 << 30, (1 << 30) + 1

_TIMEOUT, _PAUSE = 10.0, 0.0002
_GRACE = 0.05  # For a program that takes a semaphore without our lock, as `mdb_stat` does.


class LockTable:
    """A database's lock file.

    It must stay open as long as the database: closing it drops all of the process's locks.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor = private(folder / "lock.mdb", os.O_RDWR | os.O_CREAT)
        self._threads = {byte: threading.RLock() for byte in (_READERS_BYTE, _WRITER_BYTE)}
        self._semaphores: dict[int, _Semaphore] = {}

    def status(self) -> os.stat_result:
        return os.fstat(self._descriptor)

    @property
    def has_semaphores(self) -> bool:
        return bool(self._semaphores)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Guard the block in which the database is opened, since opening takes a reader's slot."""
        if sys.platform == "win32":  # There it sets the file's length, which must not be raced for.
            with locked(self._folder / "length.lock", _TIMEOUT):
                yield
            return
        with self._holding(_READERS_BYTE):
            self._find_semaphores()
            self._free(_READERS_BYTE)
            yield
            self._find_semaphores()  # The first process to open the database makes new ones.

    def taking_a_slot(self) -> AbstractContextManager[None]:
        return self._guarded(_READERS_BYTE) if self._semaphores else nullcontext()

    def writing(self) -> AbstractContextManager[None]:
        return self._guarded(_WRITER_BYTE) if self._semaphores else nullcontext()

    def announce(self, announced: int, latest: int) -> None:
        """Correct the commit that transactions start from. The caller is in a write transaction."""
        if announced or self._semaphores or sys.platform == "win32":  # A POSIX mutex holds zeros.
            for offset in _COMMIT_NUMBER:
                os.lseek(self._descriptor, offset, os.SEEK_SET)
                if os.read(self._descriptor, 8) == announced.to_bytes(8, sys.byteorder):
                    os.lseek(self._descriptor, offset, os.SEEK_SET)
                    os.write(self._descriptor, latest.to_bytes(8, sys.byteorder))
                    return
        raise StoreError(
            f"the lock file in {self._folder} belongs to another database.",
            hint="Stop every Munshi process, and try again.",
        )

    def close(self) -> None:
        self._close_semaphores()
        os.close(self._descriptor)

    @contextmanager
    def _guarded(self, byte: int) -> Iterator[None]:
        with self._holding(byte):
            self._free(byte)
            yield

    @contextmanager
    def _holding(self, byte: int) -> Iterator[None]:
        with self._threads[byte]:
            deadline = time.monotonic() + _TIMEOUT
            while not try_byte(self._descriptor, byte):
                if time.monotonic() > deadline:
                    raise BusyError(
                        f"another process has held {self._folder} for over {_TIMEOUT:.0f} s.",
                        hint="Wait for it to finish, or stop it, and try again.",
                    )
                time.sleep(_PAUSE)
            try:
                yield
            finally:
                fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, byte)

    def _free(self, byte: int) -> None:
        if semaphore := self._semaphores.get(byte):
            semaphore.free()

    def _find_semaphores(self) -> None:
        self._close_semaphores()
        if os.pread(self._descriptor, 5, _READERS_NAME) == b"/MDBr":
            for byte, offset in ((_READERS_BYTE, _READERS_NAME), (_WRITER_BYTE, _WRITER_NAME)):
                name = os.pread(self._descriptor, 32, offset).partition(b"\0")[0]
                if name.startswith(b"/MDB") and (semaphore := _Semaphore(name)).exists:
                    self._semaphores[byte] = semaphore

    def _close_semaphores(self) -> None:
        while self._semaphores:
            self._semaphores.popitem()[1].close()


def try_byte(descriptor: int, byte: int) -> bool:
    """Lock one byte of a file for this process, and say whether it was free."""
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
    except (BlockingIOError, PermissionError):
        return False
    return True


class _Semaphore:
    def __init__(self, name: bytes) -> None:
        self._handle = _libc().sem_open(name, 0)
        self.exists = self._handle not in (0, -1)  # `SEM_FAILED` on Linux, and on macOS.

    def free(self) -> None:
        """Set the value to 1. macOS can neither read nor set a value, so drain it and post once."""
        libc, deadline = _libc(), time.monotonic() + _GRACE
        while libc.sem_trywait(self._handle) and time.monotonic() < deadline:
            time.sleep(_PAUSE)
        while not libc.sem_trywait(self._handle):
            pass
        libc.sem_post(self._handle)

    def close(self) -> None:
        _libc().sem_close(self._handle)


@cache
def _libc() -> Any:
    import ctypes

    libc = ctypes.PyDLL(None)  # None of these calls waits, so they keep the GIL.
    libc.sem_open.argtypes = (ctypes.c_char_p, ctypes.c_int)
    libc.sem_open.restype = ctypes.c_ssize_t
    for call in (libc.sem_trywait, libc.sem_post, libc.sem_close):
        call.argtypes = (ctypes.c_ssize_t,)
    return libc
