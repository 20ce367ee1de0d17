"""The daily pages: each day's beliefs, notes and sessions. Conversations stay in the store."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from munshi import Part
from munshi_markdown.layout import day_of, kind_page
from munshi_markdown.markup import escaped, link

_Entry = tuple[datetime, str]


def days(part: Part) -> dict[str, list[str]]:
    """Return the lines of each day's page, oldest first."""
    lines = defaultdict[str, list[str]](list)
    for at, entry in sorted([*_of_beliefs(part), *_of_sessions(part)]):
        lines[day_of(at)].append(f"- {at.astimezone():%H:%M} {entry}")
    return lines


def _of_beliefs(part: Part) -> Iterator[_Entry]:
    for belief in part.beliefs:
        block, text = f"{kind_page(part, belief.kind)}#^{belief.id}", escaped(belief.text)
        yield belief.at, f"{link(block, f'New {belief.kind}')}: {text}"
        if belief.ended:
            yield belief.ended, f"{link(block, belief.status.title())}: {text}"


def _of_sessions(part: Part) -> Iterator[_Entry]:
    if not part.origin:
        return  # No session is global.
    for session in part.memory.sessions():
        if session.id == "notes" or session.id.startswith("daily-"):
            for note in part.memory.session(session.id):
                yield note.at, f"Note: {escaped(note.text)}"
        elif session.agent and session.agent != "git":
            branch = f" on {escaped(session.branch)}" if session.branch else ""
            title = f": {escaped(session.title)}" if session.title else ""
            yield session.started, f"A session in {escaped(session.agent)}{branch}{title}"
