"""The batch that an agent was shown, so that its answer marks only those episodes as read."""

from pathlib import Path

import msgspec

from munshi.base.files import replace_file
from munshi.base.home import Home
from munshi.dream.journal import Span


def save_offer(home: Home, scope: str, span: Span) -> None:
    """Save the span that was shown. It holds ids and counts, and no words."""
    replace_file(_path(home, scope), msgspec.json.encode(span))


def open_offer(home: Home, scope: str, first_unread: str) -> Span | None:
    """Return the span that was last shown, if it still begins at the first unread episode."""
    try:
        span = msgspec.json.decode(_path(home, scope).read_bytes(), type=Span)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None  # Without the file, the batch is shown again, and nothing is lost.
    return span if span.first == first_unread else None


def _path(home: Home, scope: str) -> Path:
    return home.path / "offers" / scope.encode().hex()
