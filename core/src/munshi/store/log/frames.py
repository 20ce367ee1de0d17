"""Checksummed frames. The log's values are frames, and a backup is a run of them."""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

_MARK = b"\xffMu\xfe"  # Never part of UTF-8, so no stored text can pass for a frame.
_START = struct.Struct(">4sII")


def frame(content: bytes) -> bytes:
    return _START.pack(_MARK, len(content), zlib.crc32(content)) + content


def unframe(value: bytes) -> bytes | None:
    """Return a frame's content, or None if the frame is damaged."""
    content = value[_START.size :]
    sound = value[: _START.size] == _START.pack(_MARK, len(content), zlib.crc32(content))
    return content if sound else None


def frames_in(path: Path) -> Iterator[bytes]:
    """Yield every sound frame in a file, whatever lies between them. LMDB never sees the file."""
    if not path.is_file() or not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = 0
        while 0 <= (at := data.find(_MARK, at)) <= len(data) - _START.size:
            end = at + _START.size + _START.unpack_from(data, at)[1]
            content = unframe(data[at:end]) if end <= len(data) else None
            at = end if content else at + 1
            if content:
                yield content
