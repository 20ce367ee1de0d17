"""Keeping one copy of a session that both its host and another program have recorded.

The copies differ in their ids and times, and a long turn may be cut short, so turns are matched
by their session, their role and their opening words.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from munshi.episodes.model import Episode, Turn
from munshi.episodes.projection import SESSIONS, read_episode, session_positions
from munshi.transfer.importing.run import ImportRun

_RETOLD = "retold:"  # How the id of each turn from a `Retelling` begins.
_OPENING_CHARS = 200


@dataclass
class _Held:
    """What the store had of one session from the other kind of source."""

    transcript: bool = False
    openings: Counter[int] = field(default_factory=Counter)


@dataclass
class Overlap:
    """What one import's source has in common with the store as it was before."""

    run: ImportRun
    _held: dict[str, _Held] = field(default_factory=dict)
    _occurrences: Counter[str] = field(default_factory=Counter)

    def new_in_retelling(self, turns: Iterable[Turn]) -> Iterator[Turn]:
        """Yield the turns that their host has not supplied, each with a lasting id."""
        result = self.run.result
        for turn in turns:
            held, own_id = self._of(turn.session, retold=False), turn.id or self._id_of(turn)
            # Its time is too rough to say on which side of a pause in recording it fell.
            if self.run.declines.cover(replace(turn, at=None)):
                result.kept_out += 1
            elif not turn.id and (held.transcript or self._take(held, turn)):
                result.known += 1
            else:
                outside = turn.standing == "outside"
                result.outside += bool(outside and turn.text and turn.role == "user")
                # Recall shows the standing of a prompt, but only the speaker of a reply.
                by = "outside text" if outside and turn.role == "assistant" else turn.speaker
                yield replace(turn, id=_RETOLD + own_id, speaker=by)

    def new_in_transcripts(self, turns: Iterable[Turn]) -> Iterator[Turn]:
        """Yield the turns that no retelling has supplied."""
        for turn in turns:
            if self._take(self._of(turn.session, retold=True), turn):
                self.run.result.known += 1
            else:
                yield turn

    def _take(self, held: _Held, turn: Turn) -> bool:
        """Use up one held copy of a turn, if any is left."""
        if not held.openings:
            return False
        opening = hash(_opening(self.run.engine.cleaned(turn, self.run.standing)))
        held.openings[opening] -= 1
        return held.openings[opening] >= 0

    def _id_of(self, turn: Turn) -> str:
        words = self.run.engine.store.log.digest(turn.session, _opening(turn)).hex()[:16]
        self._occurrences[words] += 1
        return f"{words}-{self._occurrences[words]}"

    def _of(self, session: str, *, retold: bool) -> _Held:
        if session not in self._held:
            store, held = self.run.engine.store, _Held()
            scopes = self._scopes.get(session)
            for position in session_positions(store, scopes, session) if scopes else ():
                episode = read_episode(store, position)
                # Words of unknown origin do not stand in for the user's own.
                doubted = retold and episode.standing == "outside"
                if (episode.source_id or "").startswith(_RETOLD) == retold and not doubted:
                    held.transcript |= episode.imported
                    held.openings[hash(_opening(episode))] += 1
            self._held[session] = held
        return self._held[session]

    @cached_property
    def _scopes(self) -> dict[str, list[str]]:
        scopes = defaultdict(list)
        with self.run.engine.store.read_head("episodes") as rows:
            for session in rows.scan(SESSIONS):
                if session.id:
                    scopes[session.id].append(session.scope)
        return scopes


def _opening(said: Turn | Episode) -> str:
    return f"{said.role} {' '.join(said.text.split())[:_OPENING_CHARS]}"
