"""The stage that answers a failed command with how the same error was solved before."""

import re
from itertools import islice

import numpy as np

from munshi import Episode, Passage, Ranking
from munshi_ranking.settings import RankingSettings

_LOOK_AHEAD, _STEPS = 300, 3
_SAME = 0.7  # Of an error's words. The rest may be paths, line numbers and times.
_SOLVED = re.compile(
    r"\b(?:fix(?:ed|es)?|solved|resolved|works|working|pass(?:es|ing|ed)?|succeed\w*|green)\b",
    re.IGNORECASE,
)
_UNSOLVED = re.compile(
    r"\b(?:still|unable|cannot|can't|could(?: not|n't)|no luck)\b", re.IGNORECASE
)


def remedies(ranking: Ranking, _: RankingSettings) -> None:
    """Put first what solved an earlier failure with the same error, and drop other turns."""
    if ranking.query.purpose != "failure":
        return
    top = float(ranking.scores.max())
    failures = [
        found for found in islice(ranking.best(), 40) if getattr(found.source, "failed", False)
    ]
    # Beliefs and commits may explain an error. A turn that only met it too is no help.
    ranking.drop(ranking.columns.session[ranking.numbers] > 0, "no remedy")
    error = set(ranking.keywords.weights)
    same = (f for f in failures if len(error & f.terms) >= max(2, _SAME * len(error)))
    for failure in islice(same, 5):
        if remedy := _remedy(ranking, failure):
            ranking.lift({step.number: top + len(remedy) - n for n, step in enumerate(remedy)})
            for passage in remedy:
                ranking.label(passage, "after this same error")
            return


def _remedy(ranking: Ranking, failure: Passage) -> list[Passage]:
    """Return the agent's reply and last steps, if the command then worked or the agent said so."""
    start, sessions = failure.number + 1, ranking.columns.session
    if not sessions[failure.number]:
        return []
    later = start + np.flatnonzero(
        sessions[start : start + _LOOK_AHEAD] == sessions[failure.number]
    )
    command, steps, worked = failure.source.text.partition("\nFailed")[0], list[Passage](), False
    for passage in map(ranking.passage, filter(ranking.admits, later.tolist())):
        episode = _episode(passage)
        if episode.role == "assistant":
            says_so = _SOLVED.search(episode.text) and not _UNSOLVED.search(episode.text)
            if worked or says_so:
                return [passage, *steps[-_STEPS:]]
        elif episode.role == "user" and worked:
            break
        elif episode.role == "tool" and not (worked or episode.failed):
            worked = episode.text == command
            if not worked and (episode.changed or not episode.files):
                steps.append(passage)
    return steps[-_STEPS:] if worked else []


def _episode(passage: Passage) -> Episode:
    assert isinstance(passage.source, Episode), "only episodes have a session"
    return passage.source
