"""Letting go of a generation's files, since Windows deletes no file that a process has open.

Whoever removes a generation marks it as retired. Every process that has files open in one watches
for that mark: the daemon, an MCP server and a program that uses the library alike.
"""

import sys
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path

from munshi.base.errors import ReplacedError

_MARK, _EVERY = "retired", 0.2

_holders: list[tuple[Path, "weakref.WeakMethod[Callable[[], None]]"]] = []
_changing = threading.Lock()
_watcher: threading.Thread | None = None


def release_on_retirement(path: Path, release: Callable[[], None]) -> None:
    """Have the method `release` called when the generation that holds `path` is retired."""
    global _watcher
    if sys.platform == "win32" and (generation := _generation_of(path)):
        with _changing:
            _holders.append((generation, weakref.WeakMethod(release)))
            if _watcher is None:
                _watcher = threading.Thread(target=_watch, daemon=True)
                _watcher.start()


def require_in_service(path: Path) -> None:
    """Raise if `path` must not be opened, since its generation is being removed."""
    if sys.platform == "win32" and (generation := _generation_of(path)) and _retired(generation):
        raise ReplacedError(f"{path} was replaced while it was in use.")


def retire(generation: Path) -> None:
    """Close this process's files in a generation, and tell other processes to close theirs."""
    if sys.platform == "win32":
        (generation / _MARK).touch()
        _release_retired()


def _generation_of(path: Path) -> Path | None:
    return next((folder for folder in path.parents if folder.parent.name == "generations"), None)


def _retired(generation: Path) -> bool:
    try:
        return (generation / _MARK).exists() or not generation.exists()
    except PermissionError:  # That is the answer for a file that is being deleted.
        return True


def _release_retired() -> None:
    with _changing:
        _holders[:] = [(generation, method) for generation, method in _holders if method()]
        retired = set(filter(_retired, {generation for generation, _ in _holders}))
        due = [method() for generation, method in _holders if generation in retired]
        _holders[:] = [holder for holder in _holders if holder[0] not in retired]
    for release in filter(None, due):
        release()


def _watch() -> None:
    while True:
        time.sleep(_EVERY)
        _release_retired()
