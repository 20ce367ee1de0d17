"""The record of a purge. It holds ids and keyed digests, and none of the words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar, cast

import msgspec

from munshi.episodes.model import EpisodeRecorded, Turn
from munshi.purge import fields
from munshi.purge.phrases import Finder, Phrase, Span, digest, folded, outside
from munshi.store.log.envelope import Entry, Event, Record
from munshi.store.log.log import Clock
from munshi.store.projections.contract import Projection, Rows, Table
from munshi.store.store import Store
from munshi.text.redaction import MASK
from munshi.text.times import parse_time

S = TypeVar("S", bound=msgspec.Struct)
Period = tuple[datetime, datetime]

# A turn this short, such as "yes", is barred only from the session that it was purged from.
DISTINCTIVE_CHARS = 24
SKEW = timedelta(days=1)
"""A date that is further ahead than this came from a wrong clock."""
LONG_AGO = datetime(1, 1, 2, tzinfo=UTC)


class Purged(Event, frozen=True, kw_only=True, tag="store.purged.v1"):
    """A purge took place. A large one is several of these, each with a subject of its own."""

    key: str
    """The key of the digests. It travels with them, so that another store can use them."""
    events: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    """The subjects that were taken, so that what another store made of them meanwhile goes too."""
    turns: tuple[str, ...] = ()
    """Digests of what each episode said."""
    sources: tuple[str, ...] = ()
    """Digests of sessions, agents and scopes, all of whose earlier turns were purged."""
    phrases: tuple[Phrase, ...] = ()
    cuts: dict[str, tuple[Span, ...]] = msgspec.field(default_factory=dict)
    """The episodes that went for part of their folded text. A quote from another part may stay."""
    spoken: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """Digests of each cut episode's session and agent, so that purging those finds what stayed."""
    scrubbed: tuple[str, ...] = ()
    """The events that stay, less a label or a secret."""
    rules: tuple[str, ...] = ()
    """Those of `events` that worded a rule. Its number stays taken, so that no other moves up."""
    masked: tuple[str, ...] = ()
    """The events in which redaction finds a secret, and the episodes among them."""
    secrets: tuple[Phrase, ...] = ()
    """Those secrets, letter for letter, to be masked wherever else they stand."""
    copies: tuple[str, ...] = ()
    """The events that still hold one of the secrets, which is too plain to be masked there."""
    imports: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """The keys of masked turns, by a digest of what they say now, so none is imported twice."""
    held: dict[str, int] = msgspec.field(default_factory=dict)
    """The last number that the store held, by origin. `turns` bars no event up to that number."""
    pauses: tuple[Period, ...] = ()
    """The longest times with no event before the purge. A clock that jumped ahead leaves one."""
    skipped: dict[str, Period] = msgspec.field(default_factory=dict)
    """For earlier tombstones, by id: the pause that has turned out to be such a jump."""


class Tombstone(msgspec.Struct, frozen=True):
    """A `Purged` event, with its subject as `id`, and its time."""

    id: str
    at: datetime
    purged: Purged


TOMBSTONES = Table[Tombstone]("tombstone", Tombstone)  # By id.
PURGES = Table[int]("count", int)


class Purges(Projection):
    """The projection that holds the tombstones, and counts them."""

    name = "purges"
    version = 3
    follows = (Purged,)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            tombstone = Tombstone(cast(str, record.subject), record.at, cast(Purged, event))
            rows.put(TOMBSTONES, (tombstone.id,), tombstone)
            rows.put(PURGES, (), (rows.get(PURGES) or 0) + 1)


def read_tombstones(store: Store) -> list[Tombstone]:
    with store.read_head("purges") as rows:
        return list(rows.scan(TOMBSTONES))


