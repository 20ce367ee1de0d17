"""What happened in each of the last few days, counted from the log."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

import msgspec

from munshi import Memory
from munshi_health.bill import characters_added, tokens_in

DAY = timedelta(days=1)


class Activity(msgspec.Struct, kw_only=True):
    """The counts for 24 hours. It holds only numbers and agents' names, so no purge affects it."""

    recorded: int = 0
    """Turns captured live. Imports are not counted."""
    by_agent: dict[str, int] = {}
    sessions: int = 0
    prompts: int = 0
    injections: int = 0
    """Prompts, session starts and tool calls that were told something."""
    characters: int = 0
    added_tokens: int = 0
    """An estimate of the tokens in those characters."""
    dreams: int = 0
    failed_dreams: int = 0
    beliefs: int = 0
    proposals: int = 0
    tokens: int = 0
    """What dreams cost."""
    median_ms: int | None = None
    p95_ms: int | None = None


def activity(memory: Memory, until: datetime, days: int) -> list[Activity]:
    """Count each day's activity in every project on this machine, the latest day first."""
    counters = [_DayCounter() for _ in range(days)]
    for event in memory.replay(since=until - days * DAY, only_here=True):
        if event.body is not None and 0 <= (day := (until - event.at) // DAY) < days:
            counters[day].add(event.type.rpartition(".v")[0], event.body)
    return [counter.total() for counter in counters]


class _DayCounter:
    def __init__(self) -> None:
        self._counts, self._agents = Counter[str](), Counter[str]()
        self._sessions, self._latencies = set[str](), list[int]()

    def add(self, kind: str, body: dict[str, Any]) -> None:
        counts = self._counts
        match kind:
            case "episode.recorded" if not body.get("imported"):
                self._agents[body.get("agent") or "other"] += 1
                self._sessions.update(filter(None, [body.get("session")]))
            case "recall.served" | "recall.served-at-action":
                counts["prompts"] += body["occasion"] == "prompt"
                characters = characters_added(body)
                counts["injections"] += bool(characters)
                counts["characters"] += characters
                counts["added_tokens"] += tokens_in(characters)
                self._latencies += filter(None, [body.get("milliseconds")])
            case "dream.completed":
                counts["dreams"] += 1
            case "dream.parked" | "dream.failed":
                counts["failed_dreams"] += 1
            case "dream.tokens-charged":
                counts["tokens"] += body["tokens"]
            case "belief.stated":
                counts["beliefs"] += 1
            case "proposal.made":
                counts["proposals"] += 1

    def total(self) -> Activity:
        times = sorted(self._latencies)
        counts: dict[str, Any] = dict(self._counts)
        return Activity(
            recorded=self._agents.total(),
            by_agent=dict(self._agents),
            sessions=len(self._sessions),
            median_ms=times[len(times) // 2] if times else None,
            p95_ms=times[len(times) * 95 // 100] if times else None,
            **counts,
        )
