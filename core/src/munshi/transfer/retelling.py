"""The contract for a format that holds another program's record of agents' sessions."""

import os
import subprocess
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from munshi.base.vocabulary import Standing
from munshi.transfer.format import Format


class Retelling(Format):
    """Another program's record of sessions, which Munshi may also have from their hosts.

    Give each turn its host's own session id. A turn with no `id` counts as a copy of what was
    said, and is left out if the store has that already. One with an `id` is the program's own.
    """

    order = 20
    trusted: bool = False
    """Whether the user has said that all of this source is theirs. An import sets it."""

    def standing_in(self, file: Path) -> Standing:
        """Return the most that a file in a project's folder can be trusted.

        A file that git tracks may be a teammate's or a stranger's, whatever its commits say, and
        a folder that is no checkout may be a download. Only an untracked file was written here.
        """
        real = file.resolve()
        return "user" if self.trusted or real.name in self._untracked(real.parent) else "outside"

    @cached_property
    def _untracked(self) -> Callable[[Path], set[str]]:
        """`_untracked_in`, once for each folder. Each import has its own copy of a format."""
        return cache(_untracked_in)


def _untracked_in(folder: Path) -> set[str]:
    """List a folder's untracked and ignored files. There are none if git cannot tell."""
    try:
        listed = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "ls-files", "--others", "-z", "--", ":(glob)*"],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        return set()
    return set(os.fsdecode(listed.stdout).split("\0"))
