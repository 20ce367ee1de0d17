"""Commands that show what agents were told, and keep a line from being told again."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from munshi.cli.options import command, open_memory
from munshi.cli.output import brief, count, emit, minute, note

if TYPE_CHECKING:
    from munshi.recall.injections import Injection

_OCCASIONS = {
    "briefing": "in a briefing",
    "prompt": "at a prompt",
    "failure": "after a failed command",
    "action": "at a tool call",
}


@command()
@click.option("--session", help="Only this session. Any start of its id will do.")
@click.option("--limit", type=click.IntRange(1), default=5, show_default=True, help="How many.")
def told(session: str | None, limit: int) -> None:
    """List what agents were last told in this project, the latest first."""
    found = open_memory().injections(session=session, limit=limit)
    lines = (line for injection in found for line in _injection_lines(injection))
    emit(found, lines, empty="No agent has been told anything in this project.")
    if found and sys.stdout.isatty():
        note("`munshi unhelpful ID` keeps a line from being told again.")


def _injection_lines(injection: "Injection") -> Iterator[str]:
    from munshi.recall.injections import listed

    session = injection.session and f"session {injection.session}"
    whom = ", ".join(filter(None, [injection.agent, session]))
    what = count(len(injection.lines), "line") if injection.lines else "a reminder"
    late = " (it was sent late, and may not have arrived)" * injection.late
    yield f"{minute(injection.at)}  {what} {_OCCASIONS[injection.occasion]}, to {brief(whom)}{late}"
    yield from (f"  {line}" for line in listed(injection))


@command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
def unhelpful(ids: tuple[str, ...]) -> None:
    """Keep lines that `told` lists from being told again or, with no ID, list those marked.

    `search` still finds them. To end a rule or a preference, use `forget`.
    """
    memory = open_memory()
    marks = memory.mark_unhelpful(*ids) if ids else memory.unhelpful()
    lines = [f"{'Marked ' * bool(ids)}{mark.id[:8]}  {brief(mark.text)}" for mark in marks]
    undos = (f"  `munshi undo {mark.batch[:8]}` lets agents be told it again." for mark in marks)
    paired = (line for pair in zip(lines, undos, strict=True) for line in pair)
    emit(marks, paired, empty="No line is marked as unhelpful in this project.")
