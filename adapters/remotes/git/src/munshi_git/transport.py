"""A remote in a branch of any repository, reached with the user's own git and credentials.

Nothing is ever merged. Each exchange starts from the branch as it stands, and a push that loses a
race is made again from the new one.

The clone is Munshi's. Commands that stay inside it see none of the user's git settings. Those that
reach the remote need them for credentials, proxies and URL rewrites, so there the settings that
would change what a fetch or a push does are overridden.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from munshi import BusyError, Channel, Line, RemoteError, Transport

BRANCH = "refs/heads/munshi"

_LINES_PER_FILE, _TIMEOUT = 500, 600
_ERASED = "ERASED-LINES-ARE-IN-HISTORY"
_NUMBERED = re.compile(r'\{"n":(\d{1,15}),"line":(.*)\}')
_LOST_RACE = (
    "fetch first",
    "non-fast-forward",
    "stale info",
    "cannot lock ref",
    "failed to update ref",
)
_OTHER_HASH = ("does not support this repository's hash algorithm", "mismatched algorithms")
_REACHING_THE_REMOTE = ("ls-remote", "fetch", "push")
_SETTINGS = (
    *("user.name=Munshi", "user.email=munshi@localhost", "core.symlinks=false"),
    *(f"core.{name}={os.devnull}" for name in ("hooksPath", "attributesFile", "excludesFile")),
    *("core.fsmonitor=false", "core.longpaths=true"),
    *("gc.autoDetach=false", "maintenance.autoDetach=false"),
    *("fetch.recurseSubmodules=no", "fetch.bundleURI=", "push.recurseSubmodules=no"),
    *("push.gpgSign=false", "push.pushOption=", "push.followTags=false", "push.negotiate=false"),
)
_NO_USER_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}
# These describe the repository that the caller is in, as when a git hook runs Munshi.
_OF_A_CHECKOUT = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_SHALLOW_FILE", "GIT_GRAFT_FILE"),
)


class Git(Transport):
    """The transport for git. It accepts any address, so it comes last."""

    name, order = "git", 90

    def accepts(self, address: str) -> bool:
        return True

    @contextmanager
    def connect(self, address: str, workspace: Path, *, interactive: bool) -> Iterator[Channel]:
        clone = Clone(address, workspace, interactive)
        unfinished = workspace / ".git" / "munshi-at-work"
        if unfinished.exists() or not (workspace / ".git/HEAD").exists():
            clone.start_afresh("sha1")  # An interrupted run may have left git's locks.
        unfinished.touch()
        try:
            clone.fetch()
            yield clone
        except BusyError:
            unfinished.unlink(missing_ok=True)
            raise
        unfinished.unlink()


class Clone(Channel):
    """Munshi's own clone of the remote's branch, open for one exchange."""

    def __init__(self, address: str, folder: Path, interactive: bool) -> None:
        self._address, self._folder, self._tip = address, folder, ""
        shell = os.environ | {"LC_ALL": "C"} | ({} if interactive else {"GIT_TERMINAL_PROMPT": "0"})
        self._user_env = {k: v for k, v in shell.items() if k not in _OF_A_CHECKOUT}
        self._isolated_env = {k: v for k, v in shell.items() if not k.startswith("GIT_")}
        self._isolated_env |= _NO_USER_SETTINGS

    def start_afresh(self, algorithm: str) -> None:
        """Replace the clone with an empty one, whose objects are named by this hash algorithm."""
        shutil.rmtree(self._folder)
        self._folder.mkdir(0o700)
        self.git("init", "--quiet", "--template=", f"--object-format={algorithm}")

    def fetch(self) -> None:
        """Check out the branch's last commit. History would cost time and bring erased lines."""
        if self.git("ls-remote", "--", self._address, BRANCH):
            self.git("fetch", "--quiet", "--no-tags", "--depth=1", "--", self._address, BRANCH)
            self._tip = self.git("rev-parse", "FETCH_HEAD")
            self.git("update-ref", BRANCH, self._tip)  # So that the next fetch says what it has.
        self.git("read-tree", "--reset", "-u", self._tip or self.git("mktree"))
        self.git("clean", "-fdxq")

    def heads(self) -> dict[str, int]:
        streams = (folder.name for folder in (self._folder / "streams").glob("*"))
        lasts = ((stream, self._files(stream)[-1:]) for stream in streams)
        return {stream: max(self._lines(last[0]), default=0) for stream, last in lasts if last}

    def read(self, stream: str, after: int) -> Iterator[Line]:
        for file in self._files(stream):
            if int(file.stem) + _LINES_PER_FILE > after + 1:
                lines = self._lines(file).items()
                yield from (Line(stream, n, text) for n, text in lines if n > after)

    def notes(self) -> dict[str, str]:
        return {file.stem: self._text(file).strip() for file in self._folder.glob("notes/*.json")}

    def commit(
        self, added: Sequence[Line], erased: Sequence[Line], notes: Mapping[str, str]
    ) -> int:
        for file, lines in groupby(sorted([*added, *erased]), self._file):
            held = self._lines(file) if file.exists() else {}
            held |= {line.number: line.text for line in lines}
            self._write(
                file, "".join(f'{{"n":{n},"line":{text}}}\n' for n, text in sorted(held.items()))
            )
        for name, text in notes.items():
            self._write(self._folder / f"notes/{name}.json", f"{text}\n")
        if erased:
            self._write(self._folder / _ERASED, "`munshi sync --rewrite-history` drops them.\n")
        self._push(
            f"Add {len(added)} lines, and erase {len(erased)}", [self._tip] if self._tip else []
        )
        return 0

    def history(self) -> str | None:
        return (
            "the git history of the remote's munshi branch"
            if (self._folder / _ERASED).exists()
            else None
        )

    def rewrite(self) -> None:
        (self._folder / _ERASED).unlink()
        self._push("Start again, without the erased lines", [])

    def git(self, *arguments: str) -> str:
        """Run git in the clone and return its output. Raise `BusyError` if a retry may work."""
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        try:
            done = subprocess.run(
                ["git", "--git-dir=.git", "--work-tree=.", *settings, *arguments],
                cwd=self._folder,
                env=self._user_env if arguments[0] in _REACHING_THE_REMOTE else self._isolated_env,
                input=b"",
                capture_output=True,
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = "it took too long" if isinstance(error, subprocess.TimeoutExpired) else error
            raise RemoteError(
                f"cannot run git: {cause}.", hint="Check git, and the network."
            ) from None
        stderr = " ".join(done.stderr.decode(errors="replace").split())
        lost_race = arguments[0] == "push" and any(sign in stderr for sign in _LOST_RACE)
        if done.returncode and lost_race:
            raise BusyError("others keep pushing to the remote first.", hint="Sync again.")
        if done.returncode and any(sign in stderr for sign in _OTHER_HASH):
            # An empty remote shows its algorithm only by refusing a push.
            ours = self.git("rev-parse", "--show-object-format")
            self.start_afresh("sha256" if ours == "sha1" else "sha1")
            raise BusyError(f"git {arguments[0]} failed: {stderr}", hint="Sync again.")
        if done.returncode:
            raise RemoteError(
                f"git {arguments[0]} failed for {self._address}: {stderr}",
                hint="Check that `git ls-remote` reaches it. `git init --bare` makes a new one.",
            )
        return done.stdout.decode(errors="replace").strip()

    def _push(self, message: str, parents: list[str]) -> None:
        self.git("add", "--all", "--force")
        lineage = (word for parent in parents for word in ("-p", parent))
        commit = self.git("commit-tree", *lineage, "-m", message, self.git("write-tree"))
        lease = f"--force-with-lease={BRANCH}:{self._tip}"  # Only if nobody has pushed since.
        self.git("push", "--quiet", "--no-verify", lease, "--", self._address, f"{commit}:{BRANCH}")
        self.git("update-ref", BRANCH, commit)
        self._tip = commit

    def _file(self, line: Line) -> Path:
        first = (line.number - 1) // _LINES_PER_FILE * _LINES_PER_FILE + 1
        return self._folder / "streams" / line.stream / f"{first:09}.jsonl"

    def _files(self, stream: str) -> list[Path]:
        return sorted((self._folder / "streams" / stream).glob("[0-9]" * 9 + ".jsonl"))

    def _lines(self, file: Path) -> dict[int, str]:
        lines = {}
        for number, written in enumerate(self._text(file).split("\n"), 1):
            if parts := _NUMBERED.fullmatch(written.strip()):
                lines[int(parts[1])] = parts[2]
            elif written.strip():
                raise self._damaged(file, f"line {number} is not in Munshi's format")
        return lines

    def _text(self, file: Path) -> str:
        try:
            return file.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise self._damaged(file, "it is not UTF-8") from None

    def _damaged(self, file: Path, cause: str) -> RemoteError:
        return RemoteError(
            f"{self._address} is damaged: in {file.relative_to(self._folder)}, {cause}.",
            hint="Revert the commit that changed it. This store is as it was.",
        )

    def _write(self, file: Path, text: str) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
