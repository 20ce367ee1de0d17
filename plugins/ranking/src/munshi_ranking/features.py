"""What is known of a turn, of a prompt and of their sessions, as numbers that `odds` weighs.

A feature is named `reason.measure`. An explanation shows the sum for each reason.
"""

import re

import numpy as np

from munshi import Ranking
from munshi_ranking.closeness import Array, best_of_each, closeness, conversations, cosines
from munshi_ranking.layout import places
from munshi_ranking.mentions import in_named_period

_HOUR = 3600
_OLD_HOURS, _LONG_AGO_SESSIONS = 700, 32  # Beyond these, older is no worse.
_ALIKE = 0.08  # Another conversation within this much closeness matches as well.
_OWN_PASSAGES = 60
_USUAL_LIKENESS = 0.45  # Of a match to the session so far, where there is no vector to tell.

_OUTCOME_WORDS = "cause root decided decision settled instead rather reverted dropped recap summary"
_REFERS_BACK = re.compile(
    r"\b(?:continu\w+|resum\w+|again|earlier|previous\w*|last (?:time|session|change)|still"
    r"|remaining|finish\w*|(?:we|you) (?:were|just|did|had|said|decided|agreed|added|made)"
    r"|yesterday|recent\w*|(?:this|the) branch)\b",
    re.IGNORECASE,
)


def features(ranking: Ranking) -> tuple[dict[str, Array], Array]:
    """Return each feature's value for every candidate, and a mask of the best passage of each turn.

    The passages of one turn have the same values.
    """
    numbers, columns = ranking.numbers, ranking.columns
    near, place = closeness(ranking, numbers), places(ranking, numbers)
    turn = np.unique(columns.position[numbers], return_inverse=True)[1]
    talk = conversations(ranking, numbers)

    def of_turn(values: Array) -> Array:
        return best_of_each(turn, values)[turn]

    words = ranking.keywords.of(numbers)
    words = of_turn(words / max(words.max(), 1e-9))
    outcome = (ranking.keywords.toward(_OUTCOME_WORDS).counts(numbers) > 0).sum(axis=0)
    best_by_talk = best_of_each(talk, np.where(ranking.has_role(None), 0, near.total))
    rivals = len(best_by_talk) - np.sort(best_by_talk).searchsorted(best_by_talk - _ALIKE)
    pooled = np.zeros((len(best_by_talk), len(near.words.shares)), bool)
    np.logical_or.at(pooled, talk, near.words.held.T)
    hours = np.clip((ranking.query.now.timestamp() - columns.at[numbers]) / _HOUR, 0, _OLD_HOURS)
    unnamed = ~in_named_period(ranking)  # "What did we do in March?" makes March recent.
    earlier = so_far(ranking)
    first = not len(earlier)
    found = {
        "match.meaning": of_turn(near.cosine),
        "match.words": words,
        "match.words_at_first": words * first,
        "match.session_words_at_first": (pooled @ near.words.shares)[talk] * first,
        "match.its_prompt": _cosine_of(ranking, place.asked),
        "match.its_opening": _cosine_of(ranking, place.opening),
        "rivals.alike": np.log1p(rivals)[talk],
        "recency.hours": np.log1p(hours) * unnamed,
        "recency.sessions": np.log1p(place.sessions_since.clip(0, _LONG_AGO_SESSIONS)) * unnamed,
        "outcome.turns_left": np.log1p(place.turns_left),
        "outcome.length": np.log1p(place.turn_chars.clip(0, 4000)),
        "outcome.words": np.log1p(of_turn(outcome)),
        "outcome.prompt": ranking.has_role("user"),
        "session.first": first,
        "session.refers_back": _REFERS_BACK.search(ranking.query.text[:300]) is not None,
        "session.has_it": own_closeness(ranking),
        "session.likeness": 0 if first else of_turn(_likeness(ranking, earlier)),
    }
    telling = near.total + 0.05 * outcome.clip(0, 2) - 1e-5 * columns.start[numbers]
    values = {name: np.broadcast_to(value, numbers.shape) for name, value in found.items()}
    return values, telling == of_turn(telling)


def so_far(ranking: Ranking) -> Array:
    """Return the passages of the session that is being told, less this very prompt."""
    own, before = ranking.own, ranking.query.before
    return own if before is None else own[ranking.columns.position[own] <= before]


def in_context(ranking: Ranking) -> Array:
    """Return those of them that the agent has not lost to a compaction."""
    earlier = so_far(ranking)
    return earlier[ranking.columns.position[earlier] >= ranking.emptied_at]


def own_closeness(ranking: Ranking) -> float:
    """Return the cosine of the best match for the prompt that the agent still has in context."""
    known = in_context(ranking)[-_OWN_PASSAGES:]
    return float(closeness(ranking, known).cosine.max()) if len(known) else 0.0


def _cosine_of(ranking: Ranking, numbers: Array) -> Array:
    unique, back = np.unique(numbers.clip(0), return_inverse=True)
    return np.where(numbers >= 0, closeness(ranking, unique).cosine[back], 0)


def _likeness(ranking: Ranking, earlier: Array) -> Array:
    session = ranking.meaning.around(earlier[-_OWN_PASSAGES:]) if ranking.meaning else None
    return cosines(session, ranking.numbers, _USUAL_LIKENESS)
