"""Stages for what makes a passage worth more whatever the prompt. None lifts a non-match."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from munshi import Belief, Passage, Ranking
from munshi_ranking.settings import RankingSettings

_HALF_LIFE = 30 * 86_400
_LEADING = 3


def authority(ranking: Ranking, _: RankingSettings) -> None:
    """Boost people's own words over an agent's."""
    columns, numbers = ranking.columns, ranking.numbers
    person = (columns.speaker[numbers] > 0) & (columns.agent[numbers] == 0)
    own = person | ranking.has_role("user") | ranking.has_role("note") | ranking.has_role(None)
    ranking.add(own * np.clip(ranking.scores, 0, 2))


def beliefs(ranking: Ranking, _: RankingSettings) -> None:
    """Put the best-matching beliefs first, so that no conversation can crowd them out."""
    if ranking.query.purpose == "search" or not (ranking.has_role(None) & ranking.alive).any():
        return
    best = [passage.number for passage in islice(ranking.best(), 40)]
    believed = ranking.has_role(None) & np.isin(ranking.numbers, best)
    match = ranking.parts.get("fusion", ranking.scores)
    good = believed & (match >= match[ranking.alive].max(initial=0) / 2)
    if good.any():
        third = np.sort(ranking.scores[good])[-_LEADING:][0]
        leading = good & (ranking.scores >= third)
        others = ranking.scores[ranking.alive & ~leading].max(initial=third)
        ranking.add(leading * (others - third + 0.01))


def recency(ranking: Ranking, _: RankingSettings) -> None:
    """Boost what is recent. Age counts from the latest candidate, so idle projects never fade."""
    at = ranking.columns.at[ranking.numbers]
    ranking.add(0.5 ** ((at.max() - at) / _HALF_LIFE) * np.clip(ranking.scores, 0, 1))


def importance(ranking: Ranking, _: RankingSettings) -> None:
    """Boost a belief by its importance and confidence, and if it is pinned."""
    _weigh_beliefs(ranking, lambda belief, _: belief.importance * belief.confidence + belief.pinned)


def reinforcement(ranking: Ranking, _: RankingSettings) -> None:
    """Boost a belief that was often said, or often served."""

    def weight(belief: Belief, passage: Passage) -> float:
        return min(
            1, 0.3 * math.log1p(len(belief.evidence)) + 0.1 * math.log1p(ranking.uses(passage))
        )

    _weigh_beliefs(ranking, weight)


def _weigh_beliefs(ranking: Ranking, weight: Callable[[Belief, Passage], float]) -> None:
    weights = np.zeros(len(ranking.numbers))
    for place in np.flatnonzero(ranking.has_role(None) & (ranking.scores > 0)):
        passage = ranking.passage(ranking.numbers[place])
        if isinstance(passage.source, Belief):
            weights[place] = weight(passage.source, passage)
    ranking.add(weights * np.clip(ranking.scores, 0, 1))
