"""Finding episodes by id and by session. But for titles, their text stays in the log."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import cast

import msgspec

from munshi.base.errors import ReplacedError, only
from munshi.base.vocabulary import Role
from munshi.episodes.batch_events import BatchUndone, ImportBegan
from munshi.episodes.batches import is_undone, record_undo
from munshi.episodes.model import Episode, EpisodeRecorded, episode_of
from munshi.store.log.envelope import Entry, Erased, Record, author_of
from munshi.store.projections.contract import Projection, Rows, Table
from munshi.store.store import Store
from munshi.text.gist import title

_RECENT_FILES = 12


class Session(msgspec.Struct, kw_only=True):
    """One conversation with an agent."""

    id: str
    scope: str
    started: datetime
    ended: datetime
    episodes: int = 0
    agent: str | None = None
    branch: str | None = None
    worktree: str | None = None
    branches: list[str] = []
    """Each branch on which the agent replied. `branch` is the one that it was on last."""
    title: str = ""
    """The start of its first prompt that asked for something in particular."""
    titled_by: str = ""
    """The id of the episode that the title is from."""
    files: list[str] = []
    """The files that it changed most recently."""


class Tally(msgspec.Struct, frozen=True, array_like=True):
    """A count of episodes and of their characters."""

    episodes: int = 0
    characters: int = 0

    def plus(self, other: "Tally", times: int = 1) -> "Tally":
        return Tally(
            self.episodes + times * other.episodes, self.characters + times * other.characters
        )


POSITIONS = Table[int]("position", int)  # By episode id.
SESSIONS = Table[Session]("session", Session)  # By scope and session.
SESSION_COUNTS = Table[int]("sessions", int)  # By scope.
TURNS = Table[int]("turn", int)  # Positions, by scope, session and position.
TALLIES = Table[Tally]("tally", Tally)  # By scope.
ERASED = Table[int]("erased", int)  # Positions, by episode id.
TO_DREAM = Table[Tally]("to-dream", Tally)  # By scope and author, less what came `dreamt`.
SO_FAR = Table[Tally]("up-to", Tally)  # TO_DREAM as it stood after each episode, by position.
AUTHORS = Table[tuple[str, int]]("author", tuple[str, int])  # With first position, by scope.
CAPTURED_BY_HOOK = Table[int]("heard", int)  # How often a hook captured some words, by `said`.
_IMPORTS = Table[str]("import", str)  # By batch.
_IMPORTED = Table[tuple[str, Tally]]("imported", tuple[str, Tally])  # By batch, scope and session.


def words_digest(session: str, role: Role, text: str) -> str:
    """Hash a turn's session, role and text, so that an import can tell that a hook captured it."""
    return hashlib.blake2b(f"{session}\0{role}\0{text}".encode(), digest_size=12).hexdigest()


class Episodes(Projection):
    """The projection of where each episode lies in the log, with sessions and counts."""

    name = "episodes"
    version = 2
    follows = (EpisodeRecorded, Erased, ImportBegan, BatchUndone)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        additions = _Additions(rows)
        for record, event in entries:
            if isinstance(event, EpisodeRecorded):
                additions.add(record, event)
            elif isinstance(event, ImportBegan):
                rows.put(_IMPORTS, (record.batch,), record.batch)
            elif isinstance(event, BatchUndone):
                record_undo(rows, record, event)
            elif record.subject:  # An erased episode, at which a dream's cursor may still point.
                rows.put(ERASED, (record.subject,), record.position)
                rows.put(SO_FAR, (record.position,), additions.to_dream(record, Tally()))
        additions.write()


