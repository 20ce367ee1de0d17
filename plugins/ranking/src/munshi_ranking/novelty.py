"""The stage that spares most prompts a search of other sessions.

Once a session is under way, a prompt is nearly always about the work in hand. Telling it of other
sessions is then noise, and looking for them is most of a hook's time.
"""

import math

import numpy as np

from munshi import Ranking, substance
from munshi_ranking.closeness import READ_CHARS, UNSEEN
from munshi_ranking.features import in_context
from munshi_ranking.settings import RankingSettings

_EVIDENCE = 1.3  # About two rare words, or three less rare.
_EVIDENCE_PER_STRICTNESS = 5


def novelty(ranking: Ranking, settings: RankingSettings) -> None:
    """Look for turns only if the prompt has words that are new here, and that one of them holds."""
    if ranking.query.purpose != "prompt" or not len(known := in_context(ranking)):
        return
    text, size = ranking.query.text, ranking.size + UNSEEN
    meant = substance(f"{text[:READ_CHARS]} {text[-READ_CHARS:]}")
    is_known = np.zeros(len(ranking.columns.position), bool)
    is_known[known] = True
    evidence = np.zeros(len(is_known), np.float32)
    for holders in map(ranking.keywords.holders, meant.intersection(ranking.keywords.terms)):
        if not is_known[holders].any():
            evidence[holders] += math.log(size / (len(holders) + 1)) / math.log(size)
    evidence[ranking.own[ranking.own > known[-1]]] = 0  # This very prompt.
    bar = _EVIDENCE + _EVIDENCE_PER_STRICTNESS * settings.strictness
    ranking.wants_turns = bool(evidence.max() >= bar)
