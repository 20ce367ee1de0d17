"""Reading commits with git's plumbing commands, which the user's display settings do not alter."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from munshi import Format, InputError, Turn

_PER_CALL = 500
_TRAILER = re.compile(
    r"^(?:Signed-off-by|Co-authored-by|Reviewed-by|Acked-by|Change-Id|git-svn-id): .*$",
    re.IGNORECASE | re.MULTILINE,
)
_BARE_MERGE = re.compile(r"Merge (?:branch|remote-tracking branch|tag|commit) [^\n]*")


class Commits(Format):
    """The importer for a repository's commit messages."""

    name = "git"
    order = 80

    def recognises(self, path: Path) -> bool:
        return (path / ".git").exists()

    def read(self, path: Path) -> Iterator[Turn]:
        folder = path.parent if path.name == ".git" else path
        if not _in_repository(folder):
            raise InputError(
                f"{path} is not in a git repository.", hint="Give a checkout's folder."
            )
        return _turns(folder, _hashes(folder))


def newest(root: Path, depth: int, unknown: Callable[[list[str]], list[str]]) -> Iterator[Turn]:
    """Return the recent commits that the memory does not hold yet, as turns."""
    hashes = _hashes(root, f"--max-count={depth}") if _in_repository(root) else []
    return _turns(root, unknown(hashes))


def _in_repository(folder: Path) -> bool:
    places = (folder.resolve(), *folder.resolve().parents)
    return folder.is_dir() and any((place / ".git").exists() for place in places)


def _hashes(folder: Path, *options: str) -> list[str]:
    """List the commits' hashes, oldest first. A subfolder has only the commits that touched it."""
    within = [] if (folder / ".git").exists() else ["."]
    return _git(
        folder, "rev-list", "--reverse", "--ignore-missing", *options, "HEAD", "--", *within
    ).split()


def _turns(folder: Path, hashes: Sequence[str]) -> Iterator[Turn]:
    # A message cannot hold a NUL and no file's name is empty, so three in a row begin a commit.
    options = ("--stdin", "--always", "--root", "-r", "--encoding=UTF-8", "--no-renames")
    shape = ("--name-only", "--relative", "-z", "--format=%x00%x00%x00%H %at%n%B")
    for start in range(0, len(hashes), _PER_CALL):
        lines = "".join(f"{commit}\n" for commit in hashes[start : start + _PER_CALL])
        log = _git(folder, "diff-tree", *options, *shape, stdin=lines)
        for record in re.split("\0{3,}", log)[1:]:
            head, *files = record.split("\0")
            stamp, _, message = head.partition("\n")
            commit, _, seconds = stamp.partition(" ")
            message = _TRAILER.sub("", message).strip()
            yield Turn(
                text="" if _BARE_MERGE.fullmatch(message) else message,
                role="tool",
                id=commit,
                at=datetime.fromtimestamp(int(seconds or 0), UTC),
                agent="git",
                files=tuple(filter(None, (file.lstrip("\n") for file in files))),
                origin=str(folder.resolve()),
            )


def _git(folder: Path, *arguments: str, stdin: str = "") -> str:
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            input=stdin,
            capture_output=True,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            encoding="utf-8",
            errors="replace",
        ).stdout
    except subprocess.CalledProcessError as error:
        raise InputError(
            f"git cannot read {folder}: {error.stderr.strip()}",
            hint="Check that `git log` works there.",
        ) from None
