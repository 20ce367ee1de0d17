"""Redacting the strings in a plugin's event."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from munshi.base.errors import InputError
from munshi.store.log.envelope import Event
from munshi.text.redaction import MASK, redact

E = TypeVar("E", bound=Event)

_Labelled = tuple[object, str]
_LONGEST_SECRET = 500


def redacted(event: E) -> E:
    """Return the event with its secrets masked, at any depth, and with every type as it was.

    It works on the stored form, so that any type which can be stored is covered.
    """
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(event))
    labelled = set(_labelled(stored))
    if not labelled and _cleaned(stored, labelled) == stored:
        return event

    def rebuilt(masked: set[_Labelled]) -> E:
        clean = msgspec.msgpack.encode(_cleaned(stored, masked))
        return msgspec.msgpack.decode(clean, type=type(event))

    with suppress(msgspec.ValidationError):
        return rebuilt(labelled)
    # Some field that is named like a secret holds no free text, but a UUID or an enum's member.
    masked: set[_Labelled] = set()
    for candidate in labelled:
        with suppress(msgspec.ValidationError):
            rebuilt(masked | {candidate})
            masked.add(candidate)
    try:
        return rebuilt(masked)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{type(event).__name__} holds a secret, and is not valid with it masked: {error}",
            hint=f"Leave the secret out, or let the field hold {MASK}. Nothing was written.",
        ) from None


def _cleaned(value: Any, masked: set[_Labelled], label: object = None) -> Any:
    if isinstance(value, str):
        return MASK if (label, value) in masked else redact(value)
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):  # Bytes that are not text stay as they are.
            return redact(value.decode()).encode()
    if isinstance(value, dict):
        return {_cleaned(key, masked): _cleaned(item, masked, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_cleaned(item, masked, label) for item in value)
    return value


def _labelled(value: Any, label: object = None) -> Iterator[_Labelled]:
    """Yield the strings that only their field's name shows to be secret, such as a `password`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _labelled(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _labelled(item, label)
    elif isinstance(value, str) and isinstance(label, str) and len(value) <= _LONGEST_SECRET:
        alone, named = redact(value), redact(f'{label}: "{value}"')
        if alone == value and named == f'{label}: "{MASK}"':
            yield label, value
