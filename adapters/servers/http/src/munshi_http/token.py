"""The store's two tokens. Deleting the file `token` changes both."""

import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple


class Tokens(NamedTuple):
    """The bearer tokens that the HTTP server accepts."""

    user: str
    """The token that opens every route, with the user's standing."""
    mcp: str
    """The token for `/mcp` alone. Hosts already hold the file `token`, so it must open no more."""


def tokens(home: Path) -> Tokens:
    """Return the tokens, and make those that are missing."""
    user_file, mcp_file = home / "user-token", home / "token"
    if not _read(mcp_file):
        _renew(user_file)
        _renew(mcp_file)
    elif not _read(user_file):
        _renew(user_file)
    return Tokens(_read(user_file), _read(mcp_file))


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig").strip() if path.exists() else ""


def _renew(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".", delete=False) as new:
        new.write(secrets.token_urlsafe(32))
    Path(new.name).replace(path)
