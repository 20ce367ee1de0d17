"""Reading input whole, within limits on its size and nesting, so that it cannot exhaust memory."""

import re
import tomllib
from pathlib import Path
from typing import Any, BinaryIO

from munshi.base.errors import InputError

MAX_FILE_BYTES = 64_000_000
MAX_INPUT_BYTES = 10_000_000
TOO_DEEP = "it is nested too deeply"

# tomllib needs memory by the square of the number of parts in a dotted key.
_LONG_KEY = re.compile(
    r"""(?m)^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}"""
)


def read_stream(stream: BinaryIO, name: object, max_bytes: int) -> bytes:
    """Return all of a stream, or raise `InputError` as soon as it runs past `max_bytes`."""
    content = bytearray()
    for chunk in iter(lambda: stream.read1(1 << 16), b""):  # type: ignore[attr-defined]
        content += chunk
        if len(content) > max_bytes:
            raise InputError(
                f"{name} is larger than the limit of {max_bytes / 10**6:g} MB.",
                hint="Split or shorten it, or check that it is the one you meant.",
            )
    return bytes(content)


def read_file(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Return all of a file, or raise `InputError` if it holds more than `max_bytes`."""
    with path.open("rb") as file:
        return read_stream(file, path, max_bytes)


def parse_toml(text: str) -> dict[str, Any]:
    """Return the tables of a TOML text, or raise `ValueError` for one that cannot be read."""
    if _LONG_KEY.search(text):
        raise ValueError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
