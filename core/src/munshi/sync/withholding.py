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
from munshi.projects.projection import SWITCHED, listed
from munshi.projects.switches import ProjectPlaced, SyncSwitched
from munshi.store.log.envelope import Record, author_of, tag_of, written_at
from munshi.store.log.log import Log
from munshi.sync.remotes import Remote

BLANK = "event.withheld.v1"

_ID_IN_BODY = re.compile(rb"\xb0([0-9a-f]{16})")  # As msgpack writes a string of that length.


class Withholding:
    """Decides which events stay here: those of the projects, and those that were made from them."""

    def __init__(self, engine: Engine, remote: Remote) -> None:
        self._log = log = engine.store.log
        with engine.store.read_head("projects") as rows:
            projects, switches = listed(rows), sorted(rows.scan(SWITCHED["sync"]))
        self._names = {scope: each.name for each in projects for scope in each.scopes}
        self._open = {GLOBAL, *(scope for x in projects if x.sync for scope in x.scopes)}
        self.projects = [each.name for each in projects if not each.sync]
        """The names of those that are kept out."""
        self.known_there: set[str] = set()
        """The scopes that the remote has events of, and may therefore be told to switch off."""
        self._ids: set[str] = set()
        """The scopes, episodes and beliefs that stay here."""
        self.digest = remote.withheld
        """It changes whenever something that was kept back may have become free to leave."""
        if log.head() == remote.position:
            return
        scopes: set[str] = set()
        if self.projects:
            self._ids = set(self._names) - self._open
            scopes = self._follow()
        state = " ".join([*switches, *sorted(scopes)])
        self.digest = state and hashlib.sha256(state.encode()).hexdigest()[:12]

    def holds(self, record: Record) -> bool:
        """Say whether an event stays here."""
        if record.type == tag_of(ProjectPlaced):  # It tells of a folder above, and of this machine.
            return True
        if not self.projects or record.type.startswith(("store.purged.", BLANK)):
            return False
        if record.type == tag_of(SyncSwitched) and record.scope in self.known_there:
            return False
        # A scope with no project yet, as of a first briefing, may lie in a folder that is kept out.
        if record.scope not in self._open:
            return True
        if record.type.startswith("dream.failed."):  # A provider's error may quote any project.
            return True
        named = (each.decode() for each in _ID_IN_BODY.findall(record.body or b""))
        return not self._ids.isdisjoint([record.subject, *record.sources, *named])

    def name(self, record: Record) -> str:
        return self._names.get(record.scope) or GLOBAL

    def filled(self, records: Sequence[Record]) -> Iterator[Record]:
        """Put the event in the place of each blank, where this store holds it."""
        found = originals(self._log, {each.id for each in records if each.type == BLANK})
        for each in records:
            event = found.get(each.id) if each.type == BLANK else None
            yield replace(event, origin=each.origin, sequence=each.sequence) if event else each

    def outgoing(self, records: Sequence[Record]) -> Iterator[Record]:
        return (blank(each) if self.holds(each) else each for each in self.filled(records))

    def _follow(self) -> set[str]:
        """Find the subjects whose words came from a project that is kept out, and its scopes."""
        seen, scopes = set[str](), set[str]()
        for record in self._log.scan():
            if record.scope not in self._open:
                scopes.add(record.scope)
            if record.subject:
                worded = record.subject not in seen or record.type.startswith("belief.edited.")
                seen.add(record.subject)
                if worded and self.holds(record):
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
    return {x.id: x for x in (log.scan() if ids else ()) if x.id in ids and x.type != BLANK}


def renumber(engine: Engine, records: Sequence[Record]) -> list[Record]:
    """Give each event a second place under a new origin, and return the blanks that hold them."""
    origin = secrets.token_hex(6)
    places = [replace(blank(x), origin=origin, sequence=n) for n, x in enumerate(records, 1)]
    with engine.store.writing() as writer:
        for each in places:
            writer.adopt(each)
    return places


def without_repeats(log: Log, incoming: Sequence[Record]) -> list[Record]:
    """Put a blank in the place of each event that this store holds under another number."""
    moved = {each.id for each in incoming if each.origin != author_of(each)}
    held, records = set(originals(log, moved)), []
    for each in incoming:
        records.append(blank(each) if each.id in held else each)
        if each.id in moved and each.type != BLANK:
            held.add(each.id)
    return records
