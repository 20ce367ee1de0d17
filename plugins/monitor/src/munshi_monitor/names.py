"""Names for projects, which tell apart two that are called the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from munshi import Memory, Project

_REMOTE = "remote:"


def project_names(memory: Memory) -> dict[str, str]:
    """Return the name to show for each scope, such as "api", or "api (work)" if there are two."""
    namesakes = defaultdict[str, list[Project]](list)
    for project in memory.projects():
        namesakes[project.name or "unnamed"].append(project)
    names = {"global": "global"}
    for name, projects in namesakes.items():
        marks = next(marks for marks in _marks(projects) if len(set(marks)) == len(projects))
        for project, mark in zip(projects, marks, strict=True):
            for scope in {project.id, *project.merged}:
                names[scope] = f"{name} ({mark})" if mark else name
    return names


def _marks(projects: Sequence[Project]) -> Iterator[list[str]]:
    """Yield ways to mark each of these projects, from the shortest to the surest."""
    yield ["" for _ in projects]
    folders = [_folder(project) for project in projects]
    for depth in range(1, max(map(len, folders)) + 1):
        yield [PurePath(*parts[-depth:]).as_posix() if parts else "" for parts in folders]
    yield [_remote(project) for project in projects]
    yield [project.id for project in projects]


def _folder(project: Project) -> tuple[str, ...]:
    """Return the parts of a project's path, without a last one that only repeats its name."""
    root = PurePath(project.root)
    return (root.parent if root.name == project.name else root).parts


def _remote(project: Project) -> str:
    remotes = (each for each in project.fingerprints if each.startswith(_REMOTE))
    return next(remotes, "").removeprefix(_REMOTE)
