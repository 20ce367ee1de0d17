from typing import Literal

from munshi import Section


class RankingSettings(Section, frozen=True):
    table = "ranking"
    agents_may_set = ("fusion", "strictness")

    fusion: Literal["score", "rrf"] = "score"
    strictness: float = 0.0
    """Raises the relevance floor, or if negative lowers it. 0.05 is a noticeable step."""
