"""Stages that find candidates."""

import numpy as np

from munshi import Ranking
from munshi_ranking.settings import RankingSettings

_CANDIDATES = 60


def keywords(ranking: Ranking, _: RankingSettings) -> None:
    """Offer the best keyword matches for the prompt, and for a long one's first and last line."""
    if ranking.query.mode != "semantic":
        for signal in [ranking.keywords, *map(ranking.keywords.toward, ranking.query.requests)]:
            ranking.offer(signal.top(_candidate_count(ranking)))


def vectors(ranking: Ranking, _: RankingSettings) -> None:
    """Offer the passages that are nearest to the prompt in meaning."""
    if ranking.meaning:
        ranking.offer(ranking.meaning.top(_candidate_count(ranking)))


def context(ranking: Ranking, _: RankingSettings) -> None:
    """Offer the turns around each match, since an answer seldom repeats its question's words."""
    found, columns = [], ranking.columns
    for links in (columns.previous, columns.following):
        near = links[ranking.numbers]
        found += [near, links[near[near >= 0]]]
    ranking.offer(np.concatenate(found))


def _candidate_count(ranking: Ranking) -> int:
    return max(_CANDIDATES, 3 * ranking.query.limit)
