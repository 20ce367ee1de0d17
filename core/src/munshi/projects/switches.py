"""The switches that keep a project, and every folder below it, out of capture or out of sync."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from munshi.projects.checkout import ITSELF, Lineage, agreement, path_fingerprint
from munshi.store.log.envelope import Event

Feature = Literal["capture", "sync"]


class CaptureSwitched(Event, frozen=True, kw_only=True, tag="project.capture-switched.v1"):
    """Capture was switched on or off for a project and the folders below it."""

    on: bool
    lifts: tuple[str, ...] | None = None
    """The ids of the switches to off that its store knew. If None, it lifts all earlier ones."""

    def without_words(self) -> Event:
        return self


class SyncSwitched(Event, frozen=True, kw_only=True, tag="project.sync-switched.v1"):
    """Sync was switched on or off for a project and the folders below it."""

    on: bool
    lifts: tuple[str, ...] | None = None
    """As in `CaptureSwitched`."""

    def without_words(self) -> Event:
        return self


class ProjectPlaced(Event, frozen=True, kw_only=True, tag="project.placed.v1"):
    """The project was seen below a folder that is kept out of sync.

    It holds hashes alone, so the project stays out after it is moved or its path is purged.
    """

    lineage: Lineage

    def without_words(self) -> Event:
        return self


Switched = CaptureSwitched | SyncSwitched
SWITCH_EVENTS: dict[Feature, type[Switched]] = {"capture": CaptureSwitched, "sync": SyncSwitched}


def is_on(history: Mapping[str, Switched]) -> bool:
    """Say whether every switch to off has been lifted, given a feature's switches by event id.

    Clocks cannot order the switches of two machines, so an "on" lifts only what it knew of.
    """
    off = {event_id for event_id, event in history.items() if not event.on}
    for event_id, event in history.items():
        if event.on:
            off -= {old for old in off if old < event_id} if event.lifts is None else {*event.lifts}
    return not off


class Switch(NamedTuple):
    """A switch that the user set, with the project that it was set in."""

    scope: str
    on: bool
    place: str
    fingerprints: tuple[str, ...]
    roots: tuple[str, ...]


def deciding(switches: Sequence[Switch], scope: str, lineages: Iterable[Lineage]) -> Switch | None:
    """Return the nearest switch. Where a project lies in several places, one that is off wins."""
    found = filter(None, (_nearest(switches, scope, lineage) for lineage in lineages))
    return min(found, key=lambda switch: switch.on, default=None)


def _nearest(switches: Sequence[Switch], scope: str, lineage: Lineage) -> Switch | None:
    for prints in lineage:
        if prints == ITSELF:
            here = [s for s in switches if s.scope == scope]
        else:
            here = [s for s in switches if agreement(prints, s.fingerprints) is not None]
            # A switch stays with its folder, whatever repository stands there now.
            here = here or [s for s in switches if prints[-1] in s.fingerprints]
        if here:
            switch = min(here, key=lambda s: s.on)
            folders = (root for root in switch.roots if path_fingerprint(root) in prints)
            return switch._replace(place=next(folders, switch.place))
    return None
