"""What `munshi report NAME` shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reported:
    """What a report found."""

    data: Any
    """For --json."""
    lines: Sequence[str]
    """For a person."""


@dataclass(frozen=True)
class Report:
    """For `munshi report`. `run` takes a `Memory`, and changes nothing unless an option asks."""

    name: str
    run: Callable[..., Reported]
    summary: str = ""
    """One line, for the list of reports."""
    options: tuple[str, ...] = ()
    """The keyword arguments that `run` takes. Each is passed only when it was given."""
