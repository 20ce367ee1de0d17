"""The scopes that a project can read, and how much of each."""

from collections.abc import Sequence
from typing import Self


class Sight(tuple[str, ...]):
    """Scopes, with the project's own first. Of those that are `borrowed` it sees only beliefs."""

    borrowed: frozenset[str]
    """The scopes of the other projects in its group, and those that are `inherited`."""
    inherited: frozenset[str]
    """The scopes of the projects that it is a submodule of. No statement here displaces theirs."""

    def __new__(
        cls, whole: Sequence[str], shared: Sequence[str] = (), inherited: Sequence[str] = ()
    ) -> Self:
        sight = super().__new__(cls, dict.fromkeys([*whole, *shared, *inherited]))
        sight.borrowed = frozenset(sight) - {*whole}
        sight.inherited = sight.borrowed - {*shared}
        return sight

    @classmethod
    def of(cls, scopes: Sequence[str]) -> "Sight":
        """Return a sight as it is, and any other scopes as a sight that borrows nothing."""
        return scopes if isinstance(scopes, Sight) else cls(scopes)
