"""Where passages lie in their turns and sessions."""

from typing import NamedTuple

import numpy as np

from munshi import Ranking
from munshi_ranking.closeness import Array


class Places(NamedTuple):
    """For each of some passages, its surroundings. One in no session stands in for its own."""

    opening: Array
    """The first passage of its session."""
    asked: Array
    """The first passage of the turn before, or -1."""
    turns_left: Array
    """How many turns of its session follow it."""
    sessions_since: Array
    """How many sessions have been active since its own."""
    turn_chars: Array


def places(ranking: Ranking, numbers: Array) -> Places:
    columns = ranking.columns
    first, last = turn_bounds(ranking, numbers)
    sessions = columns.session[numbers].astype(np.int64)
    starts = _turn_starts(ranking, sessions)
    keys = columns.session[starts].astype(np.int64) << 32 | starts
    keys.sort()
    begin, at, end = (keys.searchsorted(sessions << 32 | n) for n in (0, first, 2**32 - 1))
    ordered, linked = np.append(keys & (2**32 - 1), -1), begin < end
    ended = np.where(linked, columns.at[ordered[end - 1]], columns.at[numbers])
    ends = np.sort(columns.at[session_ends(ranking)])
    return Places(
        opening=np.where(linked, ordered[begin], first),
        asked=np.where(at > begin, ordered[at - 1], -1),
        turns_left=np.maximum(0, end - at - 1),
        sessions_since=len(ends) - ends.searchsorted(columns.at[last].clip(ended), side="right"),
        turn_chars=columns.end[last],
    )


def turn_bounds(ranking: Ranking, numbers: Array) -> tuple[Array, Array]:
    """Return the first and the last passage of each passage's turn."""
    positions = ranking.columns.position
    own = positions[numbers]
    return positions.searchsorted(own), positions.searchsorted(own, side="right") - 1


def turn_before(ranking: Ranking, numbers: Array) -> Array:
    """Return the last passage of the turn before each passage's own. -1 stands for none."""
    return np.where(numbers >= 0, ranking.columns.previous[turn_bounds(ranking, numbers)[0]], -1)


def turn_after(ranking: Ranking, numbers: Array) -> Array:
    """Return the first passage of the turn after each passage's own. -1 stands for none."""
    return np.where(numbers >= 0, ranking.columns.following[turn_bounds(ranking, numbers)[1]], -1)


def session_ends(ranking: Ranking) -> Array:
    """Return the last passage of each session in sight that has more than one, oldest first."""
    columns = ranking.columns
    ends = ranking.admitted(np.flatnonzero((columns.following < 0) & (columns.previous >= 0)))
    return ends[np.argsort(columns.at[ends], kind="stable")]


def _turn_starts(ranking: Ranking, sessions: Array) -> Array:
    """Return the first passage of each turn of these sessions. Tool calls are not turns."""
    columns = ranking.columns
    wanted = np.zeros(int(columns.session.max()) + 1, bool)
    wanted[sessions[sessions > 0]] = True
    members = np.flatnonzero(wanted[columns.session])
    linked = (columns.previous[members] >= 0) | (columns.following[members] >= 0)
    starts: Array = members[linked & (columns.start[members] == 0)]
    return starts
