"""The floor: whether a passage is about the prompt at all.

Scores cannot say, since they are relative and something always comes first. The floor goes by the
absolute measures of `closeness`.
"""

from typing import Any

import numpy as np

from munshi import Ranking, substance, terms
from munshi_ranking.closeness import (
    COVERAGE_WEIGHT,
    EVIDENCE_WEIGHT,
    READ_CHARS,
    Array,
    conversations,
    overlap,
)
from munshi_ranking.settings import RankingSettings

# A prompt made of these alone is a chore, whatever the store holds.
_ROUTINE = frozenset(
    terms(
        """add branch bug build change check clean code commit compile diff error explain failing
        file fix format function lint merge method open pr pull push read rebase refactor rerun
        review run show test typo update write"""
    )
)

# Without a vector, coverage and weighted evidence must reach a bar.
_WORDS_BAR = 0.45
_WORDS_EVIDENCE_WEIGHT = 0.1
# A passage that shares only one word must also have more coverage than this.
_ONE_WORD_BELIEF_COVERAGE, _ONE_WORD_EPISODE_COVERAGE = 0.4, 0.99

# With a vector, shared words add to the cosine.
_CHANCE_OVERLAP = 0.13  # Unrelated texts on one trade share about this much.
# The bar is the embedder's floor, and rises with the number of rival passages, since the more
# there are, the closer the best of them comes by chance.
_RISE_PER_TENFOLD, _RISE_OFFSET, _MAX_RISE = 0.06, 0.05, 0.2
_RIVALS_PER_BELIEF = 10


def floor(ranking: Ranking, settings: RankingSettings) -> None:
    """Drop what is relevant neither to the prompt nor to a request in it.

    A prompt's answer seldom repeats its words, so a conversation passes or fails as a whole.
    """
    if ranking.query.purpose == "search":
        return
    queries = [ranking.keywords, *map(ranking.keywords.toward, ranking.query.requests)]
    cosines = ranking.meaning.of(ranking.numbers) if ranking.meaning else None
    passed = [_relevant(ranking, query, cosines, settings.strictness) for query in queries]
    relevant = np.any(passed, axis=0)
    if ranking.query.purpose == "prompt":
        talk = conversations(ranking, ranking.numbers)
        relevant = np.isin(talk, talk[relevant])
    ranking.drop(~relevant, "floor")


def _relevant(ranking: Ranking, keywords: Any, cosines: Array | None, strictness: float) -> Array:
    belief = ranking.has_role(None)
    if not (words := substance(keywords.text[:READ_CHARS])):
        return np.zeros_like(belief)
    coverage, evidence, held, _, specific = overlap(ranking, keywords, ranking.numbers)
    one_word_bar = np.where(belief, _ONE_WORD_BELIEF_COVERAGE, _ONE_WORD_EPISODE_COVERAGE)
    enough = (held.sum(axis=0) >= 2) | (coverage > one_word_bar)
    by_words = coverage + _WORDS_EVIDENCE_WEIGHT * evidence
    relevant: Array = enough & (by_words >= _WORDS_BAR + strictness)
    if ranking.meaning and cosines is not None:
        belief_rivals = min(_RIVALS_PER_BELIEF * ranking.beliefs, ranking.size)
        rivals = np.where(belief, belief_rivals, ranking.size)
        rise = _RISE_PER_TENFOLD * np.log10(rivals + 1) - _RISE_OFFSET
        bar = ranking.meaning.floor + np.minimum(rise, _MAX_RISE)
        credit = COVERAGE_WEIGHT * coverage + EVIDENCE_WEIGHT * evidence
        support = np.maximum(0, credit - _CHANCE_OVERLAP)
        relevant = np.where(np.isnan(cosines), relevant, cosines + support >= bar + strictness)
    # "Fix the failing test" resembles a hundred old turns and needs none, but may need a rule.
    # A prompt's common words are left to `odds`, which counts how many conversations share them.
    specific |= ranking.query.purpose == "prompt"
    return relevant if specific and not words <= _ROUTINE else relevant & belief
