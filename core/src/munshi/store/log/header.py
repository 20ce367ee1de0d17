"""The log's header, and the version of the storage format."""

import secrets

import msgspec

from munshi.base.errors import StoreError
from munshi.store.log.frames import frame

FORMAT = 1


class Header(msgspec.Struct, kw_only=True):
    """The log's own state, which is rewritten with each commit."""

    format: int = FORMAT
    secret: bytes = msgspec.field(default_factory=secrets.token_bytes)  # The key of `Log.digest`.
    head: int = 0  # The position of the last event.
    stamp: int = 0  # The latest time on the hybrid logical clock.
    sequences: dict[str, int] = {}  # The last sequence number held, by origin.
    origin: str = ""
    place: bytes = b""  # A digest of machine and file. A copy differs, so it gets a new `origin`.

    def sealed(self) -> bytes:
        return frame(msgspec.msgpack.encode(self))


class HeaderPrefix(msgspec.Struct):
    """The part of a header that no later format may change."""

    format: int
    head: int


_HEADERS, _PREFIXES = msgspec.msgpack.Decoder(Header), msgspec.msgpack.Decoder(HeaderPrefix)


def prefix_of(content: bytes) -> HeaderPrefix:
    prefix = _PREFIXES.decode(content)
    require_format(prefix.format)
    return prefix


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
    """The data is in a newer format. Writing to it could undo what that format relies on."""
