"""Where the command is on offer, and how messages point to it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from munshi.agents.agent import Agent
from munshi.base.home import Home

LISTING = ("told", "beliefs", "inbox")
CHANGING = ("forget", "unhelpful", "undo", "accept", "reject", "pause", "resume")

_MENTION = re.compile(r"`munshi (\w+)(?![\w-])(?![^`]* --)")


def verbs_of(agent: Agent) -> tuple[str, ...]:
    return (*LISTING, *CHANGING) if agent.command_changes else LISTING


def is_offered(home: Home, agent: Agent, folder: Path) -> bool:
    """Say whether the host's command of this name is Munshi's, in a folder."""
    from munshi.agents.install.record import installed  # Most hooks need none of the installer.
    from munshi.agents.install.setup import is_ours

    return any(
        install.agent == agent.name
        and install.command
        and (not install.repository or folder.resolve().is_relative_to(_path(install.repository)))
        and is_ours(_path(install.command))
        for install in installed(home)
    )


def _path(spelt: str) -> Path:
    return Path(os.fsdecode(spelt.encode()))


def offered_around(
    home: Home, agents: Iterable[Agent], environment: Mapping[str, str], folder: Path
) -> str | None:
    """Return the command of the host that started this process, if a person can make changes by it.

    With one host inside another, it is not known which of them the person sees.
    """
    hosts = [agent for agent in agents if any(map(environment.get, agent.shell_variables))]
    if len(hosts) == 1 and hosts[0].command_changes and is_offered(home, hosts[0], folder):
        return hosts[0].command
    return None


def pointing(message: str, agent: Agent) -> str:
    """Name the host's command in a message, wherever that can do what the command line's does."""
    verbs = verbs_of(agent)
    return _MENTION.sub(lambda m: f"`{agent.command} {m[1]}" if m[1] in verbs else m[0], message)
