"""What the log says of recalls, dreams and each day's work, gathered in one pass."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from munshi import Memory, Recall

_TYPES = ("episode.recorded.", "recall.served", "dream.")
_CHARACTERS_PER_TOKEN = 4  # As `munshi audit` estimates.


class ServedRecall(NamedTuple):
    """One recall, without its candidates. `Memory.served` gives those, by its batch."""

    position: int
    at: datetime
    batch: str
    agent: str
    audience: str
    occasion: str
    lines: int
    characters: int
    milliseconds: int
    late: bool

    @property
    def tokens(self) -> int:
        """An estimate of what it added to the context. A late one probably never arrived."""
        return 0 if self.late else -(-self.characters // _CHARACTERS_PER_TOKEN)


@dataclass
class DreamSummary:
    """One dream, which may have read several runs of episodes."""

    batch: str
    scope: str
    at: datetime
    model: str | None = None
    episodes: int = 0
    tokens: int = 0
    reasoning: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


@dataclass
class Day:
    """One day's counts, and the latency of each of its recalls."""

    recorded: int = 0
    answered: int = 0
    silent: int = 0
    tokens: int = 0
    milliseconds: list[int] = field(default_factory=list)


class Activity:
    """The recalls, dreams and daily counts in the part of the log that has been read."""

    def __init__(self) -> None:
        self.recalls: defaultdict[str, list[ServedRecall]] = defaultdict(list)  # By scope.
        self.dreams: dict[str, DreamSummary] = {}  # By batch.
        self.days: defaultdict[date, Day] = defaultdict(Day)  # In UTC, as the token budget is.
        self.shown: dict[str, Recall] = {}
        """The recalls of the session that was last on a page, by batch. A purge lets go of them."""
        self._position = 0

    def catch_up(self, memory: Memory) -> None:
        """Read the events that were appended since the last call."""
        for event in memory.replay(after=self._position, types=_TYPES):
            self._position, body, day = event.position, event.body, self.days[event.at.date()]
            if body is None:
                continue
            if event.type.startswith("episode."):
                day.recorded += 1
            elif event.type.startswith("recall."):
                recall = _served_recall(event.position, event.at, event.batch, body)
                if recall.occasion != "reset":
                    self.recalls[event.scope].append(recall)
                _count(day, recall)
            elif event.type.startswith("dream.tokens-charged."):
                day.tokens += body["tokens"]
            else:
                fresh = DreamSummary(event.batch, event.scope, event.at)
                _add(self.dreams.setdefault(event.batch, fresh), body)


def _served_recall(position: int, at: datetime, batch: str, body: dict[str, Any]) -> ServedRecall:
    return ServedRecall(
        position,
        at,
        batch,
        body["agent"],
        body["audience"],
        body["occasion"],
        len(body.get("served", ())),
        body.get("characters", 0),
        body.get("milliseconds", 0),
        body.get("late", False),
    )


def _count(day: Day, recall: ServedRecall) -> None:
    if recall.milliseconds:
        day.milliseconds.append(recall.milliseconds)
    if recall.occasion == "prompt":
        answered = bool(recall.lines) and not recall.late
        day.answered += answered
        day.silent += not answered


def _add(dream: DreamSummary, body: dict[str, Any]) -> None:
    dream.model = body.get("model") or dream.model
    dream.tokens += body.get("tokens", 0)
    if "cause" in body:
        dream.failures.append(body["cause"])
    else:
        dream.episodes += body.get("span", {}).get("episodes", 0)
    if body.get("reasoning"):
        dream.reasoning.append(body["reasoning"])
