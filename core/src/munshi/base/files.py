"""Owner-only files, and the locks that processes share through them."""

import errno
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from munshi.base.errors import BusyError

T = TypeVar("T")

if sys.platform == "win32":
    import msvcrt

    _BINARY = os.O_BINARY  # Opening a file as text would drop a last byte of 26.

    def _acquire(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _release(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)  # Closing frees it only after a while.

else:
    import fcntl

    _BINARY = 0

    def _release(descriptor: int) -> None:
        """Do nothing, since closing the file frees its lock."""

    def _acquire(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)  # As on some network file systems.


def private(path: str | Path, flags: int) -> int:
    """Open a file, creating it for its owner alone. Pass this to `open` as its `opener`."""
    return os.open(path, flags | _BINARY, 0o600)


def patiently(change: Callable[[], T], seconds: float = 2) -> T:
    """Rename or delete something. Windows refuses while anyone has it open, so there try again."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return change()
        except OSError as error:
            in_use = isinstance(error, PermissionError) or error.errno == errno.ENOTEMPTY
            if sys.platform != "win32" or not in_use or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def remove_folder(folder: Path, seconds: float = 2) -> None:
    """Delete a folder and all that it holds."""
    if sys.platform == "win32":  # It deletes no read-only file, and git's objects are such.
        for path in folder.rglob("*"):
            if path.lstat().st_file_attributes & stat.FILE_ATTRIBUTE_READONLY:
                path.chmod(stat.S_IWRITE)
    patiently(lambda: shutil.rmtree(folder), seconds)


def make_folder(folder: Path) -> Path:
    """Create a folder and its parents, all owner-only. `mkdir -p` leaves parents readable."""
    if not folder.parent.exists():
        make_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write a file durably, so that a reader or a crash finds the old content or the new."""
    make_folder(path.parent)
    with replacing(path, mode) as new:
        new.write(content)


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` atomically if the block succeeds."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as new:
            yield new
            new.flush()
            sync_file(descriptor)
        Path(name).chmod(mode)
        patiently(lambda: Path(name).replace(path))
        sync_folder(path.parent)
    finally:
        Path(name).unlink(missing_ok=True)


def sync_file(descriptor: int) -> None:
    """Flush a file to the disk itself. On macOS, `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder as durable as its files, where the system lets us."""
    with suppress(PermissionError):  # Windows opens no folder, and others only a readable one.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        finally:
            os.close(descriptor)


def stamp_of(path: Path) -> tuple[int, int] | None:
    """Return a value that changes when a file is replaced, or None if the file is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    """Hold a lock file against other threads and processes. The OS frees it if its holder dies."""
    deadline = time.monotonic() + timeout
    descriptor = private(path, os.O_RDWR | os.O_CREAT)
    try:
        while True:
            try:
                _acquire(descriptor)
                break
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    raise BusyError(
                        f"another process has held {path} for over {timeout:.1f} s.",
                        hint="Wait for it to finish, or stop it, and try again.",
                    ) from None
                time.sleep(0.002)
        try:
            yield
        finally:
            _release(descriptor)
    finally:
        os.close(descriptor)
