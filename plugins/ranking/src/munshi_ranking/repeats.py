"""Stages for passages that say much the same."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from munshi import Episode, Passage, Ranking
from munshi_ranking.settings import RankingSettings

_CONSIDERED = 24
_ALIKE, _THE_SAME = 0.6, 0.9
_DIVERSITY = 2.0


def overshadow(ranking: Ranking, _: RankingSettings) -> None:
    """Rank an episode below any later statement in much the same words."""
    if ranking.query.purpose == "search":
        return
    passages = list(islice(ranking.best(), _CONSIDERED))
    numbers = np.array([passage.number for passage in passages], int)
    at, scores = ranking.columns.at[numbers], ranking.at(ranking.scores, numbers)
    episode = np.array([isinstance(passage.source, Episode) for passage in passages], bool)
    states = ~ranking.columns.asks[numbers]
    newer = (
        (_overlaps(passages) >= _ALIKE) & (at[None, :] > at[:, None]) & states & episode[:, None]
    )
    penalties = np.zeros(len(ranking.numbers))
    for place in np.flatnonzero(newer.any(axis=1)):
        excess = scores[place] - scores[newer[place]].min() + 0.01
        penalties[ranking.numbers.searchsorted(numbers[place])] = -max(0, excess)
    ranking.add(penalties)


def mmr(ranking: Ranking, _: RankingSettings) -> None:
    """Lower each passage by its likeness to the closest above it (maximal marginal relevance)."""
    passages = list(islice(ranking.best(), _CONSIDERED))
    numbers = np.array([passage.number for passage in passages], int)
    likeness = ranking.meaning.between(numbers) if ranking.meaning else _overlaps(passages)
    closest = np.tril(np.nan_to_num(likeness), -1).max(axis=1, initial=0)
    penalties = np.full(len(ranking.numbers), closest.mean() if len(closest) else 0.0)
    penalties[ranking.numbers.searchsorted(numbers)] = closest
    ranking.add(-_DIVERSITY * penalties)


def variety(ranking: Ranking, _: RankingSettings) -> None:
    """Leave out what adds nothing to the prompt, or to a better passage."""
    if ranking.query.purpose == "search":
        return
    prompt, kept = set(ranking.keywords.weights), list[frozenset[str]]()
    for passage in islice(ranking.best(), 400):
        words, source = passage.terms, passage.source
        if isinstance(source, Episode):
            if (
                source.role == "user"
                and words
                and (words == prompt or (words < prompt and "?" in passage.text))
            ):
                ranking.drop(passage, "it only repeats the prompt")
                continue
            if source.role == "tool" and source.agent not in (None, "git") and source.files:
                ranking.drop(passage, "it only names a file")
                continue
            if any(_overlap(words, other) >= _THE_SAME for other in kept):
                ranking.drop(passage, "a near-repeat of a better one")
                continue
        kept.append(words)
        if len(kept) == ranking.query.limit:
            return


def _overlaps(passages: Sequence[Passage]) -> NDArray[Any]:
    words = [passage.terms for passage in passages]
    table = np.eye(len(words))
    for one, other in combinations(range(len(words)), 2):
        table[one, other] = table[other, one] = _overlap(words[one], words[other])
    return table


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the Jaccard similarity of two sets of terms."""
    shared = len(one & other)
    return shared / max(1, len(one) + len(other) - shared)
