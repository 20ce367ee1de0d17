"""What `munshi doctor` and the daily audit look at."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Literal

import msgspec

from munshi.base.vocabulary import MemoryT

Only = Literal["glances", "rest"]
"""A part of the checks: each `Check.glance`, or the checks that have none."""
SWITCHED_OFF = "the `disabled` setting is on, so nothing is recorded or recalled"


@dataclass(frozen=True)
class Sign:
    """One finding of a `Check`. With a `remedy` it is a failure, and without one a pass."""

    detail: str
    remedy: str = ""
    fix: Callable[[], object] | None = None
    """A repair that loses nothing and changes no belief, for `--fix`."""
    part: str = ""
    """The thing that it is about, where one check looks at several, such as each agent."""


@dataclass(frozen=True)
class Check(Generic[MemoryT]):
    """A test that a plugin adds to `munshi doctor` and the daily audit.

    `run` takes a `Memory` and yields `Sign`s, each of which reaches the user as a `Checked`. If it
    raises, that is the check's failure.
    """

    name: str
    run: Callable[[MemoryT], Iterable[Sign]]
    order: int = 50
    """Its place among the checks. The lowest runs first."""
    glance: Callable[[MemoryT], Iterable[Sign]] | None = None
    """What the monitor calls in place of `run`, every few seconds. It may be `run` itself.

    It must be quick, write nothing and spend nothing. The monitor runs a check that has none in a
    process of its own, about twice an hour.
    """
    title: str = ""
    """What people see in place of `name`, if that would mean little to them."""


class Checked(msgspec.Struct, frozen=True, kw_only=True):
    """One result of `Memory.check`: a `Sign` with its check's name, after any repair."""

    name: str
    ok: bool
    detail: str
    remedy: str = ""
    fixable: bool = False
    fixed: bool = False
    title: str = ""
    """The name to show to a person, if it is not `name`."""