class Tombstones:
    """A set of tombstones, which says what must stay out of the store.

    Each bars only what was said before its purge, so a person may say the same thing afresh.
    With a `clock`, they allow for a purge or a turn that is dated in the future.
    """

    def __init__(self, tombstones: Iterable[Tombstone], clock: Clock | None = None) -> None:
        self.tombstones, self._clock = list(tombstones), clock
        purges = [tombstone.purged for tombstone in self.tombstones]
        self.erased = {event_id for purged in purges for event_id in purged.events}
        self.masked_events = {event_id for purged in purges for event_id in purged.masked}
        self.events = self.erased.union(self.masked_events, *(p.scrubbed for p in purges))
        """The ids of all the events that a purge has changed."""
        self.subjects = {subject for purged in purges for subject in purged.subjects}
        self.whole = {name for p in purges for name in p.subjects if name not in p.cuts}
        """The subjects that take with them all that was made from them."""
        self.cuts = {episode: spans for p in purges for episode, spans in p.cuts.items()}
        self.secrets = Finder((p.key, secret) for p in purges for secret in p.secrets)
        self._finder = Finder({(p.key, phrase) for p in purges for phrase in p.phrases})
        self._skipped = {name: pause for p in purges for name, pause in p.skipped.items()}
        self._keys = {p.key for p in purges if p.turns or p.sources}
        self._by_mark: defaultdict[str | Phrase, list[Tombstone]] = defaultdict(list)
        for tombstone in self.tombstones:
            for mark in (*tombstone.purged.turns, *tombstone.purged.sources):
                self._by_mark[mark].append(tombstone)
            for phrase in tombstone.purged.phrases:
                self._by_mark[phrase].append(tombstone)

    def admit(self, turn: Turn, scopes: Sequence[str]) -> Turn | None:
        """Return a turn without purged labels and masked secrets, or None if it must stay out."""
        ahead = turn.at and self._clock and turn.at > self._clock() + SKEW
        at = None if ahead else turn.at
        barred = (
            self.bars_source(turn.session, turn.agent, scopes, turn.at)
            or self.bars_repeat(turn, at)
            or self.mention([turn.text], scopes, at)
        )
        return None if barred else self.cleaned(turn, scopes, at)

    def former_keys(self, turn: Turn) -> list[bytes]:
        """Return the keys that a turn like this was imported under, before it was masked."""
        purges = (tombstone.purged for tombstone in self.tombstones if tombstone.purged.imports)
        keys = (key for p in purges for key in p.imports.get(turn_digest(p.key, turn), ()))
        return list(map(bytes.fromhex, keys))

    def cut_from(self, kind: str, name: str) -> set[str]:
        """Return the episodes of a session or an agent that went for part of their text."""
        purges = (tombstone.purged for tombstone in self.tombstones)
        marked = ((digest(p.key, kind, name), p.spoken) for p in purges)
        return {episode for mark, spoken in marked for episode in spoken if mark in spoken[episode]}

    def bars_source(
        self, session: str | None, agent: str | None, scopes: Sequence[str], at: datetime | None
    ) -> bool:
        """Say whether all of this session, this agent or one of these scopes was purged."""
        named = [("session", session), ("agent", agent), *(("scope", scope) for scope in scopes)]
        marks = (digest(key, kind, name) for key in self._keys for kind, name in named if name)
        tombstones = (tombstone for mark in marks for tombstone in self._by_mark.get(mark, ()))
        return any(self._covers(tombstone, at, surely=True) for tombstone in tombstones)

    def bars_repeat(
        self, turn: Turn | EpisodeRecorded, at: datetime | None, record: Record | None = None
    ) -> bool:
        """Say whether a turn repeats a purged one, unless that purge saw `record` and kept it."""
        return any(
            self._covers(tombstone, at, surely=record is not None)
            for key in self._keys
            for tombstone in self._by_mark.get(turn_digest(key, turn), ())
            if not record or record.sequence > tombstone.purged.held.get(record.origin, 0)
        )

    def holds(self, text: str) -> bool:
        """Say whether a text holds a purged phrase or secret, or is a purged turn, anywhere."""
        phrase = self._finder and any(self._finder.find(folded(text)))
        turn = Turn(text=text, role="note")
        return bool(phrase) or self.masked(text) != text or self.bars_repeat(turn, None)

    def mention(
        self,
        texts: Iterable[str],
        scopes: Sequence[str],
        at: datetime | None,
        *,
        surely: bool = False,
    ) -> bool:
        """Say whether any of these holds a purged phrase."""
        text = "\0".join(map(folded, texts)) if self._finder else ""
        return any(self.spans(text, scopes, at, surely=surely))

    def spans(
        self, text: str, scopes: Sequence[str], at: datetime | None, *, surely: bool
    ) -> Iterator[Span]:
        """Yield the places of purged phrases in a folded text."""
        for span, phrase in self._finder.find(text):
            here = not phrase.scopes or not {*phrase.scopes}.isdisjoint(scopes)
            if here and any(self._covers(t, at, surely=surely) for t in self._by_mark[phrase]):
                yield span

    def masked(self, text: str) -> str:
        """Return the text without the secrets that were masked in the store."""
        return MASK.join(outside(text, (span for span, _ in self.secrets.find(text))))

    def cleaned(self, item: S, scopes: Sequence[str], at: datetime | None) -> S:
        """Return a turn, claim or checkout on its way in, less purged labels and masked secrets."""
        if not (self._finder or self.secrets):
            return item
        # The hook is for a format's `Stamp`, since msgspec takes no subclass of `datetime`.
        body = msgspec.to_builtins(item, builtin_types=[datetime], enc_hook=parse_time)
        texts = [text for name, text in fields.texts(body, ours=True) if name not in fields.WORDS]
        new = fields.rewritten(body, lambda _, text: self.masked(text), ours=True)
        if self.mention(texts, scopes, at):
            new = fields.scrubbed(new, lambda text: self.mention([text], scopes, at))
        return item if new == body else msgspec.convert(new, type(item))

    def newly_skipped(self) -> dict[str, Period]:
        """Return what `Purged.skipped` has yet to record, while the clock still shows it."""
        unknown = (tombstone for tombstone in self.tombstones if tombstone.id not in self._skipped)
        return {tombstone.id: pause for tombstone in unknown if (pause := self._jump(tombstone))}

    def _covers(self, tombstone: Tombstone, at: datetime | None, *, surely: bool) -> bool:
        """Say whether something of this date may have been said before the purge, or `surely` was.

        They differ for the dates that a clock showed while it was ahead, which will come again.
        """
        if at is None or not (skipped := self._skipped.get(tombstone.id) or self._jump(tombstone)):
            return at is None or at <= tombstone.at
        return at <= skipped[0] or (not surely and skipped[1] <= at <= tombstone.at)

    def _jump(self, tombstone: Tombstone) -> Period | None:
        """Return the time that the clock had skipped, if the purge is dated in the future."""
        if not self._clock or tombstone.at <= (now := self._clock()) + SKEW:
            return None
        pauses = (pause for pause in tombstone.purged.pauses if pause[0] <= now < pause[1])
        # With no sign of when it was, a purged text had better stay out, and all else come in.
        return next(pauses, (LONG_AGO, tombstone.at) if tombstone.purged.sources else None)


def turn_digest(key: str, turn: Turn | EpisodeRecorded) -> str:
    """Return the digest by which a purged turn is recognised. A short one's has its session."""
    text = folded(turn.text)
    return digest(key, "turn", "" if len(text) >= DISTINCTIVE_CHARS else turn.session, text)
