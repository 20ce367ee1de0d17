"""What the daemon runs for as long as it lives, and what it serves over HTTP."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from munshi.base.vocabulary import MemoryT


@dataclass(frozen=True)
class Route:
    """`build` returns an ASGI app for the path and all below it. It runs at the first request.

    Each request needs the user's token, but for a GET of one of the app's `public_paths`.
    """

    name: str
    """The path's first part, with no slash."""
    build: Callable[["Daemon[Any]"], Any]


@dataclass(frozen=True, kw_only=True)
class Daemon(Generic[MemoryT]):
    """The daemon, as a service sees it."""

    home: Path
    memory: Callable[[], MemoryT]
    """Call it for each piece of work: it follows the settings, and keeps the daemon from idling."""
    glance: Callable[[], MemoryT]
    """The same, for a poll that only reads. It does not put off a dream, as work does."""
    report: Callable[[str, BaseException | str], None]
    """Record a failure, for `munshi status`."""
    routes: Callable[[], Sequence[Route]]
    """Those of every plugin, for a service that speaks HTTP."""
    leaving: threading.Event = field(default_factory=threading.Event)
    """Set when the daemon is about to stop."""
    state: dict[str, Any] = field(default_factory=dict)
    """What `munshi daemon status` shows."""


@dataclass(frozen=True)
class Service:
    """Lasting work in the daemon. `run` has a thread, and returns once `Daemon.leaving` is set."""

    name: str
    run: Callable[[Daemon[Any]], None]
