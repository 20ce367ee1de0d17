"""The terms that a text is found by. A change here needs a new version of each index of them."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from itertools import chain, pairwise

import Stemmer

STOPWORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did didn do does doesn doing don during each for from had has have having he her
    here hers him his how i if in into is isn it its just let ll m me more most my no nor not of on
    once or other our ours re s same she should so some such t than that the their theirs them then
    there these they this those through to too until us ve very was wasn we were what when where
    which while who whom why will with would you your yours""".split()  # noqa: SIM905
)

_MAX_TERM_CHARS = 64
_MAX_CACHED_CHUNKS = 200_000
_ASCII_NAME = re.compile(r"[A-Za-z0-9]+(?:[_-]+[A-Za-z0-9]+)*")
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
# Scripts that put no space between words, and Hangul, which joins particles to them.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)


def terms(text: str) -> list[str]:
    """Return a text's search terms.

    These are stemmed words, the parts of identifiers and paths, and pairs of characters in scripts
    that have no spaces.
    """
    return list(chain.from_iterable(map(_TERMS.__getitem__, text.split())))


def substance(text: str) -> set[str]:
    """Return a text's terms without pleasantries such as "thanks", "yes" and "go ahead"."""
    return set(terms(text)) - _PLEASANTRIES


class _TermsByChunk(dict[str, tuple[str, ...]]):
    """A cache of the terms in each run of non-space characters, since most runs come again."""

    def __init__(self) -> None:
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._lock = threading.Lock()

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        words = _ascii_words(chunk) if chunk.isascii() else _any_words(chunk)
        kept = [word[:_MAX_TERM_CHARS] for word in words if word not in STOPWORDS]
        with self._lock:
            found = (*self._stemmer.stemWords(kept), *_VERSION.findall(chunk[:_MAX_TERM_CHARS]))
        if len(self) > _MAX_CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _MAX_TERM_CHARS:
            self[chunk] = found
        return found


def _ascii_words(chunk: str) -> Iterator[str]:
    for name in _ASCII_NAME.findall(chunk):
        # Splitting a hash at its digits would only fill the index with noise.
        plain = name.isalnum() and (name.islower() or name.isupper())
        parts = [name] if plain else _ASCII_PART.findall(name)
        yield from map(str.lower, parts)
        if len(parts) > 1:
            yield "".join(parts).lower()


def _any_words(chunk: str) -> Iterator[str]:
    import regex  # `re` knows neither scripts nor combining marks.

    runs = rf"(?V1)([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}_\-]--[{_UNSPACED}]]+)"
    for unspaced, spaced in regex.findall(runs, unicodedata.normalize("NFKC", chunk)):
        if unspaced:
            yield from regex.findall(r"[\p{Han}\p{Hangul}]|^.$", unspaced)
            yield from map("".join, pairwise(unspaced))
            continue
        bare = regex.sub(r"(?<=\p{Latin})\p{M}+", "", unicodedata.normalize("NFD", spaced))
        if bare.isascii():
            yield from _ascii_words(bare)
        else:
            parts = regex.split(r"[_\-]+|(?<=\p{Ll})(?=\p{Lu})", bare)
            yield from (part.casefold() for part in parts if regex.search(r"[\pL\pN]", part))


_TERMS = _TermsByChunk()
_PLEASANTRIES = frozenset(
    terms(
        """ok okay thanks thank thx cheers yes yeah yep go ahead please great good nice cool perfect
        perfectly looks sounds fine continue proceed next hi hello hey sure done right alright got
        lgtm much lot try keep makes sense awesome welcome works well now"""
    )
)
