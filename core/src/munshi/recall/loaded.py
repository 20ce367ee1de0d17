"""What a host puts before its model by itself, such as AGENTS.md. None of it is told again."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from munshi.base.files import stamp_of

_MARKER = re.compile(r"^\s*\d+[.)]\s")
_SHORTEST = 8
_MAX_CHARS = 1_000_000
_UNDER = " › "  # Between a heading and what an import found under it.


class HostInstructions:
    """The instruction files that a host loads by itself.

    They are read as they are now, so a line that is moved out of one is told again.
    """

    def __init__(
        self,
        files: Callable[[], Iterable[Path]] = tuple,
        part: Callable[[Path, str], str] = lambda _, text: text,
    ) -> None:
        self._files, self._part = files, part

    def __contains__(self, text: object) -> bool:
        """Say whether a file has a text as whole lines. Part of a line could mean the opposite."""
        if not self._texts or len(_lines(str(text))) < _SHORTEST:
            return False
        parts = [_lines(part) for part in str(text).split(_UNDER)]
        return any(_in_order(parts, file) or _lines(str(text)) in file for file in self._texts)

    @cached_property
    def _texts(self) -> list[str]:
        files = filter(Path.is_file, self._files())
        return [_read(file, stamp_of(file), self._part) for file in files]


def _in_order(parts: list[str], lines: str) -> bool:
    start = 0
    for part in parts:
        if (found := lines.find(part, start)) < 0:
            return False
        start = found + len(part) - 1  # One line break ends this part and begins the next.
    return True


@lru_cache(64)
def _read(file: Path, stamp: object, part: Callable[[Path, str], str]) -> str:
    """Return the start of a file. What lies past the limit may be told again, which is harmless."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(_MAX_CHARS)
    except PermissionError:
        return ""  # The host cannot have loaded it either.
    return _lines(part(file, text if len(text) < _MAX_CHARS else text.rpartition("\n")[0]))


def _lines(text: str) -> str:
    """Reduce a text to its letters and digits, in lower case, with a break around each line."""
    kept = ("".join(re.findall(r"[^\W_]+", _MARKER.sub("", line))) for line in text.splitlines())
    return "\n{}\n".format("\n".join(filter(None, kept)).casefold())
