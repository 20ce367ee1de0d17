"""Stages that score how well a passage and its surroundings match, in standard deviations."""

import math
from collections.abc import Callable

import numpy as np

from munshi import Ranking
from munshi_ranking.closeness import Array, best_of_each
from munshi_ranking.layout import turn_after, turn_before, turn_bounds
from munshi_ranking.settings import RankingSettings

# A rare word in a large store lies hundreds of deviations out, which would drown all else.
_MAX_DEVIATIONS = 12
_MIN_SAMPLE = 20  # A smaller sample says little about what is ordinary, so misses pad it.
_RRF_K, _RRF_SCALE = 60, 300

# The weights of the signals that are fused.
_KEYWORDS_WEIGHT = 0.2
_WITH_PREVIOUS_WEIGHT = 0.2
_MEANING_WEIGHT = 0.6

# The shares of other passages' matches that a passage gains.
_QUESTION_SHARE = 0.55  # Of the turn before, if that asks something.
_NEXT_SHARE = 0.4
_TWO_AWAY_SHARE = 0.15
_STANDALONE_SHARE = 0.4  # Of its own match, if it has no neighbours.
_LONG_AROUND_SHARE, _LONG_OWN_SHARE = 0.6, 0.25  # If it or a neighbour has several passages.
_SESSION_SHARE = 0.6

_LENGTH_WEIGHT, _PASSAGE_CHARS = 0.5, 700


def fusion(ranking: Ranking, settings: RankingSettings) -> None:
    """Score each candidate by the weighted mean of its keyword and vector signals."""
    # For a prompt, `odds` scores the turns.
    if not (scored := ranking.has_role(None) | (ranking.query.purpose != "prompt")).any():
        return
    signals: list[tuple[float, Callable[[Array], Array]]] = []
    if ranking.query.mode != "semantic":
        signals.append((_KEYWORDS_WEIGHT, ranking.keywords.of))
        signals.append((_WITH_PREVIOUS_WEIGHT, ranking.keywords.with_previous))
    if ranking.meaning:
        signals.append((_MEANING_WEIGHT, ranking.meaning.of))
    total, weights = np.zeros((2, len(ranking.numbers)))
    for weight, signal in signals:
        both = signal(np.concatenate([ranking.numbers, ranking.sample]))
        values, ordinary = np.split(both, [len(ranking.numbers)])
        known = ~np.isnan(values)  # A passage with no vector yet goes by its words alone.
        if known.any():
            rate = _by_rank if settings.fusion == "rrf" else _by_deviation
            total[known] += weight * rate(values[known], ordinary[~np.isnan(ordinary)])
            weights[known] += weight
    ranking.add(scored * total / np.maximum(weights, 1e-9))


def _by_deviation(values: Array, ordinary: Array) -> Array:
    """Rate values by how many standard deviations they lie above a sample of the store."""
    ordinary = ordinary if len(ordinary) else values
    count = max(_MIN_SAMPLE, len(ordinary))
    mean = float(ordinary.sum()) / count
    spread = math.sqrt(max(0, float(ordinary @ ordinary) / count - mean**2))
    above: Array = values - mean
    return above / max(spread, float(above.max()) / _MAX_DEVIATIONS, 1e-9)


def _by_rank(values: Array, _: Array) -> Array:
    """Rate values by reciprocal rank."""
    ahead = len(values) - np.sort(values).searchsorted(values, side="right")
    return np.where(values > 0, _RRF_SCALE / (_RRF_K + 1 + ahead), 0)


def length(ranking: Ranking, _: RankingSettings) -> None:
    """Lower a long turn, since one of its many passages may match by chance."""
    if ranking.query.purpose != "prompt":
        passages = ranking.columns.end[turn_bounds(ranking, ranking.numbers)[1]] / _PASSAGE_CHARS
        ranking.add(-_LENGTH_WEIGHT * np.log(passages.clip(1)))


def _match(ranking: Ranking) -> Array:
    """Return each candidate's own score, or 0 where that is negative."""
    parts = (ranking.parts.get(stage, 0) for stage in ("fusion", "length"))
    return np.maximum(sum(parts, np.zeros(len(ranking.numbers))), 0)


def neighbours(ranking: Ranking, _: RankingSettings) -> None:
    """Boost a turn by the match of the question that it answers, and of the turns around it."""
    columns, match = ranking.columns, _match(ranking)
    if ranking.query.purpose == "prompt":  # Only beliefs have a score, and they stand alone.
        ranking.add(_STANDALONE_SHARE * match)
        return
    turns, which = np.unique(columns.position[ranking.numbers], return_inverse=True)
    best = best_of_each(which, match)

    def match_of(numbers: Array) -> Array:
        """Return the best match in each passage's turn, and 0 for -1."""
        found = turns.searchsorted(columns.position[numbers]).clip(max=len(turns) - 1)
        return np.where(
            (numbers >= 0) & (turns[found] == columns.position[numbers]), best[found], 0
        )

    before, after = turn_before(ranking, ranking.numbers), turn_after(ranking, ranking.numbers)
    around = (
        _QUESTION_SHARE * match_of(before) * columns.asks[before]
        + _NEXT_SHARE * match_of(after)
        + _TWO_AWAY_SHARE * match_of(turn_before(ranking, before))
        + _TWO_AWAY_SHARE * match_of(turn_after(ranking, after))
    )
    # Long turns depend less on each other. What stands alone, as a belief does, is its own context.
    bounds = (turn_bounds(ranking, np.where(n >= 0, n, ranking.numbers)) for n in (before, after))
    long = np.any([a < b for a, b in (*bounds, turn_bounds(ranking, ranking.numbers))], axis=0)
    around = np.where(long, _LONG_AROUND_SHARE * around + _LONG_OWN_SHARE * match, around)
    ranking.add(np.where((before < 0) & (after < 0), _STANDALONE_SHARE * match, around))


def session(ranking: Ranking, _: RankingSettings) -> None:
    """Boost a turn by the best match in its session."""
    sessions, match = ranking.columns.session[ranking.numbers], _match(ranking)
    labels, which = np.unique(sessions, return_inverse=True)
    best = np.zeros(len(labels))
    np.maximum.at(best, which, match)
    ranking.add(_SESSION_SHARE * np.where(sessions > 0, best[which], match))
