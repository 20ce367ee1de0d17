"""Masking the secrets in stored events, so that each quote still matches its episode."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from munshi.purge import fields
from munshi.purge.tombstones import Tombstones
from munshi.store.log.envelope import Record, is_ours
from munshi.text.redaction import MASK, redact

_SHORTEST_PIECE = 4  # A shorter piece of a secret could be part of anything.
_UNLIKE_A_WORD = re.compile(r"\d|[^\w\s./:-]")


class Hidden(NamedTuple):
    """A span that redaction took out, with what it left there: the mask, or nothing."""

    start: int
    end: int
    left: str


class _MaskedText(NamedTuple):
    text: str
    masked: str
    hidden: list[Hidden]


class Masker:
    """The masking that tombstones record, applied to events in the log's order."""

    def __init__(self, tombstones: Tombstones) -> None:
        self._tombstones = tombstones
        self._episodes: dict[str, _MaskedText] = {}

    def masked(self, record: Record, body: Any) -> Any:
        """Return an event's body with its secrets masked, and its quotes made to match."""
        tombstones, ours = self._tombstones, is_ours(record.type)
        sources = [self._episodes[name] for name in record.sources if name in self._episodes]
        named = bool(sources) or not tombstones.masked_events.isdisjoint(
            [record.id, *record.sources]
        )
        if not (named or tombstones.secrets):
            return body
        said = [text for _, text in fields.texts(body, ours=ours)]
        if not (named or any(tombstones.secrets.find("\0".join(said)))):
            return body
        own = [self._hide(text) for text in said]
        quotes = [text for name, text in fields.texts(body, ours=ours) if name == "quote"]
        pieces = {piece for text in [*own, *sources] for piece in _pieces(text, quotes)}
        words = "|".join(map(re.escape, sorted(pieces, key=lambda piece: (-len(piece), piece))))
        repeats = re.compile(rf"(?<!\w)(?:{words})(?!\w)", re.IGNORECASE)

        def mask(name: str, text: str) -> str:
            quoted = (source for source in sources if name == "quote" and text in source.text)
            if episode := next(quoted, None):
                return _requoted(text, episode)
            new = self._hide(text).masked
            return redact(repeats.sub(MASK, new)) if pieces else new

        new = fields.rewritten(body, mask, ours=ours)
        if record.subject and record.type.startswith("episode.") and new["text"] != body["text"]:
            before, after = body["text"], new["text"]
            self._episodes[record.subject] = _MaskedText(before, after, hidden_in(before, after))
        return new

    def _hide(self, text: str) -> _MaskedText:
        masked = redact(self._tombstones.masked(redact(text)))
        if masked != text and not masked.strip():
            masked = MASK  # All of it was private, and no turn or belief may be empty.
        return _MaskedText(text, masked, hidden_in(text, masked))


def secrets_in(text: str, masked: str) -> Iterator[str]:
    """Yield the secrets that were masked in a text."""
    for start, end, left in hidden_in(text, masked):
        if left and (secret := text[start:end]) and MASK not in secret:
            yield secret


def is_distinctive(secret: str) -> bool:
    """Say whether a secret can be masked anywhere. A password such as "postgres" cannot."""
    return len(secret) >= 16 or (len(secret) >= 8 and bool(_UNLIKE_A_WORD.search(secret)))


def hidden_in(text: str, masked: str) -> list[Hidden]:
    """Work out which spans of a text are missing from its masked form."""
    if text == masked:
        return []
    hidden, at, parts = list[Hidden](), 0, masked.split(MASK)
    for number, part in enumerate(parts):
        rest, left = part, MASK if number else ""
        while rest or left:
            size = len(rest)
            earliest = at + (len(MASK) if left and text.startswith(MASK, at) else 0)
            if number == len(parts) - 1 and text.endswith(rest, at):
                start = len(text) - size
            else:  # A private span may have stood inside this part, so less of it may be found.
                while (start := text.find(rest[:size], max(earliest, at + bool(left)))) < 0:
                    if not (size := size // 2):
                        return [*hidden, Hidden(at, len(text), left)]
                while size < len(rest) and text.startswith(rest[size], start + size):
                    size += 1
            if left or start > at:
                hidden.append(Hidden(at, start, left))
            at, rest, left = start + size, rest[size:], ""
    return [*hidden, Hidden(at, len(text), "")] if at < len(text) else hidden


def _pieces(episode: _MaskedText, quotes: list[str]) -> Iterator[str]:
    """Yield each hidden span and each quoted part of one, unless the masked text shows it too."""
    windows = [(at, at + len(q)) for q in quotes if (at := episode.text.find(q)) >= 0]
    for start, end, _ in episode.hidden:
        for first, last in [(start, end), *windows]:
            piece = episode.text[max(start, first) : min(end, last)].strip().rstrip(".")
            if len(piece) >= _SHORTEST_PIECE and piece.lower() not in episode.masked.lower():
                yield piece


def _requoted(quote: str, episode: _MaskedText) -> str:
    """Return the part of the masked episode that stands where the quote did."""
    if quote not in episode.masked:
        first = episode.text.index(quote)
        last, parts, at = first + len(quote), [], first
        for start, end, left in episode.hidden:
            if start < last and end > first:
                parts += [episode.text[at:start], left]
                at = end
        quote = "".join([*parts, episode.text[at:last]])
    if (alone := redact(quote)) != quote:  # Out of its context, a part of it looks like a secret.
        quote = max(alone.split(MASK), key=len)
    return quote if quote in episode.masked else ""
