"""Reading text and JSON Lines files, with their byte-order marks, line endings and damage."""

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from munshi.base.errors import InputError
from munshi.text.bounded import MAX_FILE_BYTES, read_file

MAX_LINE_CHARS = 64_000_000  # A transcript's line can hold an image.

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")

Skip = Callable[[InputError], None]
"""A function to call with what cannot be read. Unless it raises, the reading goes on."""


def refuse(error: InputError) -> None:
    """Raise the error: the `Skip` that skips nothing."""
    raise error


def text_of(path: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a UTF-8 file, with any line ending made a newline."""
    try:
        return re.sub(r"\r\n?", "\n", read_file(path, most_bytes).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _not_text(path) from None


def json_of(text: str) -> Any:
    """Parse JSON. Half an emoji, which JavaScript leaves when it cuts a string, becomes U+FFFD."""
    value = json.loads(text)
    if not _ESCAPED_SURROGATE.search(text):
        return value
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


@contextmanager
def opened(path: Path, skip: Skip = refuse) -> Iterator[BinaryIO]:
    """Open a file for reading. One that ends in .zst is decompressed, as far as it is sound."""
    with path.open("rb") as file:
        if path.suffix != ".zst":
            yield file
            return
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            yield io.BufferedReader(cast(io.RawIOBase, reader))
        except zstandard.ZstdError as error:
            skip(InputError(f"{path} is damaged: {error}.", hint="Import an undamaged copy."))


def last_rows(path: Path, most_bytes: int) -> Iterator[dict[str, Any]]:
    """Yield the first object of a JSON Lines file and those at its end, less any that is broken."""
    with path.open("rb") as file:
        first = file.readline(most_bytes)
        file.seek(max(len(first), file.seek(0, os.SEEK_END) - most_bytes))
        lines = [first, *file.read().split(b"\n")]
    for line in lines:
        try:
            row = json_of(line.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            continue  # It is part of a line, or an import reports it.
        if isinstance(row, dict):
            yield row


def json_lines(
    path: Path, skip: Skip = refuse, *, cut: Skip | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the objects of a JSON Lines file, each with its line number.

    `cut` is called in place of `skip` for an unfinished last line, as of a file being written.
    """
    with (
        opened(path, skip) as file,
        io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape") as lines,
    ):
        for number, line in enumerate(iter(partial(lines.readline, MAX_LINE_CHARS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARS:
                raise InputError(
                    f"{path}, line {number}, is over {MAX_LINE_CHARS:,} characters long.",
                    hint="Split or remove it, in a copy of the file.",
                )
            if not line.strip():
                continue
            try:
                row = json_of(line.encode(errors="surrogateescape").decode())
                if not isinstance(row, dict):
                    raise ValueError("it is not an object")
            except (ValueError, RecursionError) as error:
                unfinished = not line.endswith("\n") and not line.rstrip().endswith("}")
                half = unfinished and line.lstrip().startswith("{")
                ((half and cut) or skip)(_bad_line(f"{path}, line {number},", error, half))
            else:
                yield number, row


def _bad_line(place: str, error: Exception, half: bool) -> InputError:
    if isinstance(error, UnicodeDecodeError) and not half:
        return _not_text(place)
    cause = error.msg if isinstance(error, json.JSONDecodeError) else error
    return InputError(
        f"{place} is not JSON Lines: {'it is cut off' if half else cause}.",
        hint="Each line must be one whole JSON object. Fix or remove it.",
    )


def _not_text(place: Path | str) -> InputError:
    return InputError(f"{place} is not UTF-8 text.", hint="Save it as UTF-8.")
