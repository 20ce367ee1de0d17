"""What happened, and when."""

from collections.abc import Iterator
from datetime import datetime

from munshi import Belief, Memory, Milestone, Reported
from munshi_reports.selection import When, Window, matching
from munshi_reports.sheet import Finding, Group, read_session, sheet, to
from munshi_reports.wording import NO_EPISODES, count, day, minute

_LIMIT = 100


def timeline(
    memory: Memory, since: When = None, until: When = None, about: str = "", limit: int = _LIMIT
) -> Reported:
    window = Window(since, until)
    moments = [*([] if about else _sessions(memory)), *_changes(memory, about)]
    moments = sorted((pair for pair in moments if pair[0] in window), key=lambda pair: pair[0])
    summary = "Nothing happened here in that time." if window.bounded else NO_EPISODES
    if moments:
        summary = f"{memory.project.name}, from {day(moments[0][0])} to {day(moments[-1][0])}."
    entries = [finding for _, finding in reversed(moments)]
    return sheet([summary], [Group("entries", "The latest first", entries)], limit)


def _changes(memory: Memory, about: str) -> Iterator[tuple[datetime, Finding]]:
    beliefs = memory.beliefs(all=True)
    by_id = {belief.id: belief for belief in beliefs}
    for step in memory.milestones(matching(beliefs, about) if about else beliefs):
        successor = by_id.get(by_id[step.belief].superseded_by or "")
        text = f"{minute(step.at)}  {_in_words(memory, step, successor)}"
        why, facts = to("see why", "why", step.belief[:8]), {"at": step.at, "what": step.what}
        yield step.at, Finding([step.belief], text, [], [why], facts)


def _in_words(memory: Memory, step: Milestone, successor: Belief | None) -> str:
    """Word a step. One that ends a belief in favour of another quotes both, as they read then."""
    verb = step.what.partition(" ")[0]
    if not successor or verb not in ("supersede", "merge"):
        return f"{step.what}: {step.text}"
    earlier = [each.text for each in memory.milestones([successor]) if each.at <= step.at]
    new = earlier[-1] if earlier else successor.text
    if verb == "merge":
        return f'merge "{step.text}" into "{new}"'
    return f'replace "{step.text}" with "{new}"'


def _sessions(memory: Memory) -> Iterator[tuple[datetime, Finding]]:
    for session in (named for named in memory.sessions() if named.id):  # Commits are in none.
        parts = (count(session.episodes, "episode"), session.agent, session.branch)
        text = f"{minute(session.started)}  session: {', '.join(filter(None, parts))}"
        text += f": {session.title}" if session.title else ""
        facts = {"at": session.started, "what": "session"}
        yield session.started, Finding([session.id], text, [], [read_session(session.id)], facts)
