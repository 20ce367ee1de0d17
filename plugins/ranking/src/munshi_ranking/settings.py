"""The `[ranking]` settings."""

from typing import Literal

from munshi import Section


class RankingSettings(Section, frozen=True):
    """How signals are fused, and how strict the relevance floor is."""

    table = "ranking"
    agents_may_set = ("fusion", "strictness")

    fusion: Literal["score", "rrf"] = "score"
    strictness: float = 0.0
    """Raises the relevance floor, or if negative lowers it. 0.05 is a noticeable step."""
