"""A project, as the rest of Munshi sees it."""

import msgspec

from munshi.base.sight import Sight
from munshi.base.vocabulary import GLOBAL
from munshi.projects.checkout import Checkout


class Project(msgspec.Struct, frozen=True, kw_only=True):
    """A body of work with a memory of its own."""

    id: str
    name: str = ""
    root: str = ""
    roots: tuple[str, ...] = ()
    """Each place that it has been, on any machine, the latest last."""
    fingerprints: tuple[str, ...] = ()
    """What its folders are known by: a marker, a remote, a root commit or a path."""
    merged: tuple[str, ...] = ()
    """The scopes that were merged into it."""
    capture: bool = True
    """Whether hooks and imports record here."""
    capture_from: str = ""
    """The folder whose switch decides that. It is empty if none does."""
    sync: bool = True
    """Whether it goes to personal remotes."""
    sync_from: str = ""
    """The folder whose switch decides that. It is empty if none does."""
    undecided: bool = False
    """Whether the folder cannot be read well enough to tell it from one that is switched off."""
    apart: tuple[str, ...] = ()
    """The scopes of the projects that share its history, and have been told apart from it."""
    group: str = ""
    """The name of the group with which it shares beliefs. It is empty if it is in none."""
    shared: tuple[str, ...] = ()
    """The scopes of the other projects in that group."""
    inherited: tuple[str, ...] = ()
    """The scopes of the projects that this folder is a submodule of."""

    @property
    def scopes(self) -> tuple[str, ...]:
        """The scopes of its events: its id, and those merged into it."""
        return (self.id, *self.merged)

    @property
    def sees(self) -> tuple[str, ...]:
        """The scopes that it can read: its own, the global one, and others for their beliefs."""
        return Sight((*self.scopes, GLOBAL), self.shared, self.inherited)

    @property
    def checkout(self) -> Checkout:
        """A checkout that leads to this project, for when its folder no longer does."""
        return Checkout(name=self.name, root="", fingerprints=self.fingerprints, gone=True)
