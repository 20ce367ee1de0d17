"""Narrowing a report to a span of time, or to a subject."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from munshi import Belief, InputError, NotFoundError, parse_time, terms

When = str | datetime | None

GUIDELINES = ("rule", "preference")


class Window:
    """The span from `--since` to `--until`. An `until` that is a bare date includes that day."""

    def __init__(self, since: When, until: When) -> None:
        self.first = parse_time(since) if since else None
        self.last = parse_time(until, end_of_day=True) if until else None
        if self.first and self.last and self.first > self.last:
            raise InputError("--since is later than --until.", hint="Swap them.")

    def __contains__(self, moment: datetime) -> bool:
        return (self.first or moment) <= moment <= (self.last or moment)

    @property
    def bounded(self) -> bool:
        return bool(self.first or self.last)


def matching(beliefs: Sequence[Belief], about: str) -> list[Belief]:
    """Return the beliefs that an id or words name, with predecessors, successors and rivals."""
    start, words = about.strip().lower(), set(terms(about))
    found = [belief for belief in beliefs if len(start) >= 4 and belief.id.startswith(start)] or [
        belief for belief in beliefs if words and words <= set(terms(_searchable(belief)))
    ]
    if not found:
        raise NotFoundError(f"no belief is about {about!r}.", hint="See `munshi beliefs --all`.")
    links = defaultdict[str, list[str]](list)
    for belief in beliefs:
        for other in filter(None, (belief.superseded_by, *belief.rivals)):
            links[belief.id].append(other)
            links[other].append(belief.id)
    reached, pending = set[str](), [belief.id for belief in found]
    while pending:
        if (id := pending.pop()) not in reached:
            reached.add(id)
            pending += links[id]
    return [belief for belief in beliefs if belief.id in reached]


def by_entity(beliefs: Sequence[Belief]) -> dict[str, list[Belief]]:
    """Group beliefs by the things and files they name, most named first, each as first spelt."""
    spellings, named = dict[str, str](), defaultdict[str, list[Belief]](list)
    for belief in beliefs:
        names = (*belief.entities, *belief.files)
        for name in dict.fromkeys(spellings.setdefault(x.casefold(), x) for x in names):
            named[name].append(belief)
    return dict(sorted(named.items(), key=lambda item: -len(item[1])))


def _searchable(belief: Belief) -> str:
    return " ".join((belief.text, belief.entity or "", *belief.entities, *belief.tags))
