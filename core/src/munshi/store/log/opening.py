"""Opening a database's files, whatever the machine or other processes put in the way."""

import errno
import os
import shutil
import sys
import time
from pathlib import Path

import lmdb

from munshi.base.errors import BusyError, OutOfMemoryError, StoreError, memory_limit
from munshi.store.log.locktable import LockTable
from munshi.store.log.maps import SPARE, first_size, has_room

DAMAGE = (
    lmdb.BadTxnError,
    lmdb.BadValsizeError,
    lmdb.CorruptedError,
    lmdb.CursorFullError,
    lmdb.IncompatibleError,
    lmdb.InvalidError,
    lmdb.MapResizedError,
    lmdb.PageFullError,
    lmdb.PageNotFoundError,
    lmdb.PanicError,
    lmdb.VersionMismatchError,
)
"""The errors that LMDB raises for a damaged file."""

_ROOM_TO_OPEN = 256 << 10  # LMDB maps its lock file, which on a full disk kills the process.

_OPENING_TIMEOUT, _PAUSE = 3.0, 0.02

AMPLE_MAP_BYTES = 1 << 37  # Address space, not disk. No database outgrows it.


class Files:
    """A database's open files, which are closed together."""

    def __init__(self, folder: Path, database: lmdb.Environment, table: LockTable) -> None:
        self.folder, self.database, self.table = folder, database, table
        self.inodes = ((folder / "data.mdb").stat().st_ino, table.status().st_ino)
        self.closed = False

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self.database.close()
            self.table.close()


def open_files(folder: Path, durable: bool) -> Files:
    """Open a database, waiting a little for any other process that is in the way."""
    if not (folder / "lock.mdb").exists() and shutil.disk_usage(folder).free < _ROOM_TO_OPEN:
        raise StoreError(f"the disk that holds {folder} is full.", hint="Make room on it.")
    deadline = time.monotonic() + _OPENING_TIMEOUT
    ample = (
        memory_limit() is None and sys.platform != "win32"
    )  # There a file is as long as its map.
    while True:
        try:
            return _open_once(folder, durable, ample)
        except OutOfMemoryError:
            if not ample:
                raise
            ample = False  # Some processors have less address space to give.
        except BusyError:
            if time.monotonic() > deadline:
                raise
        except DAMAGE:
            raise
        except (lmdb.Error, OSError) as error:
            # The last process to close a database removes its semaphores, even as another opens it.
            is_transient = os.strerror(errno.ENOENT) in str(error) and folder.exists()
            if not is_transient or time.monotonic() > deadline:
                raise StoreError(
                    f"cannot open the database: {error}",
                    hint="Check that you may write to the folder, and that the disk has room.",
                ) from error
        time.sleep(_PAUSE)


def _open_once(folder: Path, durable: bool, ample: bool) -> Files:
    """Try once to open a database, and raise `BusyError` if it was left half open.

    The first process to open a database sets up its lock file, while the others wait. If it is
    killed meanwhile they start from commit 0, and what they write is lost. So they all let go, and
    one of them becomes the first.
    """
    table, database = LockTable(folder), None
    try:
        with table.opening():
            database = _map(folder, durable, ample)
            database.reader_check()  # A killed reader would pin old pages for good.
            written = database.info()["last_txnid"] > 1
            with database.begin() as transaction:
                if written and not transaction.id():
                    raise BusyError(
                        f"a process holds {folder} half open.",
                        hint="Stop every Munshi process, and try again.",
                    )
        return Files(folder, database, table)
    except BaseException:
        if database:
            database.close()
        table.close()
        raise


def _map(folder: Path, durable: bool, ample: bool) -> lmdb.Environment:
    size = AMPLE_MAP_BYTES if ample else first_size(folder)
    try:
        return lmdb.open(
            os.fsencode(folder),
            map_size=size,
            sync=durable,
            create=False,
            mode=0o700,
            max_readers=510,
            max_spare_txns=0,
            lib_version=0,  # The file format of LMDB 0.9, which every tool can read.
        )
    except lmdb.LockError as error:
        raise BusyError(
            f"a process in another container or sandbox uses {folder} under the same process id "
            f"as this one, {os.getpid()}, and LMDB cannot tell them apart.",
            hint="Wait for it to finish, start this one from a shell so that it gets another id, "
            "or let both share a PID namespace, as Docker's `--pid=host` does.",
        ) from error
    except lmdb.MemoryError as error:
        if not ample and has_room(size + 2 * SPARE):  # LMDB asked for more than the file holds.
            raise lmdb.CorruptedError("its pages lie past the end of its file") from error
        raise OutOfMemoryError(f"map {folder}") from error
