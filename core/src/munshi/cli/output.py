"""Printing for commands. Results go to stdout, and everything else to stderr."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import repeat
from typing import TYPE_CHECKING

import click

from munshi.cli.options import given, open_memory

if TYPE_CHECKING:
    from munshi.beliefs.handler import Outcome
    from munshi.beliefs.model import Belief
    from munshi.memory import Memory
    from munshi.store.projections.view import Progress

# Remembered text must not be able to drive the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def emit(value: object, lines: Iterable[str], *, empty: str = "") -> None:
    """Print `value` under --json, and otherwise `lines`."""
    if given("json"):
        import msgspec

        click.echo(msgspec.json.format(msgspec.json.encode(value)).decode())
        return
    printed = False
    for line in lines:
        show(line)
        printed = True
    if empty and not printed:
        note(empty)


def emit_paged(value: object, lines: Sequence[str]) -> None:
    """Print as `emit` does, but through the user's pager if a terminal has no room for it all."""
    if given("json") or not _overflows(lines):
        emit(value, lines)
    else:
        click.echo_via_pager(printable("\n".join(lines)))


def _overflows(lines: Sequence[str]) -> bool:
    if not sys.stdout.isatty():
        return False
    import shutil

    columns, rows = shutil.get_terminal_size()
    return sum(1 + len(line) // columns for line in lines) >= rows


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def show(line: str) -> None:
    click.echo(printable(line))


def note(line: str) -> None:
    click.echo(printable(line), err=True)


def brief(text: str, limit: int = 200) -> str:
    flat = " ".join(text[: 4 * limit].split())
    return flat if len(flat) <= limit else f"{flat[: limit - 1]}…"


def minute(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def belief_line(belief: "Belief") -> str:
    marks = [
        f"{belief.kind} #{belief.number}" if belief.number else belief.kind,
        *(["global"] if belief.scope == "global" else []),
        *(["pinned"] if belief.pinned else []),
        *([belief.status] if belief.status != "active" else []),
        *([belief.teammate or belief.author] if belief.teammate or belief.author != "user" else []),
    ]
    return f"{belief.id[:8]}  [{', '.join(marks)}]  {brief(belief.text)}"


def emit_outcome(outcome: "Outcome", verb: str) -> None:
    """Print an outcome. Its JSON is the belief, or a waiting claim under its proposal's id."""
    import msgspec

    belief, proposal = outcome.belief, outcome.proposal
    lines = [f"Replaces {belief_line(old)}" for old in outcome.replaced]
    value = msgspec.to_builtins(belief) if belief else {}
    if proposal:
        inbox = f"{open_memory().host_command() or 'munshi'} inbox"
        lines.append(f"{proposal.id[:8]} waits in `{inbox}`, because {proposal.reason}.")
        if not belief and proposal.stated:
            claim = proposal.stated.claim
            value = {"id": proposal.id, "text": claim.text, "kind": claim.kind, "status": "waiting"}
            value |= {"superseded_by": None, "author": proposal.stated.author}
    if belief and outcome.result != "proposed":
        verb = "Already known:" if outcome.result in ("reinforced", "dropped") else verb
        lines.insert(0, f"{verb} {belief_line(belief)}")
    if not value:
        raise click.ClickException(
            "this was forgotten, replaced or rejected before, so it was not saved.\n"
            "Hint: To bring it back, run `munshi remember` in your own terminal."
        )
    emit(value | {"result": outcome.result, "proposal": proposal and proposal.id}, lines)


@contextmanager
def progress(label: str, total: int | None) -> Iterator["Progress"]:
    """Show a progress bar on stderr. With no `total`, it shows only how many are done."""
    endless, length = (None, max(total, 1)) if total is not None else (repeat(0), None)
    unseen = not sys.stderr.isatty()  # Or click prints the label alone.
    with click.progressbar(
        endless, length, label, hidden=unseen, show_pos=not length, file=sys.stderr
    ) as bar:
        yield bar.update
        if length:  # A total is only an estimate.
            bar.update(max(0, length - bar.pos))


def ensure_model(memory: "Memory") -> None:
    """Fetch the embedding model if it is missing. A failure only warns: all works without it."""
    from munshi.base.errors import MunshiError

    if download := memory.missing_model():
        note(f"Fetching {download}. This happens once.")
        try:
            memory.fetch_model()
        except MunshiError as error:
            note(f"Warning: {error}\nHint: {error.hint}")
