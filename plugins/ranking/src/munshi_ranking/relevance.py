"""The floor: whether a passage is about the prompt at all.

Scores cannot say, since they are relative and something always comes first. The floor goes by
three absolute measures:

- the cosine between the two;
- coverage, the share of the prompt's words that the passage holds, with rare words counting more;
- evidence, the same words in units of what it takes to single out one passage in this store.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from munshi import Ranking, substance, terms
from munshi_ranking.settings import RankingSettings

Array = NDArray[Any]

# A prompt made of these alone is a chore, whatever the store holds.
_ROUTINE = frozenset(
    terms(
        """add branch bug build change check clean code commit compile diff error explain failing
        file fix format function lint merge method open pr pull push read rebase refactor rerun
        review run show test typo update write"""
    )
)
# A small store is taken to have this many more passages, or every word in it would seem common.
_UNSEEN = 50
_READ_CHARS = 4000
_PASTE_TERMS = 30  # Past this a prompt is mostly paste, and chance alone matches some of it.

# Without a vector, coverage and weighted evidence must reach a bar.
_WORDS_BAR = 0.45
_WORDS_EVIDENCE_WEIGHT = 0.1
# A passage that shares only one word must also have more coverage than this.
_ONE_WORD_BELIEF_COVERAGE, _ONE_WORD_EPISODE_COVERAGE = 0.4, 0.99

# With a vector, shared words add to the cosine.
_COVERAGE_WEIGHT, _EVIDENCE_WEIGHT = 0.6, 0.08
_CHANCE_OVERLAP = 0.13  # Unrelated texts on one trade share about this much.
# The bar is the embedder's floor, and rises with the number of rival passages, since the more
# there are, the closer the best of them comes by chance.
_RISE_PER_TENFOLD, _RISE_OFFSET, _MAX_RISE = 0.06, 0.05, 0.2
_RIVALS_PER_BELIEF = 10


def floor(ranking: Ranking, settings: RankingSettings) -> None:
    """Drop the candidates that are relevant neither to the prompt nor to a request in it."""
    if ranking.query.purpose == "search":
        return
    queries = [ranking.keywords, *map(ranking.keywords.toward, ranking.query.requests)]
    cosines = ranking.meaning.of(ranking.numbers) if ranking.meaning else None
    passed = [_relevant(ranking, query, cosines, settings.strictness) for query in queries]
    ranking.drop(~np.any(passed, axis=0), "floor")


def _relevant(ranking: Ranking, keywords: Any, cosines: Array | None, strictness: float) -> Array:
    belief = ranking.has_role(None)
    if not (words := substance(keywords.text[:_READ_CHARS])):
        return np.zeros_like(belief)
    coverage, evidence, shared, specific = word_overlap(ranking, keywords, ranking.numbers)
    one_word_bar = np.where(belief, _ONE_WORD_BELIEF_COVERAGE, _ONE_WORD_EPISODE_COVERAGE)
    enough = (shared >= 2) | (coverage > one_word_bar)
    by_words = coverage + _WORDS_EVIDENCE_WEIGHT * evidence
    relevant: Array = enough & (by_words >= _WORDS_BAR + strictness)
    if ranking.meaning and cosines is not None:
        belief_rivals = min(_RIVALS_PER_BELIEF * ranking.beliefs, ranking.size)
        rivals = np.where(belief, belief_rivals, ranking.size)
        rise = _RISE_PER_TENFOLD * np.log10(rivals + 1) - _RISE_OFFSET
        bar = ranking.meaning.floor + np.minimum(rise, _MAX_RISE)
        overlap = _COVERAGE_WEIGHT * coverage + _EVIDENCE_WEIGHT * evidence
        support = np.maximum(0, overlap - _CHANCE_OVERLAP)
        relevant = np.where(np.isnan(cosines), relevant, cosines + support >= bar + strictness)
    # "Fix the failing test" resembles a hundred old turns and needs none, but may need a rule.
    return relevant if specific and not words <= _ROUTINE else relevant & belief


def word_overlap(
    ranking: Ranking, keywords: Any, numbers: Array
) -> tuple[Array, Array, Array, bool]:
    """Return coverage, evidence, the count of shared words, and whether the query is specific."""
    size = ranking.size + _UNSEEN
    rarity = {t: math.log(size / (len(keywords.holders(t)) + 1)) for t in keywords.weights}
    meant = substance(f"{keywords.text[:_READ_CHARS]} {keywords.text[-_READ_CHARS:]}")
    rarity = {term: weight if term in meant else 0 for term, weight in rarity.items()}
    held = _by_episode(ranking, numbers, keywords.counts(numbers)) > 0
    weights = np.array([rarity[term] for term in keywords.terms])
    mass, whole = weights @ held, sum(rarity.values())
    evidence = mass / math.log(size) * min(1, math.sqrt(_PASTE_TERMS / max(1, len(rarity))))
    specific = whole >= math.log(ranking.size + 1)
    return mass / max(whole, 1e-9), evidence, (weights > 0) @ held.astype(int), specific


def _by_episode(ranking: Ranking, numbers: Array, counts: Array) -> Array:
    """Credit a matching passage with the words of the passages beside it in the same text."""
    positions, pooled = ranking.columns.position[numbers], counts.copy()
    joined = np.flatnonzero((np.diff(numbers) == 1) & (np.diff(positions) == 0))
    pooled[:, joined] += counts[:, joined + 1]
    pooled[:, joined + 1] += counts[:, joined]
    return pooled * counts.any(axis=0)
