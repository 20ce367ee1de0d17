"""What git knows about a folder."""

import os
import re
import subprocess
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from munshi.base.errors import InputError

_TIMEOUT_SECONDS = 5
_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?(?P<host>[^/:]{2,})(?::\d+(?=/))?[:/]+(?P<path>.+)")


def host_and_path(url: str) -> str | None:
    """Return a hosted repository's `host/path`, whatever the protocol, or None for a local one."""
    if (parts := _URL.fullmatch(url)) and not url.startswith(("file:", ".")):
        return f"{parts['host']}/{parts['path']}".lower().rstrip("/").removesuffix(".git")
    return None


@dataclass(frozen=True)
class Repository:
    """A git repository, or one worktree of it."""

    top: Path
    own: Path  # This worktree's git folder.
    common: Path  # The git folder that all its worktrees share.

    @classmethod
    def at(cls, top: Path) -> "Repository | None":
        """Return the repository whose top folder this is, or None."""
        own = top / ".git"
        if own.is_file():
            own = top / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        if not (own / "HEAD").is_file():
            return None
        link = own / "commondir"
        common = own / os.fsdecode(link.read_bytes()).strip() if link.exists() else own
        return cls(top, own, common.resolve())

    @property
    def name(self) -> str:
        return self.common.parent.name if self.common.name == ".git" else self.top.name

    @property
    def worktree(self) -> str | None:
        """Git's name for this worktree, or None for the main one."""
        return self.own.name if self.own.parent.name == "worktrees" else None

    def branch(self) -> str | None:
        head = (self.own / "HEAD").read_text("utf-8", "replace").strip()
        if head == "ref: refs/heads/.invalid":  # A reftable keeps HEAD where only git can read it.
            return self.git("branch", "--show-current").strip() or None
        return head.partition("ref: refs/heads/")[2] or None

    def remote(self, hops: int = 3) -> str | None:
        """Return the origin's `host/path`. A clone of a local clone gives that clone's origin."""
        url = _remote_url(self, (self.common / "config").stat().st_mtime_ns)
        if url is None:
            return None
        if hosted := host_and_path(url):
            return hosted
        source = (self.top / url.removeprefix("file://")).resolve()
        nearer = Repository.at(source.parent if source.name == ".git" else source)
        return nearer.remote(hops - 1) if nearer and hops else None

    def is_at(self, url: str) -> bool:
        """Say whether a URL names this repository or one of its remotes."""
        listed = self.git("config", "--get-regexp", r"^remote\..*url$").splitlines()
        known = [str(self.top), str(self.common), *(line.partition(" ")[2] for line in listed)]
        return self._place(url) in map(self._place, known)

    def _place(self, url: str) -> str:
        return host_and_path(url) or str((self.top / url.removeprefix("file://")).resolve())

    def roots(self) -> tuple[str, ...]:
        """Return the first commit, and its id before any amendment. A shallow clone has none."""
        if (self.common / "shallow").exists():
            return ()
        reflog = self.common / "logs" / "HEAD"
        first = ""
        if reflog.exists():
            with reflog.open(encoding="utf-8", errors="replace") as lines:
                first = lines.readline()
        amended = first.split()[1:2] if "\tcommit (initial)" in first else []
        return tuple(dict.fromkeys([*_root(self, first or os.urandom(4).hex()), *amended]))

    def is_cut_loose(self) -> bool:
        """Say whether it was cloned from somewhere, and now has no remote at all."""
        reflog = self.common / "logs" / "HEAD"
        if _remote_url(self, (self.common / "config").stat().st_mtime_ns) or not reflog.exists():
            return False
        with reflog.open(encoding="utf-8", errors="replace") as lines:
            return "\tclone: from " in lines.readline()

    def tracks(self, folder: Path) -> bool:
        """Say whether any file in a folder, or below it, is under version control."""
        index = self.own / "index"
        return index.exists() and _tracks(self, folder, index.stat().st_mtime_ns)

    def has_submodule(self, folder: Path) -> bool:
        listing = self.top / ".gitmodules"
        paths = _submodules(self, listing.stat().st_mtime_ns) if listing.is_file() else ()
        return folder.relative_to(self.top).as_posix() in paths

    def held(self, path: Path, at: datetime) -> bool:
        """Say whether a file was in the last commit before a time."""
        commit = self.git("rev-list", "-1", f"--before={at.isoformat()}", "HEAD").strip()
        return bool(commit and self.git("ls-tree", commit, "--", str(path)))

    def git(self, *arguments: str, strict: bool = False) -> str:
        """Run git and return its output, which is empty if it has no answer, as with no commits.

        With `strict`, a fatal error is raised, and not taken for an empty answer.
        """
        try:
            done = subprocess.run(
                ["git", "--git-dir", self.own, *arguments],
                cwd=self.top,
                env={k: v for k, v in os.environ.items() if not k.startswith("GIT_")},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(
                f"cannot ask git about {self.top}: {error}",
                hint="Put git on the PATH. Munshi needs it to tell repositories apart.",
            ) from error
        if strict and done.returncode > 1:
            raise InputError(
                f"git says: {done.stderr.strip()}", hint="Check that `git status` works there."
            )
        return done.stdout


# Each answer is kept until `_stamp` changes, since a prompt has no time to start a process.
@lru_cache(maxsize=256)
def _remote_url(repository: Repository, _stamp: int) -> str | None:
    query = ("config", "--local", "--get-regexp", r"^remote\..*\.url$")
    lines = repository.git(*query, strict=True).splitlines()
    urls = dict(line.partition(" ")[::2] for line in lines)
    return urls.get("remote.origin.url") or next(iter(urls.values()), None)


@lru_cache(maxsize=256)
def _tracks(repository: Repository, folder: Path, _stamp: int) -> bool:
    below = folder.relative_to(repository.top).as_posix()
    return bool(repository.git("ls-files", "--", f":(literal){below}", strict=True))


@lru_cache(maxsize=256)
def _submodules(repository: Repository, _stamp: int) -> list[str]:
    query = ("config", "--null", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return [entry.partition("\n")[2] for entry in repository.git(*query).split("\0")]


@lru_cache(maxsize=256)
def _root(repository: Repository, _stamp: str) -> list[str]:
    return repository.git("rev-list", "--max-parents=0", "--first-parent", "HEAD").split()
