"""Finds the secrets in a text, by their shape, by a label near them, or by their place.

Randomness alone never counts: commit hashes and UUIDs look as random, and are worth remembering.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from munshi.text.secrets.commands import in_commands
from munshi.text.secrets.labels import labels_in
from munshi.text.secrets.nearness import near_labels
from munshi.text.secrets.places import in_places
from munshi.text.secrets.shapes import of_known_shape
from munshi.text.secrets.tables import in_tables
from munshi.text.secrets.values import Look, Span, look_of

_MAX_DISTINCTIVE = 50  # Each takes a search of the whole text.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def secrets_in(text: str) -> Iterator[Span]:
    """Yield the span of each secret in a text. Spans may overlap, and come in no order."""
    # Each of these steps keeps every character in its position. Only İ grows when lowered.
    text = _COLOUR.sub(lambda code: " " * len(code[0]), text)
    lowered = text.replace("İ", "i").lower()
    labels = list(labels_in(text, lowered))
    spans = [
        *of_known_shape(text),
        *near_labels(text, labels),
        *in_tables(text, labels),
        *in_places(text, lowered),
        *in_commands(text),
    ]
    yield from spans
    for value in distinctive_secrets(text, spans):  # They may come again without a label.
        start = text.find(value)
        while start >= 0:
            yield start, start + len(value)
            start = text.find(value, start + len(value))


def distinctive_secrets(text: str, spans: Iterable[Span]) -> list[str]:
    """Return the first secrets that are unusual enough to be masked wherever they appear."""
    values = dict.fromkeys(text[start:stop] for start, stop in spans if 6 <= stop - start <= 200)
    unusual = (value for value in values if look_of(value) >= Look.MIXED)
    return list(islice(unusual, _MAX_DISTINCTIVE))
