"""A repository's commit messages as episodes, and a repository as a remote."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from munshi import Chore, Format, Section, Settings, Transport, hookimpl
from munshi_git.commits import Commits, newest

if TYPE_CHECKING:
    from munshi import Memory

munshi_api = 1


class GitSettings(Section, frozen=True):
    """The `[git]` settings: whether commits are read in the background, and how many."""

    table = "git"
    safest_values: ClassVar = {"automatic": False}

    automatic: bool = True
    depth: int = 2000
    """How many commits the daemon looks back. `munshi import --format git` reads everything."""


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [GitSettings]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    return [Commits()]


@hookimpl
def munshi_transports() -> Sequence[Transport]:
    from munshi_git.transport import Git

    return [Git()]


@hookimpl
def munshi_chores(settings: Settings) -> Sequence[Chore]:
    chosen = settings.get(GitSettings)

    def read_new_commits(memory: "Memory", root: Path) -> None:
        memory.import_turns(newest(root, chosen.depth, memory.unknown_ids))

    return [Chore("git", read_new_commits)] if chosen.automatic else []
