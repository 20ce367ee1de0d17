"""Splitting a long text into passages that can be found and quoted on their own."""

import re

# About 170 tokens of English, inside the 256 that the default embedder reads.
PASSAGE_CHARS = 700

_BREAKS = [re.compile(p) for p in (r"\n\s*\n", r"[.!?]\s|[。！？]|\n", r"\s")]


def passages(text: str) -> list[tuple[int, int]]:
    """Split a text into spans, each ending at a paragraph, else a sentence, else a word."""
    if len(text) <= PASSAGE_CHARS:
        return [(0, len(text))]
    spans, start = [], 0
    while len(text) - start > PASSAGE_CHARS:
        end = start + PASSAGE_CHARS
        for pattern in _BREAKS:
            if breaks := list(pattern.finditer(text, start + PASSAGE_CHARS // 2, end)):
                end = breaks[-1].end()
                break
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]
