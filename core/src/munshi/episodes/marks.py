"""The marks that hooks leave when they are told to record nothing, and the turns that they cover.

The hook client appends each to a file, which no purge or restore touches. They are copied to the
log as well, so that backups and the user's other machines have them.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from munshi.base.files import private, replace_file
from munshi.base.vocabulary import GLOBAL
from munshi.episodes.declined import DECLINED, SessionDeclined, digest_of
from munshi.episodes.model import Turn
from munshi.episodes.projection import (
    SESSIONS,
    Session,
    read_episode,
    session_positions,
    words_digest,
)
from munshi.store.store import Store

_MARK = re.compile(rb"^([0-9a-f]{24}) (\d{13})\b", re.MULTILINE)
_PER_COMMIT = 500


def mark(store: Store, turns: Sequence[Turn]) -> None:
    """Append a mark for each turn that is dropped, in the form that the hook client uses."""
    with open(store.home.declined, "ab", opener=private) as file:
        for turn in turns:
            if turn.session and turn.at:
                at = 1000 * turn.at.timestamp()
                file.write(f"\n{digest_of(turn.session)} {at:013.0f}".encode())


def copy_to_log(store: Store) -> None:
    """Append the marks that this generation of the log may lack."""
    home = store.home
    if not home.declined.exists():
        return
    generation, size = store.generation.folder.name, home.declined.stat().st_size
    checkpoint = home.declined_logged.read_bytes() if home.declined_logged.exists() else b""
    match = re.fullmatch(re.escape(generation.encode()) + rb" (\d+)", checkpoint)
    done = int(match[1]) if match and int(match[1]) <= size else 0
    if done == size:
        return
    remaining = iter(_new_events(store, _marks(store, done)))
    while some := list(islice(remaining, _PER_COMMIT)):
        with store.writing() as writer:
            for event in some:
                key = store.log.digest("declined", event.digest, str(event.milliseconds))
                writer.append(event, GLOBAL, key=key)
    replace_file(home.declined_logged, f"{generation} {size}".encode())


def _marks(store: Store, offset: int = 0) -> dict[str, list[int]]:
    """Read the times in the file of marks, by the digest of their session."""
    times = defaultdict(list)
    if store.home.declined.exists():
        with store.home.declined.open("rb") as file:
            file.seek(offset)
            for line in _MARK.finditer(file.read()):
                times[line[1].decode()].append(int(line[2]))
    return times


def _sessions(store: Store) -> dict[str, list[Session]]:
    """Find the sessions that have episodes, by digest. One may span several projects."""
    found = defaultdict(list)
    with store.read_head("episodes") as rows:
        for session in rows.scan(SESSIONS):
            found[digest_of(session.id)].append(session)
    return found


def _new_events(store: Store, marks: dict[str, list[int]]) -> list[SessionDeclined]:
    """Make events of marks, less each that follows another with no episode between."""
    sessions, news = _sessions(store), []
    with store.read_head("declined") as rows:
        for digest, times in marks.items():
            ended = max((1000 * s.ended.timestamp() for s in sessions[digest]), default=0)
            latest = max(rows.scan(DECLINED, digest), default=0)
            for at in sorted(times):
                if not ended < latest <= at:
                    news.append(SessionDeclined(digest=digest, milliseconds=at))
                    latest = max(latest, at)
    return news


@dataclass
class _Call:
    """One call of a hook."""

    milliseconds: float
    declined: bool
    words: str = ""
    """The digest of what it recorded."""


class Declines:
    """Tells one import which of its turns were said while their session was kept out."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._calls: dict[tuple[str, ...], list[_Call]] = {}

    def cover(self, turn: Turn) -> bool:
        """Say whether the hook just before a turn, or the one just after it, declined to record.

        A hook runs a little before or after the time that a transcript gives, so both count.
        """
        if not turn.session or not (calls := self._calls_of(turn)):
            return False
        if turn.at:
            place = bisect(calls, 1000 * turn.at.timestamp(), key=lambda call: call.milliseconds)
            calls = calls[max(0, place - 1) : place + 1]
        words = words_digest(turn.session, turn.role, turn.text)
        if own := next((call for call in calls if call.words == words), None):
            own.words = ""  # The same words may have been said on both sides of the switch.
        return not own and any(call.declined for call in calls)

    @cached_property
    def _marks(self) -> dict[str, list[int]]:
        return _marks(self._store)

    @cached_property
    def _sessions(self) -> dict[str, list[Session]]:
        return _sessions(self._store)

    def _calls_of(self, turn: Turn) -> list[_Call]:
        """List the hook calls of each session that a turn stems from, or none if none declined."""
        family = tuple(dict.fromkeys(filter(None, (turn.session, turn.parent, *turn.copied_from))))
        if family not in self._calls:
            times = {at for member in family for at in self._declined(digest_of(member))}
            calls = [_Call(at, declined=True) for at in times]
            calls += (call for member in family if times for call in self._recorded(member))
            self._calls[family] = sorted(calls, key=lambda call: call.milliseconds)
        return self._calls[family]

    def _declined(self, digest: str) -> list[int]:
        with self._store.read_head("declined") as rows:
            return [*rows.scan(DECLINED, digest), *self._marks.get(digest, ())]

    def _recorded(self, session: str) -> Iterator[_Call]:
        scopes = [part.scope for part in self._sessions[digest_of(session)]]
        for position in session_positions(self._store, scopes, session):
            if not (episode := read_episode(self._store, position)).imported:
                words = words_digest(episode.session, episode.role, episode.text)
                yield _Call(1000 * episode.at.timestamp(), declined=False, words=words)
