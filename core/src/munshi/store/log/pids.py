"""Giving a command a process id that no other user of the store has.

LMDB knows each reader by its process id, and refuses a second with the same one. Containers and
sandboxes number their processes from 1, so two of them that share a store often collide.
"""

import os
import signal
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import NoReturn

from munshi.base.home import Home
from munshi.store.log.locktable import try_byte

_MAX_FORKS = 64
_PR_SET_PDEATHSIG = 1


@cache
def take_own_pid(home: Home) -> None:
    """Carry on in a child process if this one's id is taken. Only Munshi's own program may."""
    if sys.platform != "linux" or threading.active_count() > 1:  # A child would lack the threads.
        return
    with suppress(OSError):  # Opening the store will say what is wrong with it.
        for path in home.generations.glob("[0-9]*/log/lock.mdb"):
            table = os.open(path, os.O_RDWR)  # Never closed, since that would drop LMDB's locks.
            for _ in range(_MAX_FORKS):
                if try_byte(table, os.getpid()):  # The very lock that LMDB will ask for.
                    break
                _continue_in_child()


def _continue_in_child() -> None:
    import ctypes

    if child := os.fork():
        _stand_in_for(child)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _stand_in_for(child: int) -> NoReturn:
    """Pass signals on to the child, and exit as it does."""
    for signum in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, lambda number, _: os.kill(child, number))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(code if code >= 0 else 128 - code)
