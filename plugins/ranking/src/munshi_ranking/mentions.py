"""Stages for what a prompt names: a time, a person, a file or an identifier."""

import re

import numpy as np

from munshi import Ranking, terms
from munshi_ranking.closeness import Array
from munshi_ranking.periods import periods
from munshi_ranking.settings import RankingSettings

_DAY = 86_400
_IDENTIFIER = re.compile(r"\b(?:\w+_\w+|[A-Za-z][a-z]+[A-Z]\w*|[\w-]{3,}\.[a-z]{2,4})\b")


def dates(ranking: Ranking, _: RankingSettings) -> None:
    """Boost what was said at a time that the prompt names, or in the week after."""
    if ranking.query.purpose != "prompt":
        ranking.add(4.0 * in_named_period(ranking))


def in_named_period(ranking: Ranking) -> Array:
    at, named = ranking.columns.at[ranking.numbers], np.zeros(len(ranking.numbers), bool)
    for start, end in periods(ranking.query.text[:2000], ranking.query.now):
        named |= (at >= start.timestamp() - _DAY) & (at < end.timestamp() + 7 * _DAY)
    return named


def people(ranking: Ranking, _: RankingSettings) -> None:
    """Boost what a speaker said, if the prompt names exactly one."""
    words = set(re.findall(r"\w+", ranking.query.text[:2000].casefold()))
    named = [
        label
        for name, label in ranking.speakers().items()
        if name.casefold().partition(" ")[0] in words
    ]
    if len(named) == 1:
        ranking.add(2.0 * (ranking.columns.speaker[ranking.numbers] == named[0]))


def identifiers(ranking: Ranking, _: RankingSettings) -> None:
    """Boost passages that hold every part of an identifier or file name in the prompt."""
    named = np.zeros(len(ranking.numbers), bool)
    for name in list(dict.fromkeys(_IDENTIFIER.findall(ranking.query.text[:2000])))[:8]:
        holders = [np.isin(ranking.numbers, ranking.keywords.holders(t)) for t in terms(name)]
        named |= np.all(holders, axis=0) if holders else False
    ranking.add(1.5 * named)
