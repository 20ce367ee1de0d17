"""Which of a source's beliefs replaced which."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from munshi.beliefs.model import LIVE_STATUSES
from munshi.store.log.envelope import looks_like_id
from munshi.text.times import parse_time
from munshi.transfer.items import SourceBelief

Name = tuple[str | None, str]
"""A project's origin, or None for what is global, and an id."""


def name_of(item: SourceBelief) -> Name:
    return None if item.everywhere else item.origin or "", item.id


def is_live(item: SourceBelief) -> bool:
    return item.status in LIVE_STATUSES or item.status == "waiting"


class Lineage:
    """Of two beliefs with one name, the later in the source stands."""

    def __init__(self, items: Iterable[SourceBelief], now: datetime) -> None:
        self._named = {name_of(each): each for each in _set_apart(items, now)}
        self._anywhere = {each.id: each for each in self._named.values()}
        self._predecessors: defaultdict[Name, list[SourceBelief]] = defaultdict(list)
        for each in self._named.values():
            if successors := self.successors(each):
                self._predecessors[name_of(successors[-1])].append(each)

    def successors_first(self) -> list[SourceBelief]:
        """In this order, an import that is cut short leaves no loose end."""

        def rank(item: SourceBelief) -> tuple[int, bool, bool, str, float]:
            age = parse_time(item.at).timestamp() if item.at else math.inf  # Rules are numbered so.
            depth = len(self.successors(item))
            return depth, not is_live(item), not item.everywhere, item.origin or "", age

        return sorted(self._named.values(), key=rank)

    def successors(self, item: SourceBelief) -> list[SourceBelief]:
        """Its successor, and so on to the last. A chain that loops gives none."""
        chain: dict[Name, SourceBelief] = {}
        while successor := self._successor(item):
            if name_of(successor) in chain:
                return []
            chain[name_of(successor)] = successor
            item = successor
        return list(chain.values())

    def predecessors(self, item: SourceBelief) -> list[SourceBelief]:
        """Those whose chain ends in it."""
        return self._predecessors[name_of(item)]

    def _successor(self, item: SourceBelief) -> SourceBelief | None:
        if is_live(item) or not item.superseded_by:
            return None
        project, _ = name_of(item)
        by = item.superseded_by
        successor = self._named.get((project, by)) or self._anywhere.get(by)
        return successor if successor and successor.status != "forgotten" else None


def _set_apart(items: Iterable[SourceBelief], now: datetime) -> Iterator[SourceBelief]:
    """Beliefs are listed by time, so those of one moment are set a microsecond apart."""
    earlier = Counter[datetime]()
    for item in items:
        at = item.at and parse_time(item.at)
        if at and at < now and not looks_like_id(item.id):
            yield replace(item, at=at + timedelta(microseconds=earlier[at]))
            earlier[at] += 1
        else:
            yield item
