"""Stages for a prompt whose subject was settled before, however long ago.

Such a prompt matches where a thread began, and needs where it ended. These stages act only when
a conversation or a commit is far closer to the prompt than all but a few others.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from munshi import Episode, Passage, Ranking, substance
from munshi_ranking.closeness import Array, closeness, conversations, overlap
from munshi_ranking.features import own_closeness, so_far
from munshi_ranking.layout import turn_bounds
from munshi_ranking.repeats import says_the_same
from munshi_ranking.settings import RankingSettings

STATEMENT_CHARS = 700
"""The length up to which a turn is one statement, which loses its conditions if it is cut."""

# A conversation stands out if it leads the fifth closest by this much, and that one is not close.
# Later in a session, a prompt is mostly about the work in hand, so it takes more.
_RIVALS, _LEAD, _LATER_LEAD, _CLOSE_RIVAL, _CHANCE = 5, 0.22, 0.38, 0.62, 0.3
_EVIDENCE, _PARAPHRASE = 1.5, 0.7  # Among many, it must also share rare words or have this cosine.
_OWN_LEAD = 0.1  # It must also be closer than anything that the agent has in its context.
_OVERTAKING = 0.7  # Of its closeness. A later conversation this close may have changed the matter.
_MAX_PROMPT_TERMS = (
    80  # A longer prompt is mostly a paste or a template, so only its request counts.
)
_MAX_READ, _MAX_FOLLOWED = 200, 24
_STATEMENTS, _AMENDMENTS = 4, 2  # The most turns to quote of a discussion, and of a change to it.
_NEW_TERMS = 6  # What each turn after the first must add.
_STILL_CLOSE = 0.8  # Of the closest reply in a thread.
_PAUSE = 6 * 3600  # After this long, a session that goes on has begun again.
_ON_TOPIC = 0.75  # Of the embedder's floor.
_AMENDING = re.compile(
    r"\b(?:amend\w*|change of plan|revis\w+|supersed\w+|instead|no longer|any ?more|correction"
    r"|scratch that|revers\w+|from now on|going forward)\b",
    re.IGNORECASE,
)
_SURE = 3  # As log odds, more than `odds` gives a turn.
_STAGES = ("conclusions", "amendments")


def conclusions(ranking: Ranking, settings: RankingSettings) -> None:
    """Put first how a conversation that stands out was settled. Of two, the later one leads."""
    if ranking.query.purpose != "prompt" or not (ranking.alive & ~ranking.has_role(None)).any():
        return
    asked = [ranking.keywords]
    if len(ranking.keywords.weights) > _MAX_PROMPT_TERMS:
        asked = list(map(ranking.keywords.toward, ranking.query.requests))
    lead = _LATER_LEAD if len(so_far(ranking)) else _LEAD
    found = (_standing_out(ranking, keywords, lead + settings.strictness) for keywords in asked)
    anchors: list[Passage] = next(filter(None, found), [])
    for anchor, most in zip(anchors, (_STATEMENTS, 1), strict=False):
        if getattr(anchor.source, "agent", None) == "git":  # Its subject comes first.
            anchor = ranking.passage(turn_bounds(ranking, np.array([anchor.number]))[0][0])
        _lift(ranking, follow(ranking, anchor), most)


def amendments(ranking: Ranking, _: RankingSettings) -> None:
    """Put first a later change to a conclusion. It is worded like that, and not like the prompt."""
    if not (chosen := followed(ranking)).any():
        return
    lead = ranking.passage(ranking.numbers[np.where(chosen, ranking.scores, 0).argmax()])
    later = [passage for passage in _later_similar(ranking, lead) if _AMENDING.search(passage.text)]
    if later:
        latest = max(later, key=lambda passage: passage.source.at)
        same_thread = [turn for turn in later if _together(ranking, turn.number, latest.number)]
        first = min(same_thread, key=lambda passage: passage.number)
        _lift(ranking, follow(ranking, first), _AMENDMENTS)


def followed(ranking: Ranking) -> Array:
    """Return a mask of the candidates that these stages chose."""
    parts = [ranking.parts[stage] > 0 for stage in _STAGES if stage in ranking.parts]
    mask: Array = np.any([np.zeros(len(ranking.numbers), bool), *parts], axis=0)
    return mask


def _standing_out(ranking: Ranking, keywords: Any, lead: float) -> list[Passage]:
    """Return the passage that stands out, if one does, and the latest that may overtake it."""
    near, turns = closeness(ranking, ranking.numbers, keywords), ~ranking.has_role(None)
    order = np.argsort(-near.total, kind="stable")
    order = order[turns[order]]
    _, firsts = np.unique(conversations(ranking, ranking.numbers)[order], return_index=True)
    if near.total[order[0]] < _CHANCE + lead:
        return []
    rivals: list[tuple[int, Passage]] = []
    for place in order[np.sort(firsts)][:_MAX_READ].tolist():
        passage = ranking.passage(ranking.numbers[place])
        # Many like lines, such as a status that was polled, count as the latest of them.
        like = next(
            (n for n, (_, r) in enumerate(rivals) if says_the_same(ranking, passage, r)), None
        )
        if like is None and len(rivals) == _RIVALS:
            break
        if like is None:
            rivals.append((place, passage))
        elif passage.source.at > rivals[like][1].source.at:
            rivals[like] = (rivals[like][0], passage)
    totals = [float(near.total[place]) for place, _ in rivals]
    usual = totals[-1] if len(totals) == _RIVALS else _CHANCE
    if not totals or usual > _CLOSE_RIVAL:
        return []
    place, closest = rivals[0]
    distinct = near.words.evidence[place] >= _EVIDENCE or near.cosine[place] >= _PARAPHRASE
    stands_out = totals[0] >= usual + lead and (distinct or len(totals) < _RIVALS)
    is_new = near.cosine[place] > own_closeness(ranking) + _OWN_LEAD
    alive = ranking.alive
    if not (stands_out and is_new and alive[place]):
        return []
    least = max(usual + _LEAD, _OVERTAKING * totals[0])
    close = (passage for n, passage in rivals if near.total[n] >= least and alive[n])
    latest = max(close, key=lambda passage: passage.source.at, default=closest)
    return [closest, latest] if latest.source.at > closest.source.at else [closest]


def follow(ranking: Ranking, anchor: Passage) -> list[Passage]:
    """Return the anchor and what came after it, for as long as the talk stayed on the subject."""
    numbers = [anchor.number, *islice(_after(ranking, anchor.number), _MAX_FOLLOWED)]
    cosines = ranking.meaning.between(np.array(numbers)) if ranking.meaning else None
    bar = _ON_TOPIC * ranking.meaning.floor if ranking.meaning else 1
    thread, places, strays = [anchor], [0], 0
    subject = {*anchor.terms, *ranking.keywords.weights}
    for place, number in enumerate(numbers[1:], 1):
        passage = ranking.passage(number)
        words = substance(passage.text)
        if not words:
            continue
        # An answer belongs to its question, and the rest of a turn to its start.
        answers = places[-1] == place - 1 and (
            passage.source.id == thread[-1].source.id or _replies(passage, thread[-1])
        )
        similar = cosines is not None and bool((cosines[place, places] >= bar).any())
        if answers or similar or len(words & subject) >= max(2, len(words) / 5):
            thread.append(passage)
            places.append(place)
            subject |= words
            strays = 0
        elif (strays := strays + 1) == 2:
            break
    return thread


def _replies(passage: Passage, before: Passage) -> bool:
    roles = [getattr(turn.source, "role", None) for turn in (before, passage)]
    return roles == ["user", "assistant"] or before.text.endswith("?")


def _after(ranking: Ranking, number: int) -> Iterator[int]:
    """Yield the numbers of the passages that follow, up to a long pause or an excluded one."""
    columns = ranking.columns
    while True:
        following = int(columns.following[number])
        if following < 0 and number + 1 < len(columns.position):
            following = (
                number + 1 if columns.position[number + 1] == columns.position[number] else -1
            )
        if following < 0 or abs(columns.at[following] - columns.at[number]) > _PAUSE:
            return
        if not ranking.admits(following):
            return
        yield (number := following)


def _lift(ranking: Ranking, thread: list[Passage], count: int) -> None:
    """Put a thread's most telling turns above all others: its last word, then what adds most."""
    turns: dict[str, Passage] = {}
    for passage in thread:
        if not passage.outdated:
            turns.setdefault(passage.source.id, passage)
    left = [passage for passage in turns.values() if not _only_asks(passage)] or [thread[0]]
    # A discussion is spread over short statements, while each long report tells a whole story.
    if any(len(passage.source.text) > STATEMENT_CHARS for passage in turns.values()):
        count, left = 1, _reports_on_the_subject(ranking, left)
    # "Ship it" may close a thread, but the fullest of its last turns is what it came to.
    chosen = [max(left[-3:], key=lambda passage: (len(passage.terms) // 4, passage.number))]
    said = set(chosen[0].terms)
    left.remove(chosen[0])
    while left and len(chosen) < count:
        fullest = max(left, key=lambda passage: len(passage.terms - said))
        left.remove(fullest)
        if len(fullest.terms - said) >= _NEW_TERMS:
            chosen.append(fullest)
            said |= fullest.terms
    top = max(0, ranking.scores[ranking.alive & ~ranking.has_role(None)].max(initial=0))
    ranking.lift({passage.number: top + _SURE - n / 10 for n, passage in enumerate(chosen)})


def _reports_on_the_subject(ranking: Ranking, turns: list[Passage]) -> list[Passage]:
    """Return the last reply that is still close to the prompt, since such threads drift."""
    replies = [turn for turn in turns if getattr(turn.source, "role", "") != "user"] or turns
    totals = closeness(ranking, np.array([reply.number for reply in replies])).total
    return [replies[np.flatnonzero(totals >= min(totals.max(), _STILL_CLOSE * totals.max()))[-1]]]


def _only_asks(passage: Passage) -> bool:
    return passage.text.endswith("?") and len(passage.text) < 200


def _later_similar(ranking: Ranking, lead: Passage) -> list[Passage]:
    """List the passages of later conversations that resemble `lead` and are not outdated."""
    columns = ranking.columns
    if meaning := ranking.meaning and ranking.meaning.toward(lead.number):
        numbers = meaning.top(20)
        close = meaning.of(numbers) >= meaning.floor + 0.2
    else:
        keywords = ranking.keywords.toward(lead.text)
        numbers = keywords.top(20)
        words = overlap(ranking, keywords, numbers)
        close = (words.coverage >= 0.3) & (words.held.sum(axis=0) >= 3)
    later = numbers[close & (columns.at[numbers] > columns.at[lead.number])].tolist()
    passages = (ranking.passage(n) for n in later if not _together(ranking, n, lead.number))
    return [turn for turn in passages if isinstance(turn.source, Episode) and not turn.outdated]


def _together(ranking: Ranking, one: int, other: int) -> bool:
    """Say whether two passages are in one text, or in one session with no long gap between."""
    columns = ranking.columns
    session = columns.session[one] and columns.session[one] == columns.session[other]
    near = abs(columns.at[one] - columns.at[other]) <= _PAUSE
    return bool((session and near) or columns.position[one] == columns.position[other])
