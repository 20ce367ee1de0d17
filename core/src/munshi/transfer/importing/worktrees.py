"""Finding the repository of a worktree that has been removed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from munshi.projects.checkout import slug
from munshi.projects.repository import Repository

_TRUNKS = {"main", "master", "trunk", "develop", "dev", "head", "staging", "production"}
_MERGED = re.compile(
    r"^(?:merge ([^\s:]+):|Merge branch '(\S+)'|Merge pull .* from \w+/(\S+))", re.M
)


def repository_of(gone: Path, branch: str | None, known: Iterable[str]) -> Path | None:
    """Return the one repository, of those known and those beside it, that a folder was a tree of.

    A name proves nothing, since `shop-admin` may have been another product than `shop`. The
    repository must still list the worktree, or know of the branch that the folder was for.
    """
    beside = (git.parent for git in gone.parent.glob("*/.git"))
    found: dict[Path, Repository] = {}
    for top in {*beside, *map(Path, filter(None, known))}:
        with suppress(OSError, ValueError):  # The preview then says that nothing matched.
            if (repository := Repository.at(top)) and _had(repository, gone, branch):
                found[repository.common] = repository
    if len(found) != 1:
        return None
    ((common, repository),) = found.items()
    return common.parent if common.name == ".git" else repository.top


def _had(repository: Repository, gone: Path, branch: str | None) -> bool:
    links = repository.common.glob("worktrees/*/gitdir")
    listed = (
        (link.parent / link.read_text("utf-8", "replace").strip()).resolve() for link in links
    )
    if any(git.parent in (gone, *gone.parents) for git in listed):
        return True
    name, folder = slug(repository.name), slug(gone.name)
    # The usual places are `shop-fix`, `worktrees/shop/fix` and `shop.worktrees/fix`.
    if not (folder.startswith(f"{name}-") or slug(gone.parent.name) in (name, f"{name}-worktrees")):
        return False
    topics = {folder, folder.removeprefix(f"{name}-")} - _TRUNKS
    return any(
        topics & {slug(each), slug(each.rpartition("/")[2])} or each == branch
        for each in _branches(repository)
        if slug(each) not in _TRUNKS
    )


def _branches(repository: Repository) -> set[str]:
    """Return the names of the branches that there are, and of those that were merged."""
    names = repository.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    names += repository.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")
    merges = repository.git("log", "--walk-reflogs", "--format=%gs")
    merges += repository.git("log", "--merges", "--max-count=2000", "--format=%s")
    return {*names.split(), *("".join(groups) for groups in _MERGED.findall(merges))}
