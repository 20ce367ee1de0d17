"""The repositories that a session changed. A convention belongs to those, not to ones it read."""

from dataclasses import dataclass
from pathlib import Path

from munshi.episodes.projection import list_sessions
from munshi.projects.checkout import Checkout, inspect
from munshi.projects.model import Project
from munshi.store.store import Store


@dataclass(frozen=True)
class Changed:
    """The repositories in which a session changed files."""

    own: bool
    others: list[Checkout]


def changed_by(session: str, project: Project, store: Store) -> Changed:
    """Find where a session changed files. This asks git, so call it before the write lock."""
    files = [f for s in list_sessions(store, project.scopes) if s.id == session for f in s.files]
    others: dict[str, Checkout] = {}
    own = False
    for file in files:
        checkout = inspect(Path(project.root, file).parent)
        if set(checkout.fingerprints) & set(project.fingerprints):
            own = True
        elif len(checkout.fingerprints) > 1 or checkout.branch:
            others[checkout.root] = checkout
        else:  # In no repository, such as a scratch file.
            own |= not Path(file).is_absolute()
    return Changed(own, list(others.values()))