class _Additions:
    """New episodes on their way into the rows. Totals are kept in memory until `write`."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._sessions: dict[tuple[str, str], Session] = {}
        self._tallies: dict[tuple[Table[Tally], tuple[str, ...]], Tally] = {}
        self._imported: dict[tuple[str, str, str], Tally] = {}

    def add(self, record: Record, episode: EpisodeRecorded) -> None:
        rows, key, one = self._rows, (record.scope, episode.session), Tally(1, len(episode.text))
        self._count(TALLIES, (record.scope,), one)
        rows.put(
            SO_FAR, (record.position,), self.to_dream(record, Tally() if episode.dreamt else one)
        )
        rows.put(POSITIONS, (cast(str, record.subject),), record.position)
        rows.put(TURNS, (*key, record.position), record.position)
        session = self._sessions.get(key) or rows.get(SESSIONS, *key)
        self._sessions[key] = _session_with(session, record, episode)
        if episode.imported:
            part = (record.batch, *key)
            self._imported[part] = self._imported.get(part, Tally()).plus(one)
        elif episode.source_id is None:
            words = words_digest(episode.session, episode.role, episode.text)
            rows.put(CAPTURED_BY_HOOK, (words,), (rows.get(CAPTURED_BY_HOOK, words) or 0) + 1)

    def to_dream(self, record: Record, more: Tally) -> Tally:
        key = (record.scope, author_of(record))
        if (TO_DREAM, key) not in self._tallies and self._rows.get(TO_DREAM, *key) is None:
            self._rows.put(AUTHORS, (record.scope, record.position), (key[1], record.position))
        return self._count(TO_DREAM, key, more)

    def _count(self, table: Table[Tally], key: tuple[str, ...], more: Tally) -> Tally:
        was = self._tallies.get((table, key)) or self._rows.get(table, *key) or Tally()
        self._tallies[table, key] = was.plus(more)
        return self._tallies[table, key]

    def write(self) -> None:
        rows = self._rows
        for key, session in self._sessions.items():
            if rows.get(SESSIONS, *key) is None:
                rows.put(SESSION_COUNTS, key[:1], (rows.get(SESSION_COUNTS, key[0]) or 0) + 1)
            rows.put(SESSIONS, key, session)
        for (table, where), total in self._tallies.items():
            rows.put(table, where, total)
        for part, more in self._imported.items():
            _, was = rows.get(_IMPORTED, *part) or ("", Tally())
            rows.put(_IMPORTED, part, (part[2], was.plus(more)))


def _session_with(session: Session | None, record: Record, episode: EpisodeRecorded) -> Session:
    session = session or Session(
        id=episode.session, scope=record.scope, started=record.at, ended=record.at
    )
    session.episodes += 1
    session.started, session.ended = min(session.started, record.at), max(session.ended, record.at)
    session.agent = episode.agent or session.agent
    session.branch = episode.branch or session.branch
    if episode.role == "assistant" and episode.branch and episode.branch not in session.branches:
        session.branches = [*session.branches, episode.branch]
    session.worktree = episode.worktree or session.worktree
    if session.id and not session.title and episode.role == "user":
        session.title, session.titled_by = title(episode.text), cast(str, record.subject)
    if episode.changed and not episode.failed:
        others = [file for file in session.files if file not in episode.files]
        session.files = [*others, *episode.files][-_RECENT_FILES:]
    return session


def read_episode(store: Store, position: int) -> Episode:
    if (entry := store.entry(position)) is None:
        raise ReplacedError("an episode was purged while it was being read.")
    return episode_of(entry)


def find_episode(store: Store, episode_id: str) -> Episode | None:
    with store.read("episodes") as rows:
        position = rows.get(POSITIONS, episode_id)
    return read_episode(store, position) if position else None


def undone_imports(store: Store) -> set[str]:
    with store.read("episodes") as rows:
        return {batch for batch in rows.scan(_IMPORTS) if is_undone(rows, batch)}


def list_sessions(store: Store, scopes: Iterable[str]) -> list[Session]:
    """List the sessions of some scopes, the latest first, less what undone imports added."""
    undone, found = undone_imports(store), list[Session]()
    with store.read("episodes") as rows:
        for scope in scopes:
            sessions = {session.id: session for session in rows.scan(SESSIONS, scope)}
            for batch in undone:
                for session, gone in rows.scan(_IMPORTED, batch, scope):
                    sessions[session].episodes -= gone.episodes
            found += (session for session in sessions.values() if session.episodes)
    return sorted(found, key=lambda session: session.ended, reverse=True)


def session_count(store: Store, scopes: Iterable[str]) -> int:
    if undone_imports(store):
        return len(list_sessions(store, scopes))
    with store.read("episodes") as rows:
        return sum(rows.get(SESSION_COUNTS, scope) or 0 for scope in scopes)


def session_id(store: Store, scopes: Iterable[str], reference: str) -> str:
    """Find the one session whose id is `reference` or starts with it, or raise."""
    ids = {session.id for session in list_sessions(store, scopes)}
    found = [reference] if reference in ids else [id_ for id_ in ids if id_.startswith(reference)]
    return only(found, "session", reference, "sessions")


def session_positions(store: Store, scopes: Iterable[str], session: str) -> list[int]:
    undone = undone_imports(store)
    with store.read("episodes") as rows:
        found = sorted(at for scope in scopes for at in rows.scan(TURNS, scope, session))
    return [at for at in found if not (undone and store.log.get(at).batch in undone)]


def tally(store: Store, scopes: Iterable[str]) -> Tally:
    """Count the episodes of some scopes, less those of undone imports."""
    undone, total = undone_imports(store), Tally()
    with store.read("episodes") as rows:
        for scope in scopes:
            total = total.plus(rows.get(TALLIES, scope) or Tally())
            for batch in undone:
                for _, gone in rows.scan(_IMPORTED, batch, scope):
                    total = total.plus(gone, -1)
    return total
