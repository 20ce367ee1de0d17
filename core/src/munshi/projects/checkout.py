"""The fingerprints of a folder on this machine, by which its project is recognised."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import msgspec

from munshi.base.errors import InputError
from munshi.projects.repository import Repository
from munshi.store.log.machine import machine_id
from munshi.text.redaction import redact

MARKER = ".munshi"
KINDS = ("marker", "remote", "root", "path")
"""The kinds of fingerprint, strongest first."""

Lineage = tuple[tuple[str, ...], ...]
"""The fingerprints of a folder and of each folder above it, nearest first."""
ITSELF: tuple[str, ...] = ()
"""Stands for the project itself in a lineage, just before the fingerprints of its root."""
UNRECOGNISED = "a folder was not fully recognised"
"""The name of the problem that a checkout's `trouble` is reported under."""

_MARKER_BYTES = 1 << 16


class Checkout(msgspec.Struct, frozen=True, kw_only=True):
    """A folder on this machine, with the fingerprints by which its project is recognised."""

    name: str
    root: str
    fingerprints: tuple[str, ...]
    """Its fingerprints, each as `kind:value`, strongest first."""
    branch: str | None = None
    worktree: str | None = None
    """Git's name for the linked worktree that it is, or None for a repository's main folder."""
    folder: str | None = None
    """The folder's path below the root, or None for the root itself."""
    gone: bool = False
    """Whether there is no such folder on this machine."""
    lineages: tuple[Lineage, ...] = ()
    """The folder's lineage and, for a linked worktree, that of the repository's main folder."""
    visited: tuple[Lineage, ...] = ()
    """The lineages of another folder that the agent works in, whose capture switch counts too."""
    trouble: str = ""
    """Why some fingerprints could not be read, and what to do about it."""
    unread: tuple[str, ...] = ()
    """The kinds of fingerprint that could not be read."""
    cut_loose: bool = False
    """Whether it is a clone whose remotes have all been removed."""
    untracked: bool = False
    """Whether it lies in a repository at the home folder, which tracks nothing in it."""
    superprojects: tuple[tuple[str, ...], ...] = ()
    """The fingerprints of each project that it is a submodule of, nearest first."""

    def visiting(self, other: "Checkout") -> "Checkout":
        """Return the same checkout, for an agent that has changed to another folder."""
        lineages = (tuple(filter(None, lineage)) for lineage in other.lineages if other is not self)
        return msgspec.structs.replace(self, visited=tuple(lineages))


def inspect(folder: Path) -> Checkout:
    """Read a folder's fingerprints. One that cannot be read is left out, and named in `trouble`."""
    folder = Path(os.path.realpath(folder))
    tops = [place for place in _holders(folder, MARKER, ".git") if _is_top(place)]
    untracked = bool(tops) and _is_untracked_at_home(folder, tops[0])
    checkout, root, main = _identify(folder, [] if untracked else tops)
    outer = {
        str(top): _identify(top, tops[n:])[0].fingerprints
        for n, top in enumerate(tops)
        if n or untracked
    }
    below = [
        (path_fingerprint(place),) for place in _upwards(str(folder)) if len(place) > len(root)
    ]
    own = (ITSELF, checkout.fingerprints)
    above = [outer.get(place) or (path_fingerprint(place),) for place in _upwards(root)]
    lineages = [(*below, *own, *above[1:])]
    if main != root:  # A linked worktree also follows the switches above its main folder.
        lineages = [(*below, *own, *above), (*own, *lineage_of(main)[1:])]
    superprojects = tuple(outer[str(top)] for top in _superprojects(tops))
    return msgspec.structs.replace(
        checkout, lineages=tuple(lineages), untracked=untracked, superprojects=superprojects
    )


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))  # noqa: PTH111  Path raises if there is none.


def lineage_of(root: str) -> Lineage:
    """Return the lineage of a project's root by its path alone, since the folder may be gone."""
    return (ITSELF, *((path_fingerprint(place),) for place in _upwards(root)))


def path_fingerprint(place: str) -> str:
    """Return the fingerprint of a path: a hash of it and this machine's id."""
    here = os.fsencode(f"{machine_id()}:{os.path.normcase(place)}")
    return f"path:{hashlib.sha256(here).hexdigest()[:20]}"


def hashes(fingerprints: Iterable[str]) -> tuple[str, ...]:
    """Return the fingerprints that hold no words."""
    return tuple(fp for fp in fingerprints if re.fullmatch(r"(path|root):\w+", fp))


def kinds(fingerprints: Iterable[str]) -> set[str]:
    return {fingerprint.partition(":")[0] for fingerprint in fingerprints}


def agreement(ours: tuple[str, ...], theirs: tuple[str, ...]) -> int | None:
    """Return the rank of the strongest kind that both have, if they agree on it."""
    if not (shared := kinds(set(ours) & set(theirs))):
        return None
    both = kinds(ours) & kinds(theirs)
    for rank, kind in enumerate(KINDS):
        if kind in shared:
            return rank
        # A fork has its upstream's root and another remote. A remote changed in place is no fork.
        if kind in both and not (kind == "remote" and {"root", "path"} <= shared):
            return None
    return None


def marked(name: str) -> Checkout:
    """Return the checkout of a project that is known by a name alone, as if from a marker."""
    if not (name := redact(name, 200).strip()):
        raise InputError("a project's name is empty.", hint="Give a name, or leave it out.")
    return Checkout(name=name, root="", fingerprints=(f"marker:{name}",), gone=True)


