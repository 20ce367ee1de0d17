"""The files that a belief names. A change to `paths_in` or `key_of` needs a new `Mentions`."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path, PurePosixPath

from munshi.beliefs.model import Claim

_MAX_CHARS, _MAX_SEGMENTS = 300, 40
_URL = re.compile(r"\b\w{2,12}://\S+")
_TOKEN = re.compile(r"[\w.@~+*/\[\]-]+")
_EMPHASIS = re.compile(r"(\*{1,2})([^*/.][^*]*[^*/.])\1")
_FOLDER = re.compile(r"(?<![\w./-])([\w.-]++)[`'\"]? (?:folder|directory|dir)\b")
_FILE = re.compile(r".*\.[A-Za-z][\w*-]*|[A-Z][a-z]+file")
_BY_STEM = ("README", "CHANGELOG", "LICENSE", "CONTRIBUTING", "CODEOWNERS")
# Many folders have one of these, so the name alone means the one at the top of the repository.
_COMMON = re.compile(
    r"(?:index|main|mod|lib|app|__init__|__main__|utils?|helpers?|types|config|settings|models|views"
    r"|urls|tests?|conftest|setup|constants|routes?|page|layout|styles?|readme|package)\.\w+",
    re.IGNORECASE,
)


def paths_in(claim: Claim) -> set[str]:
    """Return the paths, base names, folders and globs that a claim spells out."""
    text = _URL.sub(" ", claim.text).replace("\\", "/")
    found = {f"{folder}/" for folder in _FOLDER.findall(text)}
    for token in _TOKEN.findall(text):
        token = token.rstrip(".")
        token = emphasised[2] if (emphasised := _EMPHASIS.fullmatch(token)) else token
        if "/" in token or token in _BY_STEM or _FILE.fullmatch(token[:_MAX_CHARS]):
            found.add(token)
    # A base name stands for its file, where the claim has one.
    found -= {PurePosixPath(file).name for file in claim.files}
    found |= {f"./{file}" for file in claim.files}
    return {path for path in found if len(path) <= _MAX_CHARS and re.search(r"\w", path)}


def key_of(path: str) -> str:
    """Return the key to file a spelt path under. Each file that it names has this in its `keys`."""
    segments = [segment for segment in _segments(path) if segment != "~"]
    if "*" not in path:
        return "/".join(segments[-2:])
    return next((segment for segment in reversed(segments) if "*" not in segment), "*")


@dataclass(frozen=True)
class Target:
    """A file that is about to be written or run."""

    path: Path
    """Its absolute path."""
    root: Path
    """The top of the checkout that is being worked in."""
    written: bool = True
    """Whether it is written. One that is only run is not named by its folder or by a glob."""

    @property
    def keys(self) -> set[str]:
        parts = self.path.parts[-_MAX_SEGMENTS:]
        return {*parts, *map("/".join, pairwise(parts)), self.path.stem, "*"}

    def is_named(self, spelt: str) -> bool:
        """Say whether a path, as a belief spells it, is this file or holds it."""
        wanted, inside = _segments(spelt), self.path.is_relative_to(self.root)
        if "*" in spelt and not self.written:
            return False
        if spelt.startswith(("/", "~/")):
            whole = [*Path.home().parts[1:], *wanted[1:]] if spelt[0] == "~" else wanted
            if self._begins(whole, self.path.parts[1:]):
                return True
        if not inside:
            return False
        parts = self.path.relative_to(self.root).parts
        if self._begins(wanted, parts):
            return True
        if spelt in _BY_STEM:
            return len(parts) == 1 and self.path.stem == spelt
        if "/" not in spelt:
            return not _COMMON.fullmatch(spelt) and _fits(self.path.name, spelt)
        # A path that leads nowhere from the top was spelt from some folder below it.
        below = any(self._begins(wanted, parts[n:]) for n in range(1, len(parts)))
        anchored = spelt.startswith(("/", "./", "~/"))
        return below and not anchored and not (self.root / wanted[0]).exists()

    def _begins(self, wanted: list[str], parts: tuple[str, ...]) -> bool:
        """Say whether these segments are all of `parts` or, for a written file, a folder of it."""
        reached = {0}
        for segment in wanted:
            if segment == "**":
                reached = set(range(min(reached), len(parts) + 1))
            else:
                reached = {n + 1 for n in reached if n < len(parts) and _fits(parts[n], segment)}
            if not reached:
                return False
        return bool(wanted) and (self.written or len(parts) in reached)


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment not in ("", ".")]


def _fits(name: str, pattern: str) -> bool:
    """Match a name, with only `*` as a wildcard. Brackets are common in the names of routes."""
    return fnmatchcase(name, pattern.replace("[", "[[]")) if "*" in pattern else name == pattern
