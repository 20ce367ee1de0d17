"""The latest injections of a project or a session, with the text of their lines."""

from datetime import datetime

import msgspec

from munshi.base.errors import InputError, only
from munshi.caller import Caller
from munshi.recall.actions import with_text
from munshi.recall.query import Candidate
from munshi.recall.usage import INJECTIONS, Occasion, RecallServed


class Injection(msgspec.Struct, frozen=True, kw_only=True):
    """One time that remembered lines were added to an agent's context."""

    id: str
    """The id that `Memory.served` takes."""
    at: datetime
    agent: str
    session: str
    """The session, and after a slash its subagent."""
    occasion: Occasion
    characters: int
    lines: tuple[Candidate, ...]
    """What it held. A line that has since been purged has no text."""


def latest_injections(caller: Caller, session: str | None, limit: int) -> list[Injection]:
    if limit < 1:
        raise InputError(f"a limit of {limit} would list nothing.", hint="Give 1 or more.")
    scopes = caller.project.scopes
    with caller.rows("usage") as rows:
        found = sorted(row for scope in scopes for row in rows.scan(INJECTIONS, scope))
    if session:
        sessions = {audience.partition("/")[0] for _, _, audience in found}
        matches = {session} & sessions or {name for name in sessions if name.startswith(session)}
        chosen = only(list(matches), "session that was told anything", session, "told")
        found = [row for row in found if row[2].partition("/")[0] == chosen]
    entries = (caller.engine.store.entry(position) for _, position, _ in reversed(found[-limit:]))
    return [
        Injection(
            id=record.batch,
            at=record.at,
            agent=event.agent,
            session=event.audience,
            occasion=event.occasion,
            characters=event.characters,
            lines=tuple(with_text(caller, candidate) for candidate in event.served),
        )
        for record, event in filter(None, entries)
        if isinstance(event, RecallServed)
    ]
