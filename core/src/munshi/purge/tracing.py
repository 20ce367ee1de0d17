"""Following a selection to everything that was made from it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from munshi.base.errors import StoreError
from munshi.beliefs import events as e
from munshi.beliefs.model import Evidence
from munshi.beliefs.projection import evidence_in
from munshi.episodes.model import EpisodeRecorded
from munshi.purge import fields
from munshi.purge.masking import Masker
from munshi.purge.phrases import Span, folded, outside
from munshi.purge.selection import EARLIER, Selection
from munshi.purge.tombstones import Purged
from munshi.store.log.codec import Codec
from munshi.store.log.envelope import Event, Record, is_ours, tag_of

_HOLDS = "it holds the text"


class _Link(NamedTuple):
    """What a trace keeps of an event, in case its subject or a source is taken later."""

    position: int
    subject: str | None
    left: Event | None
    evidence: tuple[Evidence, ...]


class Trace:
    """All that a purge does to a log: the events that it takes, and what is left of each.

    An event is taken if it is named, or if its subject or one of its sources is taken.
    A taken event that can stand without its words is left so. Any other is erased, and its subject
    is then taken too: to erase an edit alone would bring the wording before it back.
    An episode that goes for part of its text spares what quotes only other parts.
    An event that is not taken may still lose a label or a secret.
    """

    def __init__(self, selection: Selection, codec: Codec) -> None:
        tombstones = selection.tombstones
        self.subjects = set(tombstones.subjects if tombstones else selection.subjects)
        self.bodies: dict[int, bytes | None] = {}
        """What is left of each event that is taken or scrubbed, by position."""
        self.reasons: dict[int, str] = {}
        """Why each event is taken, by position."""
        self.cuts: dict[str, tuple[Span, ...]] = {}
        """The episodes that go only for these parts of their folded text."""
        if tombstones:
            self.cuts = {
                name: spans
                for name, spans in tombstones.cuts.items()
                if name not in tombstones.whole
            }
        self._selection, self._codec = selection, codec
        self._masker = Masker(tombstones) if tombstones else None
        self._rest: dict[str, list[str]] = {}  # The other parts, of those episodes that were read.
        self._dependants: defaultdict[str, list[_Link]] = defaultdict(list)
        self._kinds: dict[str | None, str] = {}
        self._successions: list[tuple[str, e.BeliefSuperseded]] = []

    def follow(self, records: Iterable[Record]) -> None:
        """Read more of the log. A later event may cause an earlier one to be taken."""
        for record in records:
            if record.body is not None and record.type != tag_of(Purged):
                self._follow(record)
        while successors := self._successors():
            self.subjects.update(successors)
            reasons = successors.items()
            self._mark_taken([(link, why) for by, why in reasons for link in self._dependants[by]])

    def applied(self, record: Record) -> Record:
        """Return a record as the purge leaves it."""
        if record.position not in self.bodies:
            return record
        return replace(record, body=self.bodies[record.position])

    def decode(self, record: Record) -> Event | None:
        try:
            return self._codec.decode(record)
        except StoreError:
            return None  # Its plugin cannot read it, so it counts as unknown.

    def _follow(self, record: Record) -> None:
        body, event = msgspec.msgpack.decode(record.body or b""), self.decode(record)
        said = list(fields.texts(body, ours=is_ours(record.type)))
        reason, kept = self._selection.reason(record, event), event
        if (clean := self._cleaned(record, body, said)) != body:
            self.bodies[record.position] = msgspec.msgpack.encode(clean)
            if (kept := self.decode(self.applied(record))) is None and event:
                reason = reason or "it cannot be read without the text"
        evidence = evidence_in(event) if isinstance(event, e.HistoryEvent) else ()
        link = _Link(record.position, record.subject, _without_words(kept), evidence)
        leads = [*filter(None, [record.subject]), *record.sources]
        for lead in leads:
            self._dependants[lead].append(link)
        if isinstance(event, e.BeliefStated):
            self._kinds[record.subject] = event.claim.kind
        elif isinstance(event, e.BeliefSuperseded) and record.subject:
            self._successions.append((record.subject, event))

        if not reason and isinstance(event, EpisodeRecorded) and record.subject:
            if cuts := self._selection.cuts(record, event):
                self._cut(record.subject, link, folded(event.text), cuts)
                return
            reason = EARLIER if self._selection.repeats(record, event) else None
        elif not reason:
            words = (text for name, text in said if name in fields.WORDS)
            reason = _HOLDS if self._selection.mentions(words, record.scope, record.at) else None
        if reason and self.cuts.pop(record.subject or "", None):
            self.subjects.discard(record.subject or "")  # It now goes whole, and spares nothing.
        through = (self._why_it_follows(lead, link) for lead in leads if lead in self.subjects)
        if reason := reason or next(filter(None, through), None):
            self._mark_taken([(link, reason)])

    def _cleaned(self, record: Record, body: Any, said: list[tuple[str, str]]) -> Any:
        """Return the body without masked secrets and purged labels."""
        selection, tombstones = self._selection, self._selection.tombstones
        body = self._masker.masked(record, body) if self._masker else body
        at = None if tombstones and record.id in tombstones.events else record.at
        labels = (text for name, text in said if name not in fields.WORDS)
        if not (is_ours(record.type) and selection.mentions(labels, record.scope, at)):
            return body
        return fields.scrubbed(body, lambda text: selection.mentions([text], record.scope, at))

    def _cut(self, episode: str, link: _Link, text: str, cuts: list[Span]) -> None:
        """Take an episode for parts of its text, sparing what quotes only the rest."""
        if episode in self.cuts or episode not in self.subjects:
            self.cuts[episode], self._rest[episode] = tuple(cuts), outside(text, cuts)
        self.subjects.discard(episode)  # So that what was made from it is weighed again.
        quoted = episode in self._selection.quotes
        self._mark_taken([(link, "a belief that you named quotes it" if quoted else _HOLDS)])

    def _why_it_follows(self, lead: str, link: _Link) -> str | None:
        """Say why an event goes with a subject that is taken, or return None if it is spared."""
        if lead == link.subject:
            return "another part of its history is erased"
        quotes = [folded(cited.quote) for cited in link.evidence if cited.episode == lead]
        if lead not in self.cuts or not quotes or not all(quotes):
            return f"it was made from {lead[:8]}"
        rest = self._rest.get(lead)
        clean = rest is None or all(any(quote in part for part in rest) for quote in quotes)
        return None if clean else f"it quotes the purged part of {lead[:8]}"

    def _mark_taken(self, links: list[tuple[_Link, str]]) -> None:
        """Take these events, each with its reason, and then all that depends on them."""
        while links:
            (position, subject, left, _), reason = links.pop()
            stands = left is not None and subject not in self.subjects
            self.bodies[position] = msgspec.msgpack.encode(left) if stands else None
            self.reasons.setdefault(position, reason)
            if not stands and subject and subject not in self.subjects:
                self.subjects.add(subject)
                for link in self._dependants[subject]:
                    is_own = link.subject == subject
                    if why := reason if is_own else self._why_it_follows(subject, link):
                        links.append((link, why))

    def _successors(self) -> dict[str, str]:
        """Find the successors that repeat a taken belief, each with the reason why it goes.

        An answer repeats its question, and a summary the beliefs that were merged into it.
        """
        return {
            event.by: f"it repeats {old[:8]}"
            for old, event in self._successions
            if old in self.subjects and event.by not in self.subjects
            if self._kinds.get(old) == "question"
            or (event.merged and self._kinds.get(event.by) == "summary")
        }


def _without_words(event: Event | None) -> Event | None:
    try:
        return event.without_words() if event else None
    except Exception:
        return None  # No plugin's fault may stop a purge, so all of the event goes.
