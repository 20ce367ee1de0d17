"""Stages that find candidates."""

import numpy as np

from munshi import Ranking
from munshi_ranking.closeness import closeness
from munshi_ranking.layout import session_ends
from munshi_ranking.settings import RankingSettings

_CANDIDATES = 60
_HOPELESS = 0.5  # Of the embedder's floor. Below this, only shared words could pass the floor.
_LATEST_SESSIONS, _MATCHING_SESSIONS, _LAST_PASSAGES = 4, 3, 10


def keywords(ranking: Ranking, _: RankingSettings) -> None:
    """Offer the best keyword matches for the prompt, and for a long one's first and last line."""
    if ranking.query.mode != "semantic" and (ranking.wants_turns or ranking.beliefs):
        for signal in [ranking.keywords, *map(ranking.keywords.toward, ranking.query.requests)]:
            ranking.offer(signal.top(_candidate_count(ranking)))


def vectors(ranking: Ranking, _: RankingSettings) -> None:
    """Offer the passages that are nearest to the prompt in meaning."""
    if (ranking.wants_turns or ranking.beliefs) and (meaning := ranking.meaning):
        nearest = meaning.top(_candidate_count(ranking))
        if ranking.query.purpose == "prompt":
            nearest = nearest[meaning.of(nearest) >= _HOPELESS * meaning.floor]
        ranking.offer(nearest)


def context(ranking: Ranking, _: RankingSettings) -> None:
    """Offer the turns around each match, since an answer seldom repeats its question's words."""
    if not (ranking.wants_turns and len(ranking.numbers)):
        return
    found, columns = [], ranking.columns
    for links in (columns.previous, columns.following):
        near = links[ranking.numbers]
        found += [near, links[near[near >= 0]]]
    ranking.offer(np.concatenate(found))


def endings(ranking: Ranking, _: RankingSettings) -> None:
    """Offer how the latest sessions ended, and the sessions that match a prompt best."""
    if ranking.query.purpose != "prompt" or not (ranking.wants_turns and len(ranking.numbers)):
        return
    columns, ends = ranking.columns, session_ends(ranking)
    best = ranking.numbers[np.argsort(-closeness(ranking, ranking.numbers).total)]
    matching = list(dict.fromkeys(columns.session[best].tolist()))[:_MATCHING_SESSIONS]
    found = [np.append(ends[-_LATEST_SESSIONS:], ends[np.isin(columns.session[ends], matching)])]
    for _step in range(_LAST_PASSAGES - 1):
        found.append(columns.previous[found[-1][found[-1] >= 0]])
    ranking.offer(np.concatenate(found))


def _candidate_count(ranking: Ranking) -> int:
    return max(_CANDIDATES, 3 * ranking.query.limit)
