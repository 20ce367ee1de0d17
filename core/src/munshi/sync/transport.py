"""A system that people already run, through which stores exchange lines of text.

A remote holds streams, each numbered from 1 by whoever writes it, and a few small notes. A
transport never looks inside a line.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple


class Line(NamedTuple):
    """One line of a stream."""

    stream: str
    """Hexadecimal digits."""
    number: int
    text: str
    """JSON, with no line break."""


class Channel(ABC):
    """A remote, open for one exchange. If it cannot be read, raise `RemoteError`."""

    @abstractmethod
    def heads(self) -> dict[str, int]:
        """The last number of each stream. No line below one may appear later."""

    @abstractmethod
    def read(self, stream: str, after: int) -> Iterator[Line]:
        """In order, at a cost that follows what is returned."""

    @abstractmethod
    def notes(self) -> dict[str, str]:
        """By name, which is of lower-case letters, digits and hyphens."""

    @abstractmethod
    def commit(
        self, added: Sequence[Line], erased: Sequence[Line], notes: Mapping[str, str]
    ) -> int:
        """Append lines, put others in the place of those with their numbers, and set notes.

        It is all or nothing. Raise `BusyError` if someone else got in first, and the exchange
        starts again. Returns how many of `erased` this user may not change.
        """

    def history(self) -> str | None:
        """Where erased lines can still be found, if `rewrite` would end that."""
        return None

    def rewrite(self) -> None:
        """Drop that history."""
        return


class Transport(ABC):
    """A way to reach one kind of remote."""

    name: str
    order: int = 50
    """Of those that accept an address, the lowest takes it."""

    @abstractmethod
    def accepts(self, address: str) -> bool: ...

    @abstractmethod
    def connect(
        self, address: str, workspace: Path, *, interactive: bool
    ) -> AbstractContextManager[Channel]:
        """`workspace` is this remote's own folder, which may be deleted between exchanges.

        Unless it is `interactive`, nobody is there to type a password.
        """
