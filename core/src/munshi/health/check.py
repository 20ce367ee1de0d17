"""What `munshi doctor` and the daily audit look at."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic

import msgspec

from munshi.base.vocabulary import MemoryT


@dataclass(frozen=True)
class Sign:
    """What a check found. With a `remedy` it is a failure."""

    detail: str
    remedy: str = ""
    fix: Callable[[], object] | None = None
    """A repair that loses nothing and changes no belief, for `--fix`."""
    part: str = ""
    """Where one check has several things to look at, such as each agent."""


@dataclass(frozen=True)
class Check(Generic[MemoryT]):
    """Part of `munshi doctor` and the daily audit.

    `run` takes a `Memory`. If it raises, that is the check's failure.
    """

    name: str
    run: Callable[[MemoryT], Iterable[Sign]]
    order: int = 50
    """The lowest runs first."""


class Checked(msgspec.Struct, frozen=True, kw_only=True):
    """What came of a check, as `munshi doctor` shows it."""

    name: str
    ok: bool
    detail: str
    remedy: str = ""
    fixable: bool = False
    fixed: bool = False
