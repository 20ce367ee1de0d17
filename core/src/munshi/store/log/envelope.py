"""Events, and the envelope that each is stored in."""

import re
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from munshi.base.errors import DamagedError
from munshi.store.log.frames import frame, unframe

MAX_LABEL_CHARS = 200  # A type, scope, subject or batch. Other stores refuse a longer one.


class Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An immutable fact. Subclasses give a versioned tag, such as `tag="note.taken.v1"`.

    Begin it with the plugin's name: the first words of Munshi's own tags are refused.
    A field with a default may be added later. Any other change needs a new tag and an `Upcaster`.
    """

    def without_words(self) -> "Event | None":
        """Return what a purge leaves of this event. By default nothing, and its subject goes too.

        Override this where an event would be missed, as one that ends a belief would.
        """
        return None


class Erased(Event, frozen=True, tag="erased"):
    """A stand-in for each erased event of a projection's other types, if it follows this one."""


class Record(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An event's envelope."""

    position: int
    """Its place in this store's log. Another store may give it another."""
    id: str
    """Its id, the same in every store. Ids sort by when they were written."""
    origin: str
    """The store that wrote it, where it is number `sequence`."""
    sequence: int
    at: datetime
    """When it was said, which may be long before it was written."""
    scope: str
    """"global", or one of a `Project.scopes`."""
    type: str
    subject: str | None
    """The id of the episode or belief that it is about."""
    sources: tuple[str, ...]
    """The ids of the episodes and beliefs that its words came from."""
    batch: str
    """The command, dream or import that wrote it."""
    key: bytes | None  # For idempotence: a second append with the same key adds nothing.
    body: bytes | None  # Raw, so that unknown types survive. None once erased.


class Entry(NamedTuple):
    """An event with its envelope."""

    record: Record
    event: Event


_OURS = re.compile(
    r"batch|belief|dream|episode|erased|event|import|munshi|project|proposal|recall|store|task"
)
_ENCODER = msgspec.msgpack.Encoder()
_DECODER = msgspec.msgpack.Decoder(Record)


def tag_of(kind: type[Event]) -> str:
    return str(kind.__struct_config__.tag)


def is_ours(tag: str) -> bool:
    """Say whether a tag begins with a word that is reserved for Munshi's own events."""
    return bool(_OURS.fullmatch(tag.partition(".")[0]))


def new_id() -> str:
    """Make an id: random, so a short prefix is unique, and led by a letter, so never a number."""
    return "abcdef"[secrets.randbelow(6)] + secrets.token_hex(8)[1:]


def author_of(record: Record) -> str:
    """Return the origin that wrote an event. It stays in the id even if a fork moves the event."""
    return record.id.partition("-")[2]


def written_at(event_id: str) -> datetime:
    return datetime.fromtimestamp(int(event_id[:12], 16) / 1000, UTC)


def looks_like_id(text: str) -> bool:
    return bool(re.fullmatch(r"[a-f][0-9a-f]{15}", text))


def next_stamp(last: int, now: datetime) -> int:
    """Advance the hybrid logical clock: milliseconds, then a counter. It never runs backwards."""
    return max(last + 1, int(now.timestamp() * 1000) << 16)


def seal(record: Record) -> bytes:
    """Encode a record as a checksummed frame."""
    return frame(_ENCODER.encode(record))


def unseal(position: int, value: bytes) -> Record:
    """Decode the frame that is stored at a position, or raise `DamagedError`."""
    if (content := unframe(value)) is None:
        raise DamagedError(f"event {position} in the log fails its checksum.")
    if not is_record(content) or (record := unpack(content)).position != position:
        raise DamagedError(f"event {position} is missing from the log.")
    return record


def unpack(content: bytes) -> Record:
    return _DECODER.decode(content)


def is_record(content: bytes) -> bool:
    """Say whether a frame holds an event, which is an array, and not a header, which is a map."""
    return 0x90 <= content[0] <= 0x9F
