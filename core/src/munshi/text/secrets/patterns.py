"""Helps regular expressions to be quick, both to load and to run."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby


class Lazy:
    """Most texts need few of the patterns, and a hook's process should not pay for the rest."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self._source)


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of some plain words. Grouped by first letter, it runs faster."""
    groups = groupby(sorted(words, reverse=True), key=lambda word: word[0])
    return "(?:{})".format(
        "|".join(f"{first}(?:{'|'.join(w[1:] for w in rest)})" for first, rest in groups)
    )
