"""Carrying the switches that are off through a restore, even one from a log that lost them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from munshi.backup import backups
from munshi.base.files import replace_file
from munshi.base.home import Home
from munshi.projects.checkout import hashes
from munshi.projects.model import Project
from munshi.projects.projection import ProjectLinked, ProjectMerged, Projects
from munshi.projects.switches import CaptureSwitched, ProjectPlaced, Switched, SyncSwitched, is_on
from munshi.store.log.codec import Codec
from munshi.store.log.envelope import Entry, Event, Record, is_record, seal, tag_of, unpack
from munshi.store.log.frames import frames_in

_CODEC = Codec(Projects.follows)
_TAGS = {tag_of(event_type) for event_type in Projects.follows}


def note(home: Home, switch: Record, project: Project) -> None:
    """Copy a switch to a file of its own, with the hashes that lead to it and with no words."""
    linked = ProjectLinked(fingerprints=hashes(project.fingerprints), name="", root="")
    body = msgspec.msgpack.encode(linked)
    link = replace(switch, id=f"{switch.id}+", type=tag_of(ProjectLinked), body=body)
    replace_file(_folder(home) / f"{switch.scope}.{switch.type}", seal(switch) + seal(link))


def missing_from(
    home: Home, replaced: Path | None, restored: Sequence[Record]
) -> Iterator[tuple[str, Event]]:
    """Yield the events, with their scopes, that switch off in a restored log all that is off now.

    Only the log that is `replaced` gives names and paths, since a backup may hold purged words.
    """
    old = {entry.record.id: entry for entry in _entries(restored)}
    known, in_use = dict(old), list[Entry]()
    for path in [*_folder(home).glob("[!.]*"), *backups.kept(home), *filter(None, [replaced])]:
        for record, event in _entries(unpack(raw) for raw in frames_in(path) if is_record(raw)):
            if path == replaced:
                in_use.append(Entry(record, event))
            else:
                known[record.id] = Entry(record, event.without_words() or event)
    known |= {entry.record.id: entry for entry in in_use}
    # The log in use may be damaged, or may itself be a restored one that lacks a later switch.
    off, was_off = _off(known.values()) | _off(in_use), _off(old.values())
    scopes = {scope for scope, _ in off}
    there = scopes | {entry.record.scope for entry in old.values()}
    prints = {(r.scope, x) for r, event in old.values() for x in getattr(event, "fingerprints", ())}
    placed = {(record.scope, event) for record, event in old.values()}
    for record, event in (known[event_id] for event_id in sorted(known.keys() - old.keys())):
        scope = record.scope
        if isinstance(event, ProjectLinked) and scope in scopes:
            if new := {(scope, mark) for mark in event.fingerprints} - prints:
                prints |= new
                yield scope, event
        elif isinstance(event, ProjectPlaced) and scope in there and (scope, event) not in placed:
            placed.add((scope, event))
            yield scope, event
    for scope, kind in sorted(off - was_off, key=str):
        yield scope, kind(on=False)


def _folder(home: Home) -> Path:
    return home.path / "switches"


def _entries(records: Iterable[Record]) -> Iterator[Entry]:
    for record in records:
        if record.type in _TAGS and (event := _CODEC.decode(record)):
            yield Entry(record, event)


def _off(entries: Iterable[Entry]) -> set[tuple[str, type[Switched]]]:
    """Return each scope with each switch that is off in it. Merged scopes share their switches."""
    groups: dict[str, set[str]] = {}
    off: set[tuple[str, type[Switched]]] = set()
    switches: list[tuple[Record, Switched]] = []
    for record, event in sorted(entries, key=lambda entry: entry.record.id):
        group = groups.get(record.scope, {record.scope})
        if isinstance(event, ProjectMerged):
            group = group | groups.get(event.into, {event.into})
            groups |= dict.fromkeys(group, group)
            off |= {(member, kind) for scope, kind in off if scope in group for member in group}
        elif isinstance(event, CaptureSwitched | SyncSwitched):
            switches.append((record, event))
            history = {r.id: s for r, s in switches if r.scope in group and type(s) is type(event)}
            switched = {(member, type(event)) for member in group}
            off = off - switched if is_on(history) else off | switched
    return off
