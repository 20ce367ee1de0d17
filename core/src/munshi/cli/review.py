"""Commands for the changes that wait for a person."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from munshi.base.errors import UnmatchedError, only
from munshi.cli import completion
from munshi.cli.mirrors import refresh_mirrors
from munshi.cli.options import command, confirm, given, open_memory
from munshi.cli.output import brief, count, emit, minute, note, show

if TYPE_CHECKING:
    from munshi.beliefs.fold import Proposal
    from munshi.memory import Memory

_EMPTY = "The inbox is empty."
_IDS = click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=completion.proposals)
_ALL = click.option("--all", "everything", is_flag=True, help="All that wait here. It asks first.")


@command()
def inbox() -> None:
    """List the proposals that wait."""
    waiting = _with_edits().inbox()
    emit(waiting, map(_line, waiting), empty=_EMPTY)
    if waiting and sys.stdout.isatty():
        note("Use `munshi accept ID` or `reject ID`, or `munshi review` to step through them.")


def _line(proposal: "Proposal") -> str:
    return f"{proposal.id[:8]}  {brief(proposal.effects[0])}  ({proposal.reason})"


@command()
@_IDS
@_ALL
def accept(ids: tuple[str, ...], everything: bool) -> None:
    """Make the changes that a proposal holds."""
    memory = open_memory()
    accepted = _answer_all(memory.accept, _chosen(memory, ids, everything, "Accept"))
    lines = (f"Accepted: {brief(effect)}" for proposal in accepted for effect in proposal.effects)
    emit(accepted, lines, empty=_EMPTY)


@command()
@_IDS
@_ALL
def reject(ids: tuple[str, ...], everything: bool) -> None:
    """Turn a proposal down."""
    memory = open_memory()
    rejected = _answer_all(memory.reject, _chosen(memory, ids, everything, "Reject"))
    emit(rejected, (f"Rejected: {brief(proposal.text)}" for proposal in rejected), empty=_EMPTY)


def _chosen(memory: "Memory", ids: tuple[str, ...], everything: bool, verb: str) -> list[str]:
    """Resolve every id before any is acted on, so that a mistake in one changes nothing."""
    if bool(ids) == everything:
        raise click.UsageError("give an ID from `munshi inbox`, or --all.")
    waiting = memory.inbox()
    if everything:
        if waiting and not given("yes"):
            note("\n".join(map(_line, waiting)))
            confirm(f"{verb} {count(len(waiting), 'proposal')}?")
        return [proposal.id for proposal in waiting]
    chosen = []
    for reference in ids:
        start = reference.strip().lower()
        found = [proposal.id for proposal in waiting if start and proposal.id.startswith(start)]
        chosen.append(only(found, "waiting proposal", reference, "inbox"))
    return chosen


def _answer_all(answer: "Callable[[str], Proposal]", ids: list[str]) -> "list[Proposal]":
    answered = []
    for proposal_id in ids:
        with suppress(UnmatchedError):  # One answer can close another proposal.
            answered.append(answer(proposal_id))
    return answered


@command()
def review() -> None:
    """Step through the inbox, with the evidence for each proposal."""
    memory, seen = _with_edits(), set[str]()
    # Read afresh each time, since one answer can close another proposal.
    while proposal := next((p for p in memory.inbox() if p.id not in seen), None):
        seen.add(proposal.id)
        for line in _details(proposal):
            show(line)
        choices = click.Choice(["a", "r", "s", "q"], case_sensitive=False)
        question = "(a)ccept, (r)eject, (s)kip or (q)uit"
        answer = click.prompt(question, "s", type=choices, show_choices=False, err=True)
        if answer == "q":
            return
        if answer != "s":
            (memory.accept if answer == "a" else memory.reject)(proposal.id)
            note("Accepted." if answer == "a" else "Rejected.")
    if not seen:
        note(_EMPTY)


def _with_edits() -> "Memory":
    """Open the memory, and first put a person's latest edits to mirrors into the inbox."""
    memory = open_memory()
    refresh_mirrors(memory)
    return memory


def _details(proposal: "Proposal") -> Iterator[str]:
    yield f"\n{proposal.id[:8]}  {minute(proposal.at)}  It waits because {proposal.reason}."
    yield from (f"  would {brief(effect, 400)}" for effect in proposal.effects)
    quotes = (evidence.quote for evidence in proposal.evidence if evidence.quote)
    yield from (f'  evidence: "{brief(quote, 400)}"' for quote in quotes)
