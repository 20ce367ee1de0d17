"""The store's two tokens. Deleting the file `token` changes both."""

import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple


class Tokens(NamedTuple):
    user: str
    """It opens every route, with the user's standing."""
    mcp: str
    """It opens `/mcp` alone. Hosts already hold the file `token`, so that must never open more."""


def tokens(home: Path) -> Tokens:
    """Return the tokens, and make those that are missing."""
    users, hosts = home / "user-token", home / "token"
    if not _read(hosts):
        _renew(users)
        _renew(hosts)
    elif not _read(users):
        _renew(users)
    return Tokens(_read(users), _read(hosts))


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig").strip() if path.exists() else ""


def _renew(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".", delete=False) as new:
        new.write(secrets.token_urlsafe(32))
    Path(new.name).replace(path)
