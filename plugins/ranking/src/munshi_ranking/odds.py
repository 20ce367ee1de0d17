"""The stage that asks of each turn whether it is likely to help, and keeps the few that are.

The odds are a logistic model of `features`. `eval/fit_odds.py` fits its weights, on the histories
that docs/benchmarks.md credits.
"""

import json
import math
from collections import defaultdict
from importlib.resources import files

import numpy as np

from munshi import Ranking
from munshi_ranking.closeness import Array
from munshi_ranking.features import features
from munshi_ranking.settings import RankingSettings
from munshi_ranking.threads import followed

WEIGHTS: dict[str, float] = json.loads(files(__package__).joinpath("odds.json").read_text())
LEAST_CHANCE = 0.24
"""The chance of being wanted from which a turn is told. docs/benchmarks.md has the curve."""

_LOG_ODDS_PER_STRICTNESS = 10


def odds(ranking: Ranking, settings: RankingSettings) -> None:
    """Score each turn by the log of the odds that it is wanted, and drop the unlikely ones."""
    turns = ~ranking.has_role(None) & ~followed(ranking)
    if ranking.query.purpose != "prompt" or not (turns & ranking.alive).any():
        return
    values, leads_turn = features(ranking)
    reasons: dict[str, Array] = defaultdict(lambda: np.zeros(len(turns)))
    for name, weight in WEIGHTS.items():
        reasons[name.partition(".")[0]] += weight * values.get(name, 1)
    for reason, part in reasons.items():
        ranking.add(part * turns, reason)
    bar = math.log(LEAST_CHANCE / (1 - LEAST_CHANCE))
    bar += _LOG_ODDS_PER_STRICTNESS * settings.strictness
    ranking.drop(turns & (sum(reasons.values()) < bar), "unlikely to help")
    ranking.drop(turns & ~leads_turn, "another part of it matches better")
