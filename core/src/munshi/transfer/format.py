"""The contract for a format, and its helpers for reading files."""

import copy
import re
from abc import abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from munshi.base.errors import InputError
from munshi.episodes.model import Turn
from munshi.text.bounded import MAX_FILE_BYTES
from munshi.text.times import Stamp
from munshi.transfer.branches import Link, rewound_rows
from munshi.transfer.export import Export
from munshi.transfer.items import Item
from munshi.transfer.lines import Skip, json_lines, json_of, last_rows, opened, refuse, text_of

T = TypeVar("T")

_TAIL_BYTES = 2 << 20


class Format:
    """A kind of file that a memory can be imported from, or exported to.

    Override `recognises` and `read` to import, and `write` to export.
    """

    name: str
    title: str = "its program"
    """The program that writes it, for messages such as "this is not in TITLE's format"."""
    aliases: tuple[str, ...] = ()
    order: int = 50
    """The priority: of the formats that recognise a path, the lowest is used."""
    foreign: bool = False
    """Whether anyone may have made it, so that its beliefs wait unless the user trusts it."""
    redacts: bool = False
    """Whether `write` honours `Export.redacted`."""
    skip: Skip = staticmethod(refuse)
    """The function to call with what cannot be read, before going on. An import lists each."""
    passed_over: Callable[[str], None] = staticmethod(lambda _: None)
    """The function to call with the kind of each thing that is not understood, for a count."""

    def recognises(self, path: Path) -> bool:
        """Say, from a quick look, whether a file or a folder is in this format."""
        return False

    def places(self, project: Path) -> Iterable[Path]:
        """List where a source usually is, for `munshi import` with no path. None need exist."""
        return ()

    def read(self, path: Path) -> Iterator[Item]:
        """Yield items as they are read, and never write to the source.

        An import reads its source through once before it writes, so an `InputError` adds nothing.
        """
        raise InputError(f"{self.name} cannot be imported.", hint="Export in another format.")

    def write(self, export: Export[Any]) -> None:
        """Write `export.parts` to its `file` or `folder`, and count them in its `items`."""
        raise InputError(f"{self.name} cannot be exported.", hint="See `munshi export --help`.")

    def rows(
        self, file: Path, shape: type[T], wanted: Callable[[Any], object] = lambda _: True
    ) -> Iterator[T]:
        """Yield the `wanted` rows of a JSON Lines file as `shape`. An absent file has none."""
        for number, row in json_lines(file, self.skip) if file.exists() else ():
            yield from self.shaped([row], shape, f"{file}, line {number}", wanted)

    def shaped(
        self,
        rows: Iterable[Any],
        shape: type[T],
        place: str,
        wanted: Callable[[Any], object] = lambda _: True,
    ) -> Iterator[T]:
        """Yield the `wanted` rows as `shape`, and skip those that do not fit.

        The message names a skipped row by `place`, in which {n} stands for its number.
        """
        for number, row in enumerate(rows, 1):
            try:
                found = [_convert(row, shape)] if wanted(row) else []
            except (
                msgspec.ValidationError,
                AttributeError,
                OverflowError,
                RecursionError,
            ) as error:
                named = place.replace("{n}", str(number))
                problem = f"{named}, is not in {self.title}'s format: {error}"
                self.skip(InputError(problem, hint="Fix it in a copy, and import the copy."))
            else:
                yield from found

    def text(self, file: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
        """Read a whole file. Raise `InputError` if it is too large, or is not UTF-8."""
        return text_of(file, most_bytes)

    def parsed(self, text: str, shape: type[T], place: object) -> T:
        """Parse a JSON document as `shape`. Raise an `InputError` naming `place` if that fails."""
        try:
            return _convert(json_of(text), shape)
        except (ValueError, OverflowError, RecursionError, msgspec.ValidationError) as error:
            raise InputError(
                f"{place} is not in {self.title}'s format: {error}",
                hint="Fix it in a copy, or export it again. Nothing was imported.",
            ) from None


def _convert(row: Any, shape: type[T]) -> T:
    """Convert a row. If it does not fit as it is, count a null as absent and "0.9" as a number."""
    try:
        return msgspec.convert(row, shape, dec_hook=_stamp)
    except msgspec.ValidationError:
        return msgspec.convert(_without_nulls(row), shape, dec_hook=_stamp, strict=False)


def _stamp(_: type, value: object) -> Stamp:
    return Stamp.of(value)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value


class Transcripts(Format):
    """A host's record of its sessions: a JSON Lines file for each, or a folder of those."""

    order = 30
    mark: bytes
    """A pattern by which a transcript is recognised, in one of its first 50 lines."""
    patterns: tuple[str, ...] = ("*.jsonl", "*.jsonl.zst")
    """The names of transcripts, as globs."""
    beside: tuple[str, ...] = ()
    """The host's other files in the same folders, as globs. An import counts any further ones."""
    live: bool = False
    """Whether a hook is reading, so that `rows` gives only a file's first row and its last 2 MB."""
    _expected = _strange = 0  # How many rows of one file were of a known kind, and of no such kind.

    @abstractmethod
    def turns(self, file: Path) -> Iterator[Turn | None]:
        """Yield one file's turns, each with its session, time, id and origin. None is skipped."""

    def files(self, path: Path) -> list[Path]:
        """List every file under a path, whether it is a transcript or not."""
        return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]

    def recognises(self, path: Path) -> bool:
        found = (file for pattern in self.patterns for file in path.rglob(pattern))
        files = islice(filter(Path.is_file, found), 20) if path.is_dir() else [path]
        return any(map(self._is_marked, files))

    def read(self, path: Path) -> Iterator[Turn]:
        if path.is_file() and not self.recognises(path):
            raise InputError(
                f"{path} is not a transcript of {self.title}.", hint="Leave out --format."
            )
        for file in self.files(path):
            if file == path or any(map(file.match, self.patterns)):
                yield from self._read(file)
            elif re.search(r"\.jsonl\b", file.name):
                self.skip(InputError(f"{file} was not read.", hint="Unpack or rename it."))
            elif not any(map(file.match, (".*", *self.beside))):
                self.passed_over(f"file ending in {file.suffix}" if file.suffix else "other file")

    def rows(
        self, file: Path, shape: type[T], wanted: Callable[[Any], object] = lambda _: True
    ) -> Iterator[T]:
        if self.live:
            return self.shaped(last_rows(file, _TAIL_BYTES), shape, str(file), wanted)
        return super().rows(file, shape, wanted)

    def wants(self, kind: object, wanted: Container[str], idle: Container[str], noun: str) -> bool:
        """Say whether a kind of row or part is `wanted`. Count one that is not `idle` either."""
        name = str(kind)
        if name in wanted or name in idle:
            self._expected += 1
        else:
            self._strange += 1
            self.passed_over(f"{noun} of type {name}" if kind else f"{noun} with no type")
        return name in wanted

    def abandoned(self, links: Sequence[tuple[str, str | None, str]]) -> set[str]:
        """Return the ids of the rows that were rewound past, given each row's id, parent and kind.

        A kind is "prompt", "step" or "aside". Of prompts that follow the same row, with only
        asides between, the one whose branch was written to last stands.
        """
        return rewound_rows([Link._make(link) for link in links])

    def rewound(self, *files: str | Path | None) -> list[Turn]:
        """For a hook: list the recent prompts that were rewound past, and not sent again."""
        reader = self.quiet()
        reader.live = True
        there = (Path(file) for file in files if file and Path(file).is_file())
        turns = (turn for file in there for turn in reader.turns(file))
        prompts = [turn for turn in turns if turn and turn.role == "user"]
        standing = {turn.text for turn in prompts if not turn.rewound}
        return [turn for turn in prompts if turn.text not in standing]

    def quiet(self) -> Self:
        """Return a copy that reports nothing, for a look at a file that is not being imported."""
        reader = copy.copy(self)
        reader.skip, reader.passed_over = lambda _: None, lambda _: None
        return reader

    def _read(self, file: Path) -> Iterator[Turn]:
        self._expected = self._strange = 0
        silent = True
        for turn in filter(None, self.turns(file)):
            files = tuple(name.removeprefix(f"{turn.origin}/") for name in turn.files)
            yield msgspec.structs.replace(turn, agent=self.name, files=files)
            silent = False
        if not silent:
            return
        known = (self._expected and not self._strange) or not file.stat().st_size
        if known or self._is_marked(file):
            self.passed_over("file with no turns")
        else:
            problem = f"{file} is not a transcript of {self.title}."
            self.skip(InputError(problem, hint="Import it by itself."))

    def _is_marked(self, file: Path) -> bool:
        with opened(file, lambda _: None) as lines:
            first = islice(iter(partial(lines.readline, 1 << 20), b""), 50)
            return any(re.search(self.mark, line) for line in first)
        return False  # It is damaged, which reading it reports.
