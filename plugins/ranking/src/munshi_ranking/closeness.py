"""How close a passage is to a prompt, on a scale that means the same in every store.

There are three measures:

- the cosine between the two;
- coverage, the share of the prompt's words that the passage holds, with rare words counting more;
- evidence, the same words in units of what it takes to single out one passage in this store.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from munshi import Ranking, substance

Array = NDArray[Any]

READ_CHARS = 4000
COVERAGE_WEIGHT, EVIDENCE_WEIGHT = 0.6, 0.08

# A small store is taken to have this many more passages, or every word in it would seem common.
UNSEEN = 50
_PASTE_TERMS = 30  # Past this a prompt is mostly paste, and chance alone matches some of it.
_USUAL_FLOOR = 0.4  # Another embedder's cosines are stretched to fit the default one's.
# What the cosine tends to be, going by coverage, for a passage that has no vector.
_COSINE_WITH_NO_WORDS, _COSINE_PER_COVERAGE = 0.25, 0.5


class Overlap(NamedTuple):
    """The words that some passages share with a query."""

    coverage: Array
    evidence: Array
    held: Array
    """Whether each of the query's terms that counts (a row) is in each passage (a column)."""
    shares: Array
    """Each of those terms' share in the coverage."""
    specific: bool
    """Whether the query's words are rare enough to single out a passage."""


class Closeness(NamedTuple):
    """How close some passages are to the prompt."""

    cosine: Array
    words: Overlap

    @property
    def total(self) -> Array:
        """The cosine and a credit for shared words. Chance gives 0.3 or so, and a repeat over 1."""
        credit = COVERAGE_WEIGHT * self.words.coverage + EVIDENCE_WEIGHT * self.words.evidence
        total: Array = self.cosine + credit
        return total


def closeness(ranking: Ranking, numbers: Array, keywords: Any = None) -> Closeness:
    """Measure some passages against the prompt, or against the `keywords` of a part of it."""
    words = overlap(ranking, keywords or ranking.keywords, numbers)
    guess = _COSINE_WITH_NO_WORDS + _COSINE_PER_COVERAGE * words.coverage
    return Closeness(cosines(ranking.meaning, numbers, guess), words)


def cosines(meaning: Any, numbers: Array, guess: Array | float) -> Array:
    """Return cosines on the default embedder's scale, with `guess` where there is no vector."""
    if meaning is None:
        return np.broadcast_to(guess, numbers.shape)
    found = 1 - (1 - meaning.of(numbers)) * (1 - _USUAL_FLOOR) / (1 - meaning.floor)
    return np.where(np.isnan(found), guess, found)


def overlap(ranking: Ranking, keywords: Any, numbers: Array) -> Overlap:
    size = ranking.size + UNSEEN
    meant = substance(f"{keywords.text[:READ_CHARS]} {keywords.text[-READ_CHARS:]}")
    rarity = {
        term: math.log(size / (len(keywords.holders(term)) + 1)) if term in meant else 0
        for term in keywords.weights
    }
    weights = np.array([rarity[term] for term in keywords.terms])
    held = _by_episode(ranking, numbers, keywords.counts(numbers)[weights > 0]) > 0
    weights, whole = weights[weights > 0], max(sum(rarity.values()), 1e-9)
    mass = weights @ held
    evidence = mass / math.log(size) * min(1, math.sqrt(_PASTE_TERMS / max(1, len(rarity))))
    specific = whole >= math.log(ranking.size + 1)
    return Overlap(mass / whole, evidence, held, weights / whole, specific)


def conversations(ranking: Ranking, numbers: Array) -> Array:
    """Number some passages' conversations from 0. A turn in no session counts as one by itself."""
    sessions = ranking.columns.session[numbers].astype(np.int64)
    keys = np.where(sessions > 0, sessions, -ranking.columns.position[numbers])
    return np.unique(keys, return_inverse=True)[1]


def best_of_each(groups: Array, values: Array) -> Array:
    """Return the highest value in each group, for groups that are numbered from 0."""
    best = np.full(groups.max(initial=-1) + 1, -np.inf)
    np.maximum.at(best, groups, values)
    return best


def _by_episode(ranking: Ranking, numbers: Array, counts: Array) -> Array:
    """Credit a matching passage with the words of the passages beside it in the same text."""
    positions, pooled = ranking.columns.position[numbers], counts.copy()
    joined = np.flatnonzero((np.diff(numbers) == 1) & (np.diff(positions) == 0))
    pooled[:, joined] += counts[:, joined + 1]
    pooled[:, joined + 1] += counts[:, joined]
    return pooled * counts.any(axis=0)
