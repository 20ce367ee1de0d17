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
    """Drop an episode if a later statement says much the same, as an old status report does."""
    if ranking.query.purpose == "search":
        return
    passages = list(islice(ranking.best(), _CONSIDERED))
    statements = [passage for passage in passages if not ranking.columns.asks[passage.number]]
    for passage in passages:
        later = (other for other in statements if other.source.at > passage.source.at)
        if isinstance(passage.source, Episode) and any(
            says_the_same(ranking, passage, o) for o in later
        ):
            ranking.drop(passage, "a later line says much the same")


def says_the_same(ranking: Ranking, one: Passage, other: Passage) -> bool:
    """Say whether two passages are in much the same words, and differ in none of the prompt's."""
    if not (one.terms ^ other.terms).isdisjoint(ranking.keywords.weights):
        return False
    words = (frozenset(t for t in passage.terms if not t.isdigit()) for passage in (one, other))
    return _overlap(*words) >= _ALIKE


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
