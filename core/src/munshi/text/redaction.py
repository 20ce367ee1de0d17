"""Keeps secrets and `<private>` spans out of everything that is stored or sent."""

import re

from munshi.text.private import without_private
from munshi.text.secrets import distinctive_secrets, secrets_in
from munshi.text.secrets.values import MASK as MASK

CUT = " […]"

# How far past a cut to look, so that a secret which straddles it is seen whole.
_MARGIN = 8_000
# Real text stops changing after two passes. The bound keeps the time linear for hostile text.
_MAX_PASSES = 6
_SURROGATE = re.compile("[\ud800-\udfff]")


def redact(text: str, limit: int | None = None) -> str:
    """Drop private spans, mask secrets, and only then cut to about `limit` characters."""
    # A mask or a cut can bring a label next to another word. Repeat until nothing changes, so that
    # redacting stored text again finds nothing new.
    for _ in range(_MAX_PASSES):
        before, text, limit = text, _masked(without_private(text), limit), None
        if text == before:
            break
    return text


def without_secrets_of(source: str, text: str) -> str:
    """Mask the secrets of `source` that `text` repeats, as when an error quotes its command."""
    for value in distinctive_secrets(source, secrets_in(source)):
        text = text.replace(value, MASK)
    return text


def _masked(text: str, limit: int | None) -> str:
    end = len(text) if limit is None else limit
    window = _SURROGATE.sub("\ufffd", text[: end + _MARGIN])
    pieces, kept_from = [], 0
    for start, stop in sorted(secrets_in(window)):
        if kept_from <= start < end:
            pieces += [window[kept_from:start], MASK]
        if start < end:
            kept_from = max(kept_from, stop)
    return "".join([*pieces, window[kept_from:end], CUT if len(text) > end else ""])
