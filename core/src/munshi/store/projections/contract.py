"""What a projection is, and the rows that it keeps."""

import hashlib
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

import lmdb
import msgspec

from munshi.store.log.envelope import Entry, Event
from munshi.store.log.opening import DAMAGE

V = TypeVar("V")
Key = tuple[str | int, ...]
"""A row's key."""

_MAX_PART_BYTES = 120  # LMDB takes keys of up to 511 bytes.
_CRC_RESIDUE = 0x2144DF1C  # The CRC of anything that ends in its own CRC.


class Table(Generic[V]):
    """Rows of one type, in the order of their keys. A key has up to four parts.

    A part is a text, or a whole number that is not negative. `kind` is any type that msgspec can
    decode, as in `Table("counts", int)`.
    """

    def __init__(self, name: str, kind: type[V] | Any) -> None:
        self.prefix = name.encode() + b"\0"
        self.decode = msgspec.msgpack.Decoder[V](kind).decode

    def key(self, parts: Key) -> bytes:
        return self.prefix + b"".join(map(_encode_part, parts))


def _encode_part(part: str | int) -> bytes:
    if isinstance(part, int):
        return part.to_bytes(8)
    raw = part.encode()
    if len(raw) > _MAX_PART_BYTES or b"\0" in raw:
        raw = hashlib.sha256(raw).hexdigest().encode()
    return raw + b"\0"


class Rows:
    """A projection's rows at one moment. They can be changed only inside `Projection.apply`."""

    def __init__(
        self, transaction: "lmdb.Transaction[bytes]", build: str, fail: Callable[[str], NoReturn]
    ) -> None:
        self.build = build  # Changes with each rebuild, which tells caches to start again.
        self._transaction = transaction
        self._fail = fail
        self._written: dict[bytes, bytes | None] = {}

    def get(self, table: Table[V], *key: str | int) -> V | None:
        """Return the row with exactly this key, if there is one."""
        value = self.get_raw(table.key(key))
        return None if value is None else table.decode(value)

    def scan(self, table: Table[V], *key: str | int, starting: str = "") -> Iterator[V]:
        """Yield the rows whose key begins with these parts, and its next part with `starting`."""
        prefix = table.key(key) + starting.encode()[:_MAX_PART_BYTES]
        return (table.decode(value) for _, value in self.scan_raw(prefix))

    def put(self, table: Table[V], key: Key, value: V) -> None:
        """Write a row, replacing any that has its key."""
        self.put_raw(table.key(key), msgspec.msgpack.encode(value))

    def delete(self, table: Table[V], *key: str | int) -> None:
        """Remove the row with exactly this key, if there is one."""
        self._transaction.delete(raw := table.key(key))
        self._written[raw] = None

    def get_raw(self, key: bytes) -> bytes | None:
        try:
            if (value := self._transaction.get(key)) is not None:
                return self._checked(key, value)
            self._seek(key)
        except DAMAGE as error:
            self._fail(str(error))
        return None

    def scan_raw(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        try:
            for key, sealed in self._seek(prefix) or ():
                value = self._checked(key, sealed)
                if not key.startswith(prefix):
                    return
                yield key, value
        except DAMAGE as error:
            self._fail(str(error))

    def put_raw(self, key: bytes, value: bytes) -> None:
        """Write a row's bytes with a checksum, since LMDB would hand back a damaged row."""
        sealed = value + zlib.crc32(value, zlib.crc32(key)).to_bytes(4, "little")
        self._transaction.put(key, sealed)
        self._written[key] = sealed

    def _seek(self, key: bytes) -> "lmdb.Cursor[bytes] | None":
        """Return a cursor at the first row from `key` on, or None if there is none.

        A search that a damaged key misled ends beside that key, so both sides are checked.
        """
        cursor = self._transaction.cursor()
        found = bool(key) and cursor.set_range(key)
        if found:
            self._checked(*cursor.item())
        if key and (cursor.prev() if found else cursor.last()):
            self._checked(*cursor.item())
            misled = cursor.key() >= key
            found = cursor.next()
        else:
            misled, found = False, cursor.first()
        if misled or (found and cursor.key() < key):
            self._fail("its rows are out of order")
        return cursor if found else None

    def _checked(self, key: bytes, value: bytes) -> bytes:
        if zlib.crc32(value, zlib.crc32(key)) != _CRC_RESIDUE:
            self._fail("a row fails its checksum")
        return value[:-4]


class Projection(ABC):
    """Rows worked out from events alone: no clock, randomness, network or model.

    Raise `version` whenever `apply` changes, and the rows are built anew. Until they are whole,
    hooks are served from the old ones, if those are of `oldest_readable` or later.
    """

    name: ClassVar[str]
    """The name that `Memory.rows` and `munshi rebuild` take. No other plugin may have it."""
    version: ClassVar[int]
    oldest_readable: ClassVar[int] = 1
    follows: ClassVar[tuple[type[Event], ...]]
    """The types of event that it is given, from every project, with old versions upcast."""

    @abstractmethod
    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        """Update the rows with the next events. The result must not depend on their batching."""
