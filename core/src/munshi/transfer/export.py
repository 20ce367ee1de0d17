"""What a format is handed to write out, and what keeps a folder of it current."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Generic

from munshi.base.errors import InputError
from munshi.base.files import replacing
from munshi.base.vocabulary import MemoryT
from munshi.beliefs.model import Belief
from munshi.transfer.items import SourceBelief


@dataclass(frozen=True)
class Part(Generic[MemoryT]):
    """One project's own beliefs, or the global ones."""

    memory: MemoryT
    origin: str | None
    """The project's folder, or else its name. None for the global ones."""
    name: str
    """A name that no other part has."""
    beliefs: Sequence[Belief]
    """The beliefs as stored, with no decay, oldest first. All but the forgotten ones are here."""

    def described(self, belief: Belief) -> SourceBelief:
        """Return a belief with all that an import needs to make it again."""
        same = ("id", "status", "author", "at", "superseded_by", "pinned", "evidence")
        return SourceBelief(
            **{name: getattr(belief, name) for name in same},
            claim=belief.claim,
            origin=self.origin,
            everywhere=self.origin is None,
            updated=belief.ended or belief.affirmed,
            merged=belief.merged,
            confirmed=belief.confirmed or belief.kind == "identity",  # Or it would be waiting.
            note=None if belief.merged else belief.note,
        )


@dataclass
class Export(Generic[MemoryT]):
    """What a format is to write, and where."""

    parts: Sequence[Part[MemoryT]]
    output: Path | BinaryIO
    redacted: bool = False
    """Whether the user asked for the redacted form. See `Format.redacts`."""
    items: int = 0
    """How many items were written. `Format.write` sets it."""
    notes: list[str] = field(default_factory=list)
    """Messages from `Format.write` to the user, such as what it removed."""

    @contextmanager
    def file(self) -> Iterator[BinaryIO]:
        """Open the output as a file. It replaces any file there only once it is complete."""
        if not isinstance(self.output, Path):
            yield self.output
            return
        if self.output.is_dir() or not self.output.parent.is_dir():
            raise InputError(
                f"cannot write {self.output}.", hint="Name a file in a folder that exists."
            )
        with replacing(self.output) as file:
            yield file

    def folder(self) -> Path:
        """Return the output as a folder, which may not exist yet."""
        if not isinstance(self.output, Path) or self.output.is_file():
            raise InputError("this format writes a folder.", hint="Name one with --output.")
        return self.output


@dataclass(frozen=True, kw_only=True)
class Mirror:
    """A folder of a plugin's own, which Munshi keeps current with the log and purges with it."""

    name: str
    folder: Path
    refresh: Callable[[Export[Any]], None]
    """Updates the folder, after a command that wrote and in the daemon. It may propose changes."""
    erase: Callable[[Export[Any], Callable[[str], bool]], None]
    """Removes purged words, before the next `refresh`. It is given a test for a text with some."""
    changed: Callable[[], bool]
    """Says whether the folder was touched since `refresh`. It is asked often, so must be quick."""
