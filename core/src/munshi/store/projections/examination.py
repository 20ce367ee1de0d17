"""Checking the structure of a generation's databases, without letting LMDB near them."""

import shutil
from pathlib import Path

from munshi.base.errors import DamagedError
from munshi.base.files import locked
from munshi.base.home import Home
from munshi.store.log.environments import flaw_in

_TIMEOUT = 30.0


def examine(home: Home, generation: Path) -> list[str]:
    """Delete each damaged build, and return a line about each. Raise if the log is damaged."""
    if flaw := _confirmed_flaw(generation / "log", home.write_lock):
        raise DamagedError(f"the log in {generation / 'log'} is damaged: {flaw}.")
    found = []
    for build in (data.parent for data in generation.glob("*/*/*/data.mdb")):
        if flaw := _confirmed_flaw(build, build.parent / "write.lock"):
            shutil.rmtree(build, ignore_errors=True)
            found.append(f"the database of {build.parent.name} was damaged: {flaw}.")
    home.crashed.unlink(missing_ok=True)
    return found


def _confirmed_flaw(folder: Path, lock: Path) -> str | None:
    """Return a database's flaw, if a second check under the write lock finds it too.

    A commit during the first check can look like damage. Only then need writers wait.
    """
    if not flaw_in(folder):
        return None
    with locked(lock, _TIMEOUT):
        return flaw_in(folder)
