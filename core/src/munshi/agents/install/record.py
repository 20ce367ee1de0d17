"""Which agents were connected, and where."""

from datetime import datetime

import msgspec

from munshi.agents.install.launch import spelt
from munshi.agents.install.setup import Setup
from munshi.base.errors import InputError
from munshi.base.files import replace_file
from munshi.base.home import Home


class Installed(msgspec.Struct, frozen=True):
    """The record that an agent was connected, for one repository or the whole account."""

    agent: str
    repository: str | None
    files: list[str]
    at: datetime
    command: str | None = None
    """The file that defines the host's `/munshi` command."""


def installed(home: Home) -> list[Installed]:
    try:
        saved = home.installed.read_bytes() if home.installed.exists() else b"[]"
        return msgspec.json.decode(saved, type=list[Installed])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{home.installed} is damaged: {error}", hint="Delete it, and run `munshi install`."
        ) from None


def record_install(home: Home, agent: str, setup: Setup, now: datetime) -> None:
    """Update the record of connected agents, after an install or an uninstall."""
    repository, before = spelt(setup.repository) if setup.repository else None, installed(home)
    same = [entry for entry in before if (entry.agent, entry.repository) == (agent, repository)]
    after = [entry for entry in before if entry not in same]
    if not setup.removing:
        command = next(map(spelt, setup.command_files), None)
        at = now if setup.edits or not same else same[0].at
        after.append(Installed(agent, repository, list(map(spelt, setup.files)), at, command))
    if {*map(repr, after)} != {*map(repr, before)}:
        replace_file(home.installed, msgspec.json.encode(after))
