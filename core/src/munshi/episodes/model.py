"""Turns on their way in, and the episodes that they become."""

from datetime import datetime
from typing import cast

import msgspec

from munshi.base.errors import InputError
from munshi.base.vocabulary import TRUST, Role, Standing
from munshi.store.log.envelope import Entry, Event
from munshi.text.block import without_blocks
from munshi.text.redaction import redact
from munshi.text.times import parse_time

MAX_CHARS = 200_000

_STANDING_OF: dict[Role, Standing] = {
    "user": "user",
    "note": "user",
    "assistant": "agent",
    "tool": "outside",
}


class Turn(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something said, before it is recorded."""

    text: str
    role: Role
    session: str = ""
    at: datetime | None = None
    speaker: str | None = None
    id: str | None = None
    """The source's own id, unique within its project and session."""
    agent: str | None = None
    standing: Standing | None = None
    """A lower standing than the role would give, as for text that a user only passed on."""
    branch: str | None = None
    worktree: str | None = None
    """Git's name for the linked worktree that it was said in."""
    folder: str | None = None
    files: tuple[str, ...] = ()
    changed: bool = False
    """Whether `files` were modified, and not only read."""
    failed: bool = False
    """Whether the tool call failed."""
    headless: bool = False
    """Whether a script may have written this prompt. `review.headless` sets its standing."""
    origin: str | None = None
    """For an import: the folder that it was said in, or its project's name."""
    working_in: str | None = None
    """For an import: the folder that the agent had changed to, whose capture switch counts too."""
    parent: str | None = None
    """For an import: the session that this one was forked from, or is a subagent of."""
    copied_from: tuple[str, ...] = ()
    """For an import: other sessions that hold this very turn, and may have said it first."""
    shared_with: tuple[str, ...] = ()
    """For an import: the sessions under which the store may hold this very turn already."""
    rewound: bool = False
    """For an import: the user went back to before it, so it is left out."""
    dreamt: bool = False
    """For an import: its source has made beliefs of it already, so no dream reads it."""
    copy_of: str | None = None
    """For an import of Munshi's own export: an episode that makes it needless, if that is here."""


class EpisodeRecorded(Event, frozen=True, kw_only=True, tag="episode.recorded.v1"):
    """A turn was recorded as an episode. The subject is the episode."""

    text: str
    role: Role
    standing: Standing
    session: str = ""
    speaker: str | None = None
    source_id: str | None = None
    """Its turn's `id`."""
    agent: str | None = None
    branch: str | None = None
    worktree: str | None = None
    """Git's name for the linked worktree that it was said in."""
    folder: str | None = None
    files: tuple[str, ...] = ()
    changed: bool = False
    """Whether `files` were modified, and not only read."""
    failed: bool = False
    """Whether the tool call failed."""
    imported: bool = False
    dreamt: bool = False
    """Whether its source had made beliefs of it already, so no dream reads it."""


class Episode(EpisodeRecorded, frozen=True, kw_only=True, tag=False, omit_defaults=False):
    """Something verbatim: a prompt, a reply, a tool call's summary, a commit message, a note."""

    id: str
    at: datetime
    scope: str
    position: int
    batch: str


def episode_of(entry: Entry) -> Episode:
    record = entry.record
    return Episode(
        id=cast(str, record.subject),
        at=record.at,
        scope=record.scope,
        position=record.position,
        batch=record.batch,
        **msgspec.structs.asdict(entry.event),
    )


def cleaned(turn: Turn, standing: Standing, headless: Standing) -> Turn:
    """Return a turn fit for the disk: redacted, and trusted no further than the way it came in."""

    def label(value: str | None) -> str | None:
        return redact(value, 300).strip() or None if value else None

    standings: list[Standing] = [_STANDING_OF[turn.role], turn.standing or standing, standing]
    standings += [headless] if turn.headless else []
    return msgspec.structs.replace(
        turn,
        text=redact(without_blocks(turn.text), MAX_CHARS).strip(),
        at=turn.at and parse_time(turn.at),
        standing=min(standings, key=TRUST.__getitem__),
        session=label(turn.session) or "",
        speaker=label(turn.speaker),
        id=label(turn.id),
        branch=label(turn.branch),
        worktree=label(turn.worktree),
        folder=label(turn.folder),
        files=tuple(redact(file, 300) for file in turn.files[:100]),
    )


def require_whole(turn: Turn) -> Turn:
    """Return a turn, or raise if it is too long to record whole.

    A person can split the turn and lose nothing. An agent's turn passes, since a hook must cut it.
    """
    if len(turn.text) > MAX_CHARS and not turn.agent:
        raise InputError(
            f"a turn has {len(turn.text):,} characters, and an episode holds {MAX_CHARS:,}.",
            hint=f"Split the one that starts {turn.text[:30]!r} into several.",
        )
    return turn


def recorded(turn: Turn, *, imported: bool) -> EpisodeRecorded:
    """Build the event that records a turn."""
    return EpisodeRecorded(
        text=turn.text,
        role=turn.role,
        standing=turn.standing or "outside",
        session=turn.session,
        speaker=turn.speaker,
        source_id=turn.id,
        agent=turn.agent,
        branch=turn.branch,
        worktree=turn.worktree,
        folder=turn.folder,
        files=turn.files,
        changed=turn.changed,
        failed=turn.failed,
        imported=imported,
        dreamt=turn.dreamt,
    )
