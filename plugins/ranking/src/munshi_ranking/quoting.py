"""Stages that decide how much of the chosen turns is said."""

import re
from itertools import islice

import numpy as np

from munshi import Episode, Passage, Ranking
from munshi_ranking.layout import places, turn_after
from munshi_ranking.settings import RankingSettings
from munshi_ranking.threads import STATEMENT_CHARS, followed

_MAX_QUOTES, _CONSIDERED = 2, 16
_EXCERPT_CHARS, _CONCLUSION_CHARS = 300, 450
_MESSAGE_CHARS = 1400  # A commit's message is written to be read whole.
_ORDER_CHARS = 160

_ORDER = re.compile(
    r"\W*(?:(?:ok(?:ay)?|yes|now|please|then|just|go ahead(?: and)?|(?:can|could) you|let['’]?s)"
    r"\W+)*(?:merge|(?:force[- ])?push|pull|commit|rebase|deploy|release|publish|ship|delete|remove"
    r"|drop|revert|reset|run|re-?run|restart|close)\b",
    re.IGNORECASE,
)
# A title with one of these would pass an old order on.
_DRASTIC = re.compile(r"\b(?:push|merge|deploy|publish|delete|drop|wipe|reset|revert)\b", re.I)
_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]{1,200}`(?!`)")
_NOT_A_WORD = re.compile(r"[\d\\/_=#<>|│]|\w[.:(]\w|:$")  # A number, a path, a symbol or a key.
_PRINTED_SHARE = 0.5
_REASON = re.compile(r"\b(?:because|since|so that|instead|always|never|only|before|after)\b", re.I)


def quotes(ranking: Ranking, _: RankingSettings) -> None:
    """Keep a conclusion or the best few turns, each cut to its most telling sentences."""
    if ranking.query.purpose != "prompt":
        return
    for passage in filter(_is_pasted_output, _best_turns(ranking)):
        _give_way_to_reply(ranking, passage)
    kept: list[Passage] = []
    room = max(_MAX_QUOTES, int(followed(ranking).sum()))
    for passage in _best_turns(ranking):
        if _is_old_order(passage):
            ranking.drop(passage, "it was an order for its own time")
        elif not ranking.quote(passage, _limit(ranking, passage)):
            ranking.drop(passage, "it holds only chores or politeness")
        else:
            kept.append(passage)
            room -= not ranking.told(passage)
        if not room:
            break
    others = ~np.isin(ranking.numbers, [passage.number for passage in kept])
    ranking.drop(others & ~ranking.has_role(None), "better turns were quoted")


def sources(ranking: Ranking, _: RankingSettings) -> None:
    """Name the session that each quote is from, so that the agent can read the rest."""
    if ranking.query.purpose == "search":
        return
    served = [p for p in islice(ranking.best(), ranking.query.limit) if not ranking.told(p)]
    shown = {passage.source.id for passage in served}
    for passage in served:
        if ranking.columns.session[passage.number]:
            opening = ranking.passage(places(ranking, np.array([passage.number])).opening[0])
            titles = (
                getattr(opening.source, "role", "") == "user" and opening.source.id not in shown
            )
            titles = titles and not _DRASTIC.search(opening.text[:_ORDER_CHARS])
            ranking.name_session(passage, opening if titles else None)
            shown.add(opening.source.id)


def _best_turns(ranking: Ranking) -> list[Passage]:
    turns = (passage for passage in ranking.best() if isinstance(passage.source, Episode))
    return list(islice(turns, _CONSIDERED))


def _is_pasted_output(passage: Passage) -> bool:
    """Say whether part of a long prompt is mostly numbers, paths and symbols, as a log is.

    `own_words` would not do. It misses many stack traces, and blanks the code in a plan.
    """
    source = passage.source
    if getattr(source, "role", "") != "user" or len(source.text) <= STATEMENT_CHARS:
        return False
    pieces = _INLINE_CODE.sub("code", passage.text).split()
    printed = filter(_NOT_A_WORD.search, pieces)
    return sum(map(len, printed)) > _PRINTED_SHARE * sum(map(len, pieces))


def _give_way_to_reply(ranking: Ranking, paste: Passage) -> None:
    """Put the reply in a paste's place. An old log only repeats the new one, with no remedy."""
    score = ranking.scores[ranking.numbers.searchsorted(paste.number)]
    ranking.drop(paste, "it is output that was pasted")
    after = int(turn_after(ranking, np.array([paste.number]))[0])
    is_seen = after >= 0 and ranking.admits(after)
    if is_seen and getattr(ranking.passage(after).source, "role", "") == "assistant":
        ranking.lift({after: score})


def _limit(ranking: Ranking, passage: Passage) -> int:
    if not followed(ranking)[ranking.numbers.searchsorted(passage.number)]:
        return _EXCERPT_CHARS
    if getattr(passage.source, "agent", None) == "git":
        return _MESSAGE_CHARS
    return STATEMENT_CHARS if len(passage.source.text) <= STATEMENT_CHARS else _CONCLUSION_CHARS


def _is_old_order(passage: Passage) -> bool:
    """Say whether a turn only told an agent to do something once, such as to merge a branch."""
    text = passage.source.text
    if getattr(passage.source, "role", "") != "user" or len(text) > _ORDER_CHARS:
        return False
    return bool(_ORDER.match(text)) and not _REASON.search(text)
