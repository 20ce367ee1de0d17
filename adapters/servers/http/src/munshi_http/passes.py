"""Letting a browser in without showing it the token.

An address ends up in the process list and in the browser's history, so it carries only a ticket,
which works once. The page trades that for a pass, which opens one route until this daemon exits.
A ticket is a file in the store's folder, so whoever can write one could read the token anyway.
"""

import hashlib
import secrets
import time
from pathlib import Path

_TICKET_SECONDS = 300


class Passes:
    """The passes that this daemon has granted, each for one route."""

    def __init__(self, home: Path) -> None:
        self._tickets = home / "tickets"
        # Keyed by the pass's digest, so that the time of a look-up reveals nothing.
        self._routes: dict[str, str] = {}

    def redeem(self, ticket: str) -> str | None:
        """Trade a ticket for a new pass. Return None if the ticket is unknown, used or old."""
        file = self._tickets / _digest(ticket)
        try:
            age, route = time.time() - file.stat().st_mtime, file.read_text("utf-8").strip()
            file.unlink()
        except FileNotFoundError:
            return None
        if age > _TICKET_SECONDS:
            return None
        granted = secrets.token_urlsafe(32)
        self._routes[_digest(granted)] = route
        return granted

    def opens(self, given: str, route: str) -> bool:
        return self._routes.get(_digest(given)) == route


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
