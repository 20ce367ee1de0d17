"""Helps regular expressions to be quick, both to load and to run."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby


class Lazy:
    """A pattern that is compiled on first use, so that a hook pays only for those that it needs."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self._source)


def any_of(words: Iterable[str]) -> str:
    """Build a pattern for the longest of some plain words, grouped by first letter for speed."""
    groups = groupby(sorted(words, reverse=True), key=lambda word: word[0])
    return "(?:{})".format(
        "|".join(f"{first}(?:{'|'.join(w[1:] for w in rest)})" for first, rest in groups)
    )
