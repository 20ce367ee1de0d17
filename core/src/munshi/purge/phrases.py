"""Recognising purged words inside a longer text, without keeping the words."""

import hmac
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

Span = tuple[int, int]


class Phrase(msgspec.Struct, frozen=True):
    """Words that can be recognised inside a longer text, but not read back."""

    length: int
    sieve: int  # Sixteen bits that rule out nearly every place at little cost.
    digest: str
    scopes: tuple[str, ...] = ()  # Left empty, it holds everywhere.


class Finder:
    """A search for many phrases at once. Each is given with the key of its digest."""

    def __init__(self, phrases: Iterable[tuple[str, Phrase]]) -> None:
        self._phrases: dict[str, dict[int, list[Phrase]]] = defaultdict(lambda: defaultdict(list))
        for key, phrase in phrases:
            self._phrases[key][phrase.length].append(phrase)

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def find(self, text: str) -> Iterator[tuple[Span, Phrase]]:
        for key, by_length in self._phrases.items():
            sums = _sums(key, text)
            for length, phrases in by_length.items():
                sieves = sums[length:] - sums[: max(0, len(sums) - length)]
                for phrase in phrases if len(sieves) else ():
                    for start in (sieves == phrase.sieve).nonzero()[0].tolist():
                        if digest(key, "phrase", text[start : start + length]) == phrase.digest:
                            yield (start, start + length), phrase


def folded(text: str) -> str:
    """Return text without the case, spacing and forms of letters that a copy may differ in."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def digest(key: str, *parts: str) -> str:
    message = "\0".join(parts).encode(errors="replace")
    return hmac.digest(key.encode(), message, "sha256")[:12].hex()


def phrase_of(key: str, text: str, scopes: tuple[str, ...] = ()) -> Phrase:
    """Return the `Phrase` by which a text can be recognised."""
    return Phrase(len(text), int(_sums(key, text)[-1]), digest(key, "phrase", text), scopes)


def outside(text: str, spans: Iterable[Span]) -> list[str]:
    """Return the parts of a text before, between and after the spans, which may overlap."""
    parts, at = list[str](), 0
    for start, end in sorted(spans):
        if start > at or not parts:
            parts.append(text[at:start])
        at = max(at, end)
    return [*parts, text[at:]]


def _sums(key: str, text: str) -> Any:
    """Return running sums of a keyed value for each character. A span's is a difference of two."""
    import numpy as np

    factor = np.uint64(int(digest(key, "sieve")[:16], 16) | 1)
    mixed = np.frombuffer(f"\0{text}".encode("utf-32-le", "replace"), "<u4") * factor
    mixed = (mixed ^ mixed >> np.uint64(29)) * factor
    return (mixed >> np.uint64(48)).astype(np.uint16).cumsum(dtype=np.uint16)
