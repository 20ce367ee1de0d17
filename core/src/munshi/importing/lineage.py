"""Which of a source's beliefs replaced which."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from munshi.beliefs.model import LIVE_STATUSES
from munshi.formats.items import SourceBelief
from munshi.log.envelope import looks_like_id
from munshi.text.times import parse_time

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
        self._forebears: defaultdict[Name, list[SourceBelief]] = defaultdict(list)
        for each in self._named.values():
            if heirs := self.heirs(each):
                self._forebears[name_of(heirs[-1])].append(each)

    def successors_first(self) -> list[SourceBelief]:
        """In this order, an import that is cut short leaves no loose end."""

        def rank(item: SourceBelief) -> tuple[int, bool, bool, str, float]:
            age = parse_time(item.at).timestamp() if item.at else math.inf  # Rules are numbered so.
            depth = len(self.heirs(item))
            return depth, not is_live(item), not item.everywhere, item.origin or "", age

        return sorted(self._named.values(), key=rank)

    def heirs(self, item: SourceBelief) -> list[SourceBelief]:
        """Its successor, and so on to the last. A chain that loops gives none."""
        chain: dict[Name, SourceBelief] = {}
        while heir := self._heir(item):
            if name_of(heir) in chain:
                return []
            chain[name_of(heir)] = heir
            item = heir
        return list(chain.values())

    def forebears(self, item: SourceBelief) -> list[SourceBelief]:
        """Those whose chain ends in it."""
        return self._forebears[name_of(item)]

    def _heir(self, item: SourceBelief) -> SourceBelief | None:
        if is_live(item) or not item.superseded_by:
            return None
        project, _ = name_of(item)
        by = item.superseded_by
        heir = self._named.get((project, by)) or self._anywhere.get(by)
        return heir if heir and heir.status != "forgotten" else None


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
