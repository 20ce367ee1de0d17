"""The closed sets of words. They stand apart so that `--help` can list them and import nothing."""

from typing import Literal, TypeVar, get_args

Role = Literal["user", "assistant", "tool", "note"]
"""Who spoke."""
Standing = Literal["user", "agent", "outside"]
"""Whose words they are, which decides how far they are trusted."""
Kind = Literal[
    "identity", "rule", "preference", "decision", "fact", "question", "artifact", "summary"
]
"""What sort of thing a belief is."""
Status = Literal["active", "contested", "stale", "superseded", "archived", "forgotten"]
"""Where a belief is in its life. It is live, and served, with one of the first three."""
Mode = Literal["hybrid", "keyword", "semantic"]
"""Whether a search goes by words, by meaning, or both."""

GLOBAL = "global"
"""The scope that every project sees."""
TRUST: dict[Standing, int] = {"outside": 0, "agent": 1, "user": 2}
"""The standings in order, so that they can be compared."""
ROLES: tuple[Role, ...] = get_args(Role)
KINDS: tuple[Kind, ...] = get_args(Kind)
MODES: tuple[Mode, ...] = get_args(Mode)

MemoryT = TypeVar("MemoryT")
"""Stands for `Memory` in the contracts that `Memory` itself uses. The public API fills it in."""
