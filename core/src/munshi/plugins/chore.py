"""Work that the daemon does for a project after a session starts there."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from munshi.base.vocabulary import MemoryT


@dataclass(frozen=True)
class Chore(Generic[MemoryT]):
    """A short job that the daemon runs for a project after a session starts there.

    `run` takes the project's `Memory` and the root of its checkout. It runs at low priority in a
    process of its own, which may be ended at any moment. Lasting work is a `Service`.
    """

    name: str
    run: Callable[[MemoryT, Path], None]