def awaited(name: str) -> Checkout:
    """Return the checkout of an imported project that has no folder here yet.

    The first folder that is seen with the same name becomes its folder.
    """
    name = redact(name, 200).strip()
    return Checkout(name=name, root="", fingerprints=(f"name:{slug(name)}",), gone=True)


def slug(name: str) -> str:
    """Return a name without the case and punctuation in which other tools' names may differ."""
    return "-".join(re.findall(r"[^\W_]+", normalize("NFC", name).casefold())) or name


def _identify(folder: Path, tops: list[Path]) -> tuple[Checkout, str, str]:
    """Return the checkout without its lineages, its root, and that root in the main worktree."""
    root = tops[0] if tops else folder
    name, place, main, label, branch, worktree = root.name, root, root, "", None, None
    prints, unread, troubles = list[str](), list[str](), list[str]()
    cut_loose = False
    try:
        label = _label(root / MARKER)
    except (OSError, ValueError) as error:
        unread += ["marker"]
        troubles.append(
            f"{root / MARKER} cannot be read: {getattr(error, 'strerror', error)}. "
            "Make it a readable UTF-8 file that holds the project's name, or nothing."
        )
    prints += [f"marker:{label}"] if label else []
    try:
        if repository := next(filter(None, map(Repository.at, tops)), None):
            top, common = repository.top, repository.common
            below = "" if root == top else f"#{root.relative_to(top).as_posix()}"
            main = common.parent / root.relative_to(top) if common.name == ".git" else root
            if not below:
                name, place = repository.name, main
            prints += [f"remote:{remote}{below}" for remote in [repository.remote()] if remote]
            cut_loose = repository.is_cut_loose()
            prints += [f"root:{commit}{below}" for commit in repository.roots()]
            branch, worktree = repository.branch(), repository.worktree
    except (OSError, ValueError, RuntimeError, InputError) as error:
        unread += ["remote", "root"]
        hint = getattr(error, "hint", "Check that `git status` works there.")
        troubles.append(f"the repository of {root} cannot be read: {error}. {hint}")
    checkout = Checkout(
        name=redact(label or name or str(place)),
        root=os.fsencode(root).decode(errors="replace"),
        fingerprints=(*map(redact, prints), path_fingerprint(str(place))),
        branch=branch,
        worktree=worktree and redact(worktree),
        folder=None if folder == root else redact(folder.relative_to(root).as_posix()),
        gone=not os.access(folder, os.F_OK),
        trouble=redact(" ".join(troubles)),
        unread=tuple(unread),
        cut_loose=cut_loose,
    )
    return checkout, str(root), str(main)


def _is_untracked_at_home(folder: Path, top: Path) -> bool:
    """Say whether `top` is a repository of dotfiles, which has nothing to do with the folder."""
    if folder == top or str(top) != home_folder():
        return False
    try:
        repository = None if _is_marker(top / MARKER) else Repository.at(top)
        return repository is not None and not repository.tracks(folder)
    except (OSError, ValueError, RuntimeError, InputError):
        return True  # In doubt, folders are kept apart. In the home folder, `status` says why.


def _superprojects(tops: list[Path]) -> Iterator[Path]:
    """Yield the top of each project that holds the first as a submodule, directly or not."""
    with suppress(OSError, ValueError, RuntimeError, InputError):  # `_identify` names the cause.
        for n, top in enumerate(tops[:-1]):
            around = next(filter(None, map(Repository.at, tops[n + 1 :])), None)
            if not (around and around.has_submodule(top)):
                return
            yield tops[n + 1]


def _upwards(place: str) -> Iterator[str]:
    last = ""
    while place != last:
        yield place
        place, last = os.path.split(place)[0], place


def _holders(folder: Path, *names: str) -> Iterator[Path]:
    """Yield those of a folder and its parents that hold one of `names`. Every hook runs this."""
    for place in _upwards(str(folder)):
        if any(os.path.lexists(f"{place}{os.sep}{name}") for name in names):
            yield Path(place)


def _is_top(folder: Path) -> bool:
    """Say whether a project begins here. One that cannot be read is no part of the one above."""
    try:
        return _is_marker(folder / MARKER) or bool(Repository.at(folder))
    except (OSError, ValueError, RuntimeError):
        return True


def _is_marker(path: Path) -> bool:
    # A store kept in ~/.munshi must not make one project of the whole home folder.
    if not (os.access(path, os.F_OK) and path.is_dir()):
        return os.path.lexists(path)
    return not any(path.iterdir()) if os.access(path, os.R_OK) else path.parent != Path.home()


def _label(marker: Path) -> str:
    """Return the first line that is not a comment. Only the start of a large file is read."""
    if not _is_marker(marker):
        return ""
    if stat.S_ISDIR(mode := marker.stat().st_mode):
        any(marker.iterdir())  # This raises if the user may not read the folder.
        return ""
    if not stat.S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise ValueError("it is not a regular file")
    with marker.open("rb") as file:
        start, cut = file.read(_MARKER_BYTES), bool(file.read(1))
    lines = start.decode("utf-8-sig", "replace").splitlines()[: -1 if cut else None]
    named = (line.strip() for line in lines if not line.lstrip().startswith("#"))
    label = next(filter(None, named), "")
    if cut and not label:
        raise ValueError(f"no name ends within its first {_MARKER_BYTES:,} bytes")
    if "\ufffd" in label or "\0" in label:
        raise ValueError("it is not UTF-8 text")
    return label
