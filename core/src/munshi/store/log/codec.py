"""Reading the bodies of known event types, old versions included."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from munshi.base.errors import StoreError
from munshi.store.log.envelope import Event, Record, tag_of


@dataclass(frozen=True)
class Upcaster:
    """Turns an event of an old version into the next one as it is read. Steps chain."""

    old: type[Event]
    convert: Callable[[Any], Event]
    """A pure function from an `old` event to one of a later version."""


class Codec:
    """The decoder of event bodies, for the event types and upcasters that plugins offer."""

    def __init__(self, offered: Iterable[type[Event] | Upcaster]) -> None:
        self._decoders: dict[str, msgspec.msgpack.Decoder[Event]] = {}
        self._upcasters: dict[type[Event], Upcaster] = {}
        for item in offered:
            kind = item.old if isinstance(item, Upcaster) else item
            self._decoders[tag_of(kind)] = msgspec.msgpack.Decoder(kind)
            if isinstance(item, Upcaster):
                self._upcasters[kind] = item
        self._families = {family(tag) for tag in self._decoders}

    def misreads(self, kind: type[Event]) -> bool:
        """Say whether an event of this type would be read back as another, or not at all."""
        decoder = self._decoders.get(tag := tag_of(kind))
        return family(tag) in self._families and not (decoder and decoder.type is kind)

    def decode(self, record: Record) -> Event | None:
        """Return the event in its newest version, or None if it is erased or no plugin knows it."""
        if record.body is None or family(record.type) not in self._families:
            return None
        try:
            event = self._decoders[record.type].decode(record.body)
        except (KeyError, msgspec.DecodeError):
            raise StoreError(
                f"event {record.position} is a {record.type} that this install cannot read.",
                hint="A newer Munshi or plugin wrote it. Upgrade, then run `munshi rebuild`.",
            ) from None
        while upcaster := self._upcasters.get(type(event)):
            try:
                event = upcaster.convert(event)
            except MemoryError:
                raise
            except Exception as error:
                raise StoreError(
                    f"event {record.position} is a {record.type} that fails to convert: {error!r}.",
                    hint="Fix or upgrade the plugin that offers it, then run `munshi rebuild`.",
                ) from error
        return event


@cache
def family(tag: str) -> str:
    """Return a tag without its version."""
    return tag.rpartition(".v")[0] or tag
