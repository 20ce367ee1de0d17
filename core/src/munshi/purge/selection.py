"""Which events a purge names outright, before it follows what was made from them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from munshi.episodes.model import EpisodeRecorded
from munshi.purge.phrases import Span, folded
from munshi.purge.tombstones import Tombstones
from munshi.store.log.envelope import Event, Record

EARLIER = "an earlier purge erased it"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The subjects, sources and words that a purge is to take."""

    subjects: frozenset[str] = frozenset()
    sessions: frozenset[str] = frozenset()
    agents: frozenset[str] = frozenset()
    scopes: frozenset[str] = frozenset()
    tied: frozenset[str] = frozenset()
    """The subjects that an agent saved in the very words of those sessions or agents."""
    phrases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Folded text, with the scopes that it is sought in. With none, it is sought in all."""
    quotes: dict[str, set[str]] = field(default_factory=dict)
    """The folded words that the named beliefs quote, by episode."""
    tombstones: Tombstones | None = None
    """Earlier purges, to be applied to another copy of the log."""

    def reason(self, record: Record, event: Event | None) -> str | None:
        """Say why an event goes whatever its words are, or return None."""
        if record.subject in self.subjects:
            return "you named it"
        if record.scope in self.scopes:
            return "it is in this project"
        if record.subject in self.tied:
            return "an agent saved it from the words of a purged turn"
        session = str(getattr(event, "session", None) or getattr(event, "audience", ""))
        if self.sessions & {session, session.partition("/")[0]}:
            return "it is in that session"
        agent = getattr(event, "agent", None)
        if self.agents and agent in self.agents:
            return "it comes from that agent"
        if not (tombstones := self.tombstones):
            return None
        if record.id in tombstones.erased and record.subject not in tombstones.cuts:
            return EARLIER
        named = agent if isinstance(agent, str) else None
        return (
            EARLIER if tombstones.bars_source(session, named, [record.scope], record.at) else None
        )

    def repeats(self, record: Record, episode: EpisodeRecorded) -> bool:
        """Say whether an episode is another copy of a turn that was purged."""
        return bool(self.tombstones and self.tombstones.bars_repeat(episode, record.at, record))

    def mentions(self, texts: Iterable[str], scope: str | None, at: datetime | None) -> bool:
        """Say whether any of these holds a phrase that is sought. With no scope, any will do."""
        if self.tombstones:
            if scope is None:
                return any(map(self.tombstones.holds, texts))
            return self.tombstones.mention(texts, [scope], at, surely=True)
        sought = self._sought(scope)
        said = "\0".join(map(folded, texts)) if sought else ""
        return any(phrase in said for phrase in sought)

    def cuts(self, record: Record, episode: EpisodeRecorded) -> list[Span]:
        """Return the parts of an episode's folded text that are to be purged."""
        subject, tombstones = record.subject or "", self.tombstones
        if tombstones:
            found = tombstones.spans(folded(episode.text), [record.scope], record.at, surely=True)
            return sorted({*tombstones.cuts.get(subject, ()), *found})
        sought = [*self._sought(record.scope), *self.quotes.get(subject, ())]
        text = folded(episode.text) if sought else ""
        spans = {m.span() for s in sought if s in text for m in re.finditer(re.escape(s), text)}
        return sorted(spans) or ([(0, len(text))] if subject in self.quotes else [])

    def _sought(self, scope: str | None) -> list[str]:
        """List the phrases that are sought in a scope, or in any if it is None."""
        phrases = self.phrases.items()
        return [text for text, scopes in phrases if not (scopes and scope) or scope in scopes]
