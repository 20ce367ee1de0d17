"""What `munshi report NAME` shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reported:
    """The result of running a `Report`."""

    data: Any
    """The result as a value, for `--json`."""
    lines: Sequence[str]
    """The result as text, for a person."""


@dataclass(frozen=True)
class Report:
    """A report that a plugin adds to `munshi report`.

    `run` takes a `Memory` and returns a `Reported`. It changes nothing unless an option asks.
    """

    name: str
    run: Callable[..., Reported]
    summary: str = ""
    """One line, for the list of reports."""
    options: tuple[str, ...] = ()
    """The keyword arguments that `run` takes. Each is passed only when it was given."""
