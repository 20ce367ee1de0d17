"""Stages that follow a thread: a prompt matches where it began, but needs where it ended."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from munshi import Episode, Passage, Ranking, substance
from munshi_ranking.relevance import word_overlap
from munshi_ranking.settings import RankingSettings

_THREADS, _MAX_FOLLOWED, _ANCHORS = 2, 24, 12
_PAUSE = 6 * 3600  # After this long, a session that goes on has begun again.
_ON_TOPIC = 0.75  # Of the embedder's floor.
_AMENDING = re.compile(
    r"\b(?:amend\w*|updat\w+|chang\w+|revis\w+|supersed\w+|instead|no longer|any ?more|correction"
    r"|scratch that|revert\w*|revers\w+|tweak\w*|from now on|going forward)\b",
    re.IGNORECASE,
)


def conclusions(ranking: Ranking, _: RankingSettings) -> None:
    """Lift the later turns of the best-matching threads above the turns that matched."""
    if ranking.query.purpose != "prompt":
        return
    followed: set[int] = set()
    threads = 0
    for anchor in list(islice(ranking.best(), _ANCHORS)):
        if isinstance(anchor.source, Episode) and anchor.number not in followed:
            thread = follow(ranking, anchor)
            followed.update(passage.number for passage in thread)
            _lift(ranking, thread, _score(ranking, anchor), anchor)
            if (threads := threads + 1) == _THREADS:
                return


def amendments(ranking: Ranking, _: RankingSettings) -> None:
    """Lift a later change to the best match. It is worded like that, and seldom like the prompt."""
    lead = next(ranking.best(), None) if ranking.query.purpose == "prompt" else None
    if lead is None or not isinstance(lead.source, Episode):
        return
    later = [passage for passage in _later_similar(ranking, lead) if _AMENDING.search(passage.text)]
    if later:
        latest = max(later, key=lambda passage: passage.source.at)
        same_thread = [turn for turn in later if _together(ranking, turn.number, latest.number)]
        first = min(same_thread, key=lambda passage: passage.number)
        top = _score(ranking, lead)
        _lift(ranking, follow(ranking, first), top + 1, first, lowest=top + 0.01)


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


def _lift(
    ranking: Ranking,
    thread: list[Passage],
    top: float,
    anchor: Passage,
    lowest: float | None = None,
) -> None:
    """Score a thread from its last turn back to its first. A turn keeps its parts in order."""
    turns = list(dict.fromkeys(passage.source.id for passage in reversed(thread)))
    ordered = sorted(thread, key=lambda p: (_only_asks(p), turns.index(p.source.id), p.number))
    if anchor.source.id == ordered[0].source.id:  # Of one long text, the part that matched.
        ordered.sort(key=lambda passage: passage is not anchor)
    steps = np.linspace(top + 0.5, top + 0.01 if lowest is None else lowest, len(ordered))
    if len(ordered) > 1 or lowest is not None:
        ranking.lift({passage.number: step for passage, step in zip(ordered, steps, strict=True)})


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
        coverage, _, shared, _ = word_overlap(ranking, keywords, numbers)
        close = (coverage >= 0.3) & (shared >= 3)
    later = numbers[close & (columns.at[numbers] > columns.at[lead.number])].tolist()
    passages = (ranking.passage(n) for n in later if not _together(ranking, n, lead.number))
    return [turn for turn in passages if isinstance(turn.source, Episode) and not turn.outdated]


def _together(ranking: Ranking, one: int, other: int) -> bool:
    """Say whether two passages are in one text, or in one session with no long gap between."""
    columns = ranking.columns
    session = columns.session[one] and columns.session[one] == columns.session[other]
    near = abs(columns.at[one] - columns.at[other]) <= _PAUSE
    return bool((session and near) or columns.position[one] == columns.position[other])


def _score(ranking: Ranking, passage: Passage) -> float:
    return float(ranking.scores[ranking.numbers.searchsorted(passage.number)])
