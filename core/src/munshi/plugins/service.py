"""What the daemon runs for as long as it lives, and what it serves over HTTP."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from munshi.base.vocabulary import MemoryT


@dataclass(frozen=True)
class Route:
    """A path that the daemon serves over HTTP.

    `build` returns an ASGI app for the path and all below it. It runs at the first request.

    Each request needs the user's token, except a GET of one of the app's `public_paths`.
    """

    name: str
    """The path's first part, with no slash."""
    build: Callable[["Daemon[Any]"], Any]


@dataclass(frozen=True, kw_only=True)
class Daemon(Generic[MemoryT]):
    """The daemon, as a service sees it."""

    home: Path
    memory: Callable[[], MemoryT]
    """Get a `Memory` for one piece of work. It has current settings, and keeps the daemon awake."""
    glance: Callable[[], MemoryT]
    """Get a `Memory` for a poll that only reads. Unlike `memory`, it does not put off a dream."""
    report: Callable[[str, BaseException | str], None]
    """Record a failure, for `munshi status`."""
    routes: Callable[[], Sequence[Route]]
    """List every plugin's routes, for a service that speaks HTTP."""
    leaving: threading.Event = field(default_factory=threading.Event)
    """An event that is set when the daemon is about to stop."""
    state: dict[str, Any] = field(default_factory=dict)
    """What `munshi daemon status` shows."""


@dataclass(frozen=True)
class Service:
    """Work that lasts as long as the daemon. A short job for one project is a `Chore`.

    `run` has a thread of its own, and must return once `Daemon.leaving` is set.
    """

    name: str
    run: Callable[[Daemon[Any]], None]
