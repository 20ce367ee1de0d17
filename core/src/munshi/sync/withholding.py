"""Keeping the events of some projects out of personal sync.

A blank is sent in the place of each, so that streams have no gaps. Once such an event may leave,
it is sent under a second origin and number, with its id unchanged. Every store holds the event in
one of its two places and a blank in the other, so that no log or remote has to be rewritten.
"""

import hashlib
import re
import secrets
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.engine import Engine
from munshi.projects.projection import SWITCHED, list_projects
from munshi.projects.switches import ProjectPlaced, SyncSwitched
from munshi.store.log.envelope import Record, author_of, tag_of, written_at
from munshi.store.log.log import Log
from munshi.sync.remotes import Remote

BLANK = "event.withheld.v1"

_ID_IN_BODY = re.compile(rb"\xb0([0-9a-f]{16})")  # As msgpack writes a string of that length.


class Withholding:
    """The rule for which events stay here: a kept-out project's, and those made from them."""

    def __init__(self, engine: Engine, remote: Remote) -> None:
        self._log = log = engine.store.log
        with engine.store.read_head("projects") as rows:
            projects, switches = list_projects(rows), sorted(rows.scan(SWITCHED["sync"]))
        self._names = {scope: project.name for project in projects for scope in project.scopes}
        self._synced = {GLOBAL, *(scope for p in projects if p.sync for scope in p.scopes)}
        self.projects = [project.name for project in projects if not project.sync]
        """The names of the projects that are kept out."""
        self.known_there: set[str] = set()
        """The scopes that the remote has events of, and may therefore be told to switch off."""
        self._ids: set[str] = set()
        """The scopes, episodes and beliefs that stay here."""
        self.digest = remote.withheld
        """A digest that changes whenever something that was kept back may be free to leave."""
        if log.head() == remote.position:
            return
        scopes: set[str] = set()
        if self.projects:
            self._ids = set(self._names) - self._synced
            scopes = self._trace_subjects()
        state = " ".join([*switches, *sorted(scopes)])
        self.digest = state and hashlib.sha256(state.encode()).hexdigest()[:12]

    def withholds(self, record: Record) -> bool:
        """Say whether an event stays here."""
        if record.type == tag_of(ProjectPlaced):  # It tells of a folder above, and of this machine.
            return True
        if not self.projects or record.type.startswith(("store.purged.", BLANK)):
            return False
        if record.type == tag_of(SyncSwitched) and record.scope in self.known_there:
            return False
        # A scope with no project yet, as of a first briefing, may lie in a folder that is kept out.
        if record.scope not in self._synced:
            return True
        if record.type.startswith("dream.failed."):  # A provider's error may quote any project.
            return True
        named = (match.decode() for match in _ID_IN_BODY.findall(record.body or b""))
        return not self._ids.isdisjoint([record.subject, *record.sources, *named])

    def project_name(self, record: Record) -> str:
        return self._names.get(record.scope) or GLOBAL

    def filled(self, records: Sequence[Record]) -> Iterator[Record]:
        """Put the event in the place of each blank, where this store holds it."""
        found = originals(self._log, {record.id for record in records if record.type == BLANK})
        for record in records:
            if record.type == BLANK and (event := found.get(record.id)):
                yield replace(event, origin=record.origin, sequence=record.sequence)
            else:
                yield record

    def outgoing(self, records: Sequence[Record]) -> Iterator[Record]:
        """Yield the records as they are sent, with a blank for each that stays here."""
        return (blank(r) if self.withholds(r) else r for r in self.filled(records))

    def _trace_subjects(self) -> set[str]:
        """Withhold each subject with words from a kept-out project. Return the unsynced scopes."""
        seen, scopes = set[str](), set[str]()
        for record in self._log.scan():
            if record.scope not in self._synced:
                scopes.add(record.scope)
            if record.subject:
                worded = record.subject not in seen or record.type.startswith("belief.edited.")
                seen.add(record.subject)
                if worded and self.withholds(record):
                    self._ids.add(record.subject)
        return scopes


def blank(record: Record) -> Record:
    """Return a stand-in that tells only which store wrote an event, and when."""
    return Record(
        position=0,
        id=record.id,
        origin=record.origin,
        sequence=record.sequence,
        at=written_at(record.id),
        scope=GLOBAL,
        type=BLANK,
        subject=None,
        sources=(),
        batch=record.id,
        key=None,
        body=None,
    )


def originals(log: Log, ids: Collection[str]) -> dict[str, Record]:
    """Return the events with these ids that the log holds as more than a blank."""
    return {r.id: r for r in (log.scan() if ids else ()) if r.id in ids and r.type != BLANK}


def renumber(engine: Engine, records: Sequence[Record]) -> list[Record]:
    """Give each event a second place under a new origin, and return the blanks that hold them."""
    origin = secrets.token_hex(6)
    places = [replace(blank(r), origin=origin, sequence=n) for n, r in enumerate(records, 1)]
    with engine.store.writing() as writer:
        for place in places:
            writer.adopt(place)
    return places


def without_repeats(log: Log, incoming: Sequence[Record]) -> list[Record]:
    """Put a blank in the place of each event that this store holds under another number."""
    moved = {record.id for record in incoming if record.origin != author_of(record)}
    held, records = set(originals(log, moved)), []
    for record in incoming:
        records.append(blank(record) if record.id in held else record)
        if record.id in moved and record.type != BLANK:
            held.add(record.id)
    return records
