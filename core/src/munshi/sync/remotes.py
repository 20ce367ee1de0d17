"""The remotes that a store knows, and how far it has got with each."""

import re
from datetime import datetime
from typing import Literal
from urllib.parse import unquote

import msgspec

from munshi.base.errors import InputError
from munshi.base.files import replace_file
from munshi.base.home import Home

_PASSWORDS = re.compile(
    r"(?<=://)[^/:@]*:(?P<a>[^/]*)@|(?<=https://)(?P<b>[^/:@]{20,})@|password=(?P<c>[^&\s]*)"
)


class Remote(msgspec.Struct, kw_only=True):
    """A place that this store syncs with."""

    address: str
    kind: Literal["personal", "team"] = "personal"
    projects: list[str] = []
    """For a team: the scopes that are shared."""
    teammate: str = ""
    """For a team: the name that goes with this user's beliefs."""
    trusted: bool = False
    quotes: bool = False
    synced: datetime | None = None
    failure: str = ""

    member: str = ""
    """This store's name on the remote. A copy of the store takes another."""
    position: int = 0
    anchor: str = ""
    """The id of the event at `position`, which is how far the log has been synced."""
    heads: dict[str, int] = {}
    """How far each stream has been exchanged."""
    purges: int = 0
    """How many tombstones have been applied to the remote."""
    shared: dict[str, str] = {}
    """For a team: a digest of each belief as it was last shared."""
    wordings: dict[str, str] | None = None
    """For a team: a digest of the words of each belief that it has. None before the first sync."""
    declined: list[str] = []
    """For a team: the ids of the beliefs that the user chose to keep back."""
    announced: str = ""
    """For a team: the oldest waiting offer, of which the user is told once."""
    withheld: str = ""
    """For a personal remote: a digest of what was kept out of sync at the last exchange."""
    held: list[tuple[str, int]] = []
    """For a team: the teammates' lines that still hold words which were purged here."""

    @property
    def name(self) -> str:
        """The address with its password masked, which is safe to show."""
        return self.masked(self.address)

    def masked(self, text: str) -> str:
        """Return a text with the address's password masked, whether URL-encoded or not."""
        for found in _PASSWORDS.finditer(self.address):
            secret = found["a"] or found["b"] or found["c"]
            for spelling in (secret, unquote(secret)) if secret else ():
                text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(spelling)}(?![A-Za-z0-9])", "***", text)
        return text


def load(home: Home) -> list[Remote]:
    """List the remotes, personal ones first, so that a team gets what other machines did."""
    try:
        saved = home.remotes.read_bytes() if home.remotes.exists() else b"[]"
        known = msgspec.json.decode(saved, type=list[Remote])
        return sorted(known, key=lambda remote: remote.kind == "team")
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{home.remotes} is damaged: {error}",
            hint="Delete it, and name each remote to `munshi sync` again. Nothing is lost.",
        ) from None


def save(home: Home, remote: Remote, *, keep: bool = True) -> None:
    """Store a remote in the place of any with its name, or drop it if not `keep`."""
    others = [other for other in load(home) if other.name != remote.name]
    replace_file(home.remotes, msgspec.json.encode([*others, *[remote] * keep]))
