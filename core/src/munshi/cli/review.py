"""Commands for the changes that wait for a person."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from munshi.base.errors import UnmatchedError, only
from munshi.cli import completion, picking
from munshi.cli.mirrors import refresh_mirrors
from munshi.cli.options import command, confirm, given, open_memory
from munshi.cli.output import belief_line, brief, count, emit, minute, note, show

if TYPE_CHECKING:
    from munshi.beliefs.fold import Proposal
    from munshi.beliefs.model import Belief
    from munshi.memory import Memory

_EMPTY = "The inbox is empty."
_IDS = click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=completion.proposals)
_ALL = click.option(
    "--all", "everything", is_flag=True, help="Answer all that wait here, after asking."
)


@command()
def inbox() -> None:
    """List the changes that wait for your approval, and what each would do."""
    memory = _with_edits()
    aside, waiting, clashes = memory.set_aside(), memory.inbox(), memory.contradictions()
    empty = "No proposal waits." if aside or clashes else _EMPTY
    emit(waiting, _listing(memory, waiting), empty=empty)
    if waiting and sys.stdout.isatty():
        note("Use `munshi accept ID` or `reject ID`, or `munshi review` to step through them.")
    note_set_aside(aside)
    for clash in clashes:
        note(belief_line(clash.belief))
        note(f"  contradicts {clash.file}:{clash.line}: {brief(clash.text)}")
    if clashes:
        note("Agents are told both. Change the file, or use `munshi forget ID` or `edit ID`.")


def note_set_aside(aside: "list[Belief]") -> None:
    if aside:
        note(
            f"An upgrade set aside {count(len(aside), 'doubtful belief')}. See `munshi set-aside`."
        )


@command("set-aside")
@click.option("--keep", metavar="WHICH", help="Bring back all, none, or numbers such as 1,3-5.")
def set_aside(keep: str | None) -> None:
    """List the doubtful beliefs that an upgrade set aside, and bring back any that you want."""
    memory = open_memory()
    aside = memory.set_aside()
    if keep is not None and aside:
        wanted = picking.chosen(keep, aside)
    else:
        emit(aside, picking.numbered(aside), empty="No beliefs are set aside.")
        if not aside or given("json"):
            return
        note("An older Munshi took these for lasting beliefs. Agents are no longer told them.")
        if given("yes") or not sys.stdin.isatty():
            note("Answer with `munshi set-aside --keep 1,3-5`, `--keep all` or `--keep none`.")
            return
        wanted = picking.pick(aside, "Bring back which?")
    kept = memory.bring_back(*(belief.id for belief in wanted))
    emit(kept, (f"Brought back {belief_line(belief)}" for belief in kept))
    if left := len(aside) - len(kept):
        note(f"Left {count(left, 'belief')} archived. `munshi confirm ID` brings one back later.")


def _listing(memory: "Memory", waiting: "list[Proposal]") -> Iterator[str]:
    for proposal in waiting:
        headline, *rows = memory.describe_proposal(proposal).lines(brief)
        yield f"{proposal.id[:8]}  {headline}  ({proposal.reason})"
        yield from (f"{'':8}{row}" for row in rows)


def _outcome(memory: "Memory", answered: "Proposal") -> str:
    return f"{answered.status.capitalize()}. {memory.describe_proposal(answered).sentence()}"


@command()
@_IDS
@_ALL
def accept(ids: tuple[str, ...], everything: bool) -> None:
    """Accept a change that waits in the inbox."""
    memory = open_memory()
    accepted = _answer_all(memory.accept, _chosen(memory, ids, everything, "Accept"))
    emit(accepted, (_outcome(memory, proposal) for proposal in accepted), empty=_EMPTY)


@command()
@_IDS
@_ALL
def reject(ids: tuple[str, ...], everything: bool) -> None:
    """Reject a change that waits in the inbox."""
    memory = open_memory()
    rejected = _answer_all(memory.reject, _chosen(memory, ids, everything, "Reject"))
    emit(rejected, (_outcome(memory, proposal) for proposal in rejected), empty=_EMPTY)


def _chosen(memory: "Memory", ids: tuple[str, ...], everything: bool, verb: str) -> list[str]:
    """Resolve every id before any is acted on, so that a mistake in one changes nothing."""
    if bool(ids) == everything:
        raise click.UsageError("give an ID from `munshi inbox`, or --all.")
    waiting = memory.inbox()
    if everything:
        if waiting and not given("yes"):
            note("\n".join(_listing(memory, waiting)))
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
        for line in _details(memory, proposal):
            show(line)
        choices = click.Choice(["a", "r", "s", "q"], case_sensitive=False)
        question = "(a)ccept, (r)eject, (s)kip or (q)uit"
        answer = click.prompt(question, "s", type=choices, show_choices=False, err=True)
        if answer == "q":
            return
        if answer != "s":
            note(_outcome(memory, (memory.accept if answer == "a" else memory.reject)(proposal.id)))
    if not seen:
        note(_EMPTY)


def _with_edits() -> "Memory":
    """Open the memory, and first put a person's latest edits to mirrors into the inbox."""
    memory = open_memory()
    refresh_mirrors(memory)
    return memory


def _details(memory: "Memory", proposal: "Proposal") -> Iterator[str]:
    yield f"\n{proposal.id[:8]}  {minute(proposal.at)}  It waits because {proposal.reason}."
    whole = memory.describe_proposal(proposal).lines(lambda text: " ".join(text.split()))
    yield from (f"  {line}" for line in whole)
    quotes = (evidence.quote for evidence in proposal.evidence if evidence.quote)
    yield from (f'  Evidence: "{brief(quote, 400)}"' for quote in quotes)
