"""Explaining memory faults. LMDB trusts its pages, so a damaged one can crash its reader."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from munshi.base.errors import memory_limit

_MESSAGE = (
    b"Error: Munshi stopped on a memory fault, most likely in a damaged database.\n"
    b"Hint: Try again. The next command examines every database before it opens one.\n"
)
_LIMITED = (
    b"Error: Munshi stopped on a memory fault. It is limited to %d MB of address space.\n"
    b"Hint: Raise the limit that `ulimit -v` shows. The next command examines every database.\n"
)
_handlers: list[object] = []  # C holds them, and Python must not collect them.


def explain_faults(mark: Callable[[], Path]) -> None:
    """Make a memory fault print a message, create the file `mark()` and exit.

    This replaces signal handlers, so call it only in Munshi's own processes.
    """
    if sys.platform == "win32":
        return
    import ctypes  # A handler of Python's would not run until the faulting call had returned.

    message = _LIMITED % (limit >> 20) if (limit := memory_limit()) else _MESSAGE

    def stop(_: int) -> None:
        with suppress(OSError):
            mark().touch(0o600)
        os.write(2, message)
        os._exit(1)

    _handlers.append(handler := ctypes.CFUNCTYPE(None, ctypes.c_int)(stop))
    for fault in (signal.SIGBUS, signal.SIGSEGV, signal.SIGABRT):
        ctypes.CDLL(None).signal(int(fault), handler)
