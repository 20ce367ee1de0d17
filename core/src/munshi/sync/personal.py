"""Syncing with a personal remote, which holds a line per event and a stream per origin."""

import heapq
import platform
from collections import Counter
from collections.abc import Iterator

import msgspec

from munshi.base.files import replace_file
from munshi.purge.tombstones import read_tombstones
from munshi.store.log.envelope import Record
from munshi.sync import forks, withholding
from munshi.sync.exchange import Exchange
from munshi.sync.transport import Channel, Line
from munshi.sync.withholding import BLANK, Withholding
from munshi.transfer.conflicts import reconcile_arrivals
from munshi.transfer.event_log import UNREADABLE, decoded, encoded
from munshi.transfer.incoming import adopt_events

_NEED_A_SUBJECT = ("episode.", "belief.", "proposal.", "task.", "store.purged.")
_MEMBER = "store-"


class _Member(msgspec.Struct):
    """A store's note about itself. It changes only with a purge, so an idle sync writes nothing."""

    machine: str
    purges: list[str]


class Personal(Exchange):
    """An exchange of events with the user's other machines."""

    def preview(self, channel: Channel) -> None:
        heads, head = self._heads(channel), self.engine.store.log.head()
        unsent, rule = self._unsent(heads, head), Withholding(self.engine, self.remote)
        self._count([*unsent, *self._owed(channel, heads, rule, unsent)], rule)

    def run(self, channel: Channel, notes: dict[str, str]) -> None:
        engine, remote, result = self.engine, self.remote, self.result
        heads = self._heads(channel)
        # All is read and checked before anything here changes.
        theirs = {s: list(self._read(channel, s, head)) for s, head in heads.items()}
        forks.mend(engine, theirs, remote.position)
        held = engine.store.log.header().sequences
        new = ([r for r in records if r.sequence > held.get(s, 0)] for s, records in theirs.items())
        if incoming := list(heapq.merge(*new, key=lambda record: record.id)):
            incoming = withholding.without_repeats(engine.store.log, incoming)
            self._record_origins({record.origin for record in incoming})
            result.erased += sum(adopt_events(engine, lambda: incoming))
            result.received += sum(record.type != BLANK for record in incoming)
        log = engine.store.log
        if elsewhere := set(engine.home.other_origins()):
            reconcile_arrivals(engine, log.scan(remote.position), elsewhere.__contains__)

        head, tombstones = log.head(), read_tombstones(engine.store)
        unsent, rule = self._unsent(heads, head), Withholding(engine, remote)
        if owed := self._owed(channel, heads, rule, unsent):
            # These lie past `head`, and the next exchange passes over them by their numbers.
            unsent += withholding.renumber(engine, owed)
        erased = list(self._to_erase(channel, heads)) if len(tombstones) != remote.purges else []
        known = channel.notes()
        ours = _Member(platform.node(), sorted(tombstone.id for tombstone in tombstones))
        name, note = _MEMBER + remote.member, msgspec.json.encode(ours).decode()
        if known.get(name) != note:
            notes[name] = note
        added = [Line(r.origin, r.sequence, encoded(r)) for r in rule.outgoing(unsent)]
        refused = channel.commit(added, erased, notes) if added or erased or notes else 0

        self._count(unsent, rule)
        result.erased += len(erased) - refused
        result.outstanding += self._behind({k: v for k, v in known.items() if k != name}, ours)
        if refused:
            result.outstanding.append(
                f"{refused:,} line{'s' * (refused != 1)} that only another store may rewrite"
            )
        remote.heads = heads | {record.origin: record.sequence for record in unsent}
        self.advance_to(head)
        remote.withheld = rule.digest
        remote.purges = remote.purges if refused else len(tombstones)

    def _heads(self, channel: Channel) -> dict[str, int]:
        """Return the remote's heads, and forget the progress with it if it has lost lines."""
        heads, remote = channel.heads(), self.remote
        if any(heads.get(stream, 0) < last for stream, last in remote.heads.items()):
            remote.position, remote.heads, remote.purges = 0, {}, 0  # It was emptied or put back.
            remote.withheld = ""
        return heads

    def _read(self, channel: Channel, stream: str, head: int) -> Iterator[Record]:
        for line in self.lines(channel, stream, self.remote.heads.get(stream, 0), head):
            yield self._decode(line)

    def _decode(self, line: Line) -> Record:
        try:
            record = decoded(line.text, 0)
            if (record.origin, record.sequence) != (line.stream, line.number):
                raise ValueError("it belongs elsewhere")
            if record.type.startswith(_NEED_A_SUBJECT) and not record.subject:
                raise ValueError("it has no subject")
            self.engine.store.codec.decode(record)
        except UNREADABLE as error:
            raise self.damaged(line, error) from None
        return record

    def _unsent(self, heads: dict[str, int], until: int) -> list[Record]:
        since = self.engine.store.log.scan(self.remote.position, until)
        return [record for record in since if record.sequence > heads.get(record.origin, 0)]

    def _owed(
        self, channel: Channel, heads: dict[str, int], rule: Withholding, unsent: list[Record]
    ) -> list[Record]:
        """Return the events that the remote has only blanks for, and that may now leave."""
        if rule.digest == self.remote.withheld:
            return []
        blanks, filled = set[str](), {record.id for record in unsent}
        for stream, head in heads.items():
            for record in map(self._decode, self.lines(channel, stream, 0, head)):
                (blanks if record.type == BLANK else filled).add(record.id)
                rule.known_there.add(record.scope)
        found = withholding.originals(self.engine.store.log, blanks - filled)
        return [found[name] for name in sorted(found) if not rule.withholds(found[name])]

    def _to_erase(self, channel: Channel, heads: dict[str, int]) -> Iterator[Line]:
        """Yield a replacement for each line of the remote that a purge has changed here."""
        store, wanted = self.engine.store, dict[str, dict[int, Record]]()
        purged = self.engine.tombstones(store).events
        places = [record for record in store.log.scan() if record.id in purged]
        # An event that was sent late has a second place, where this store may hold a blank.
        left = {record.id: record.body for record in places if record.type != BLANK}
        for record in places:
            wanted.setdefault(record.origin, {})[record.sequence] = record
        for stream, records in wanted.items():
            last = min(max(records), heads.get(stream, 0))
            for line in self.lines(channel, stream, min(records) - 1, last):
                ours = records.get(line.number)
                # A line that is erased whole stays so, even if this store kept part of its event.
                if ours and (theirs := self._decode(line)).body not in (left.get(ours.id), None):
                    emptied = msgspec.structs.replace(theirs, body=left.get(ours.id))
                    yield line._replace(text=encoded(emptied if ours.type == BLANK else ours))

    def _behind(self, notes: dict[str, str], ours: _Member) -> Iterator[str]:
        """Name the other stores that have yet to apply one of this store's purges."""
        for name, note in notes.items():
            if name.startswith(_MEMBER):
                try:
                    other = msgspec.json.decode(note, type=_Member)
                except msgspec.DecodeError:
                    other = _Member("a machine whose note is damaged", [])
                if not set(ours.purges) <= set(other.purges):
                    yield f"the store on {other.machine}, until it next syncs"

    def _record_origins(self, received: set[str]) -> None:
        """Record these origins as other machines', except the one that this store writes under.

        Even one whose events are here already counts: it may be the store that this is a copy of.
        """
        home = self.engine.home
        with self.engine.store.writing() as writer:
            others = {*home.other_origins(), *received} - {writer.origin}
        replace_file(home.origins, "\n".join(sorted(others)).encode())

    def _count(self, unsent: list[Record], rule: Withholding) -> None:
        """Put in the result how many events leave and how many stay, by project."""
        events = {r.id: r for r in rule.filled(unsent) if r.type != BLANK}.values()
        leaving = Counter(rule.project_name(r) for r in events if not rule.withholds(r))
        self.result.sent, self.result.leaving = leaving.total(), dict(leaving)
        staying = Counter(
            rule.project_name(r) for r in events if rule.withholds(r) and rule.projects
        )
        self.result.kept_back = dict.fromkeys(filter(None, rule.projects), 0) | dict(staying)
