"""What Munshi added to agents' context and what its dreams cost, by day and by project."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

import msgspec

from munshi import Memory

CHARACTERS_PER_TOKEN = 4
_ESTIMATE = (
    f"Added tokens are estimated at {CHARACTERS_PER_TOKEN} characters each, and counted once, "
    "though a host sends them again with each later request."
)
_NO_PROJECT = "(no project)"


class Cost(msgspec.Struct, kw_only=True):
    """The cost of one day, one project, or both."""

    day: date | None = None
    project: str | None = None
    injections: int = 0
    characters: int = 0
    added_tokens: int = 0
    dream_tokens: int = 0


class Bill(msgspec.Struct, kw_only=True):
    """The costs on this machine. It names projects, so it is never saved with an audit."""

    since: date
    estimate: str
    total: Cost
    by_day: list[Cost]
    """The days that cost anything, the latest first."""
    by_project: list[Cost]
    """The projects that cost anything, the dearest first."""
    by_day_and_project: list[Cost]


def tokens_in(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def characters_added(recall: dict[str, Any]) -> int:
    """Return the length of a logged recall. One that came late probably never arrived."""
    return 0 if recall.get("late") else int(recall.get("characters", 0))


def bill(memory: Memory, days: int) -> Bill:
    """Add up the last `days` calendar days, in local time, today included."""
    since = memory.now().astimezone().date() - timedelta(days - 1)
    projects = {scope: project for project in memory.projects() for scope in project.scopes}
    costs = defaultdict[tuple[date | None, str | None], Cost](Cost)
    for at, scope, characters, dreamt in _charges(memory, since):
        day, project = at.astimezone().date(), projects.get(scope)
        place = project.id if project else _NO_PROJECT
        for key in ((None, None), (day, None), (None, place), (day, place)):
            cost = costs[key]
            cost.day, cost.project = key[0], key[1] and (project.name if project else place)
            cost.injections += bool(characters)
            cost.characters += characters
            cost.added_tokens += tokens_in(characters)
            cost.dream_tokens += dreamt
    rows = sorted(
        costs.values(),
        key=lambda cost: (cost.day or since, cost.added_tokens + cost.dream_tokens),
        reverse=True,
    )
    return Bill(
        since=since,
        estimate=_ESTIMATE,
        total=costs[None, None],
        by_day=[cost for cost in rows if cost.day and not cost.project],
        by_project=[cost for cost in rows if cost.project and not cost.day],
        by_day_and_project=[cost for cost in rows if cost.day and cost.project],
    )


def _charges(memory: Memory, since: date) -> Iterator[tuple[datetime, str, int, int]]:
    """Yield the time, scope, injected characters and dream's tokens of all that had a cost."""
    first = datetime.combine(since, time()).astimezone()
    spent, scopes = defaultdict[tuple[str, datetime], int](int), dict[str, str]()
    for event in memory.replay(since=first, types=["recall.served", "dream."], only_here=True):
        body = event.body or {}
        if event.type.startswith("dream.tokens-charged."):
            spent[event.batch, event.at] += body.get("tokens", 0)
        elif event.type.startswith("dream.") and event.scope != "global":
            scopes[event.batch] = event.scope  # A charge is global, but its dream has a project.
        elif characters := characters_added(body):
            yield event.at, event.scope, characters, 0
    for (dream, at), tokens in spent.items():
        if tokens:
            yield at, scopes.get(dream, ""), 0, tokens
