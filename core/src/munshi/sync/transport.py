"""The contract for a transport: a system, such as git, through which stores exchange lines.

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
    """The stream's name, in hexadecimal digits."""
    number: int
    text: str
    """The content: JSON, with no line break."""


class Channel(ABC):
    """A remote, open for one exchange. If it cannot be read, raise `RemoteError`."""

    @abstractmethod
    def heads(self) -> dict[str, int]:
        """Return the last number of each stream. No line below it may appear later."""

    @abstractmethod
    def read(self, stream: str, after: int) -> Iterator[Line]:
        """Yield a stream's lines after a number, in order, at a cost in proportion to those."""

    @abstractmethod
    def notes(self) -> dict[str, str]:
        """Return the notes by name. A name has only lower-case letters, digits and hyphens."""

    @abstractmethod
    def commit(
        self, added: Sequence[Line], erased: Sequence[Line], notes: Mapping[str, str]
    ) -> int:
        """Append `added`, overwrite the lines that `erased` has numbers for, and set notes.

        It is all or nothing. Raise `BusyError` if someone else wrote first, and the exchange
        starts again. Return how many of `erased` this user may not change.
        """

    def history(self) -> str | None:
        """Say where erased lines can still be found, if `rewrite` would remove them."""
        return None

    def rewrite(self) -> None:
        """Drop the history that still holds erased lines."""
        return


class Transport(ABC):
    """A way to reach one kind of remote."""

    name: str
    order: int = 50
    """The priority: of the transports that accept an address, the lowest is used."""

    @abstractmethod
    def accepts(self, address: str) -> bool: ...

    @abstractmethod
    def connect(
        self, address: str, workspace: Path, *, interactive: bool
    ) -> AbstractContextManager[Channel]:
        """Open a remote for one exchange.

        `workspace` is this remote's own folder, which may be deleted between exchanges.
        Unless it is `interactive`, nobody is there to type a password.
        """
