"""What a log knows of itself."""

import secrets

import msgspec

from munshi.base.errors import StoreError
from munshi.store.log.frames import frame

FORMAT = 1


class Header(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    secret: bytes = msgspec.field(default_factory=secrets.token_bytes)
    head: int = 0
    stamp: int = 0
    sequences: dict[str, int] = {}  # The last that is held, by origin.
    origin: str = ""
    place: bytes = b""  # Where `origin` was taken. A copy is elsewhere, and so takes its own.

    def sealed(self) -> bytes:
        return frame(msgspec.msgpack.encode(self))


class HeaderPrefix(msgspec.Struct):
    """The part of a header that no later format may change."""

    format: int
    head: int


_HEADERS, _PREFIXES = msgspec.msgpack.Decoder(Header), msgspec.msgpack.Decoder(HeaderPrefix)


def prefix_of(content: bytes) -> HeaderPrefix:
    gist = _PREFIXES.decode(content)
    require_format(gist.format)
    return gist


def header_of(content: bytes) -> Header:
    prefix_of(content)
    return _HEADERS.decode(content)


def require_format(found: int) -> None:
    if found > FORMAT:
        raise NewerError(
            f"a newer Munshi wrote this in format {found}, and this one knows format {FORMAT}.",
            hint="Upgrade Munshi. Nothing was changed.",
        )


class NewerError(StoreError):
    """Writing to it could undo what a later format relies on."""
