"""The latest injections of a project or a session, as the agent was given them."""

from datetime import datetime

import msgspec

from munshi.base.errors import InputError, only
from munshi.caller import Caller
from munshi.recall.outline import BULLET
from munshi.recall.query import Candidate
from munshi.recall.usage import INJECTIONS, Occasion, RecallServed
from munshi.recall.wording import with_text, wording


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
    text: str = ""
    """The block as the agent was given it, less any words that were purged or masked since."""
    late: bool = False
    """Whether it was sent after the hook's deadline, and so may not have reached the agent."""


def listed(injection: Injection) -> list[str]:
    """Return the lines inside an injection's block, each served one after its short id."""
    ids = (line.id[:8] for line in injection.lines)
    lines = injection.text.split("\n")[1:-1]
    return [f"{next(ids, '') if line.startswith(BULLET) else '':<8}  {line}" for line in lines]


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
            text=wording(caller, record, event),
            late=event.late,
        )
        for record, event in filter(None, entries)
        if isinstance(event, RecallServed)
    ]
