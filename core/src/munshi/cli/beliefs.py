"""Commands that show and change beliefs. Each takes an id, a start of one, or a rule's number."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from munshi.base.errors import NotFoundError
from munshi.base.vocabulary import KINDS
from munshi.cli import completion, picking, when
from munshi.cli.options import command, confirm, given, open_memory, text_argument
from munshi.cli.output import belief_line, count, emit, emit_outcome, note
from munshi.cli.review import note_set_aside
from munshi.cli.why import explanation_lines

if TYPE_CHECKING:
    from munshi.beliefs.model import Belief
    from munshi.memory import Memory

_ID = click.argument("belief", metavar="ID", shell_complete=completion.beliefs)
_KIND = click.option(
    "--kind", type=click.Choice(KINDS), metavar="KIND", help=f"One of: {', '.join(KINDS)}."
)
_UNDONE_SHOWN = 20


def claim_options(function: Callable[..., Any]) -> Callable[..., Any]:
    share = click.FloatRange(0, 1)
    options = [
        _KIND,
        click.option(
            "--priority",
            type=click.IntRange(1, 5),
            metavar="N",
            help="Its priority. 1 is the highest.",
        ),
        click.option("--category", help="A heading to file it under, such as git."),
        click.option("--rationale", help="Why it holds."),
        click.option("--entity", help="The thing that it is about, such as staging."),
        click.option("--attribute", help="A property of the entity, such as region."),
        click.option("--value", help="The attribute's value. A new value replaces the old."),
        click.option("--tag", "tags", multiple=True, help="A label. You can give several."),
        click.option("--when", multiple=True, metavar="TOPIC", help="Tell it only on this topic."),
        click.option(
            "--unless", multiple=True, metavar="TOPIC", help="Never tell it on this topic."
        ),
        click.option("--importance", type=share, metavar="X", help="How much it matters."),
        click.option("--confidence", type=share, metavar="X", help="How sure you are of it."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def stated(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were given. An empty one clears its field."""
    filled = {name: value for name, value in options.items() if value not in (None, ())}
    return {
        name: tuple(filter(None, value))
        if isinstance(value, tuple)
        else None
        if value == ""
        else value
        for name, value in filled.items()
    }


@command()
@click.option("--all", "everything", is_flag=True, help="Include those that no longer hold.")
@click.option("--global", "only_global", is_flag=True, help="Only those for every project.")
@_KIND
@when.as_of
@picking.filter_options
def beliefs(
    everything: bool, only_global: bool, kind: str | None, as_of: str | None, **filters: str | None
) -> None:
    """List this project's rules, decisions and other beliefs."""
    memory = open_memory()
    aside = memory.set_aside()
    found = memory.beliefs(all=everything, only_global=only_global, as_of=as_of, **filters)
    found = [belief for belief in found if kind in (None, belief.kind)]
    narrowed = only_global or kind or as_of or any(filters.values())
    empty = "No belief matches." if narrowed else "No beliefs yet. Try `munshi remember TEXT`."
    ordered = sorted(found, key=lambda belief: (belief.number is None, belief.number or 0))
    emit(found, map(belief_line, ordered), empty=empty)
    note_set_aside(aside)


@command()
@_ID
def why(belief: str) -> None:
    """Show who said a belief, how it changed, and who was told it."""
    explanation = open_memory().why(belief)
    emit(explanation, explanation_lines(explanation))


@command()
@_ID
@click.argument("text", nargs=-1)
@click.option("--text", "wording", hidden=True)
@claim_options
def edit(belief: str, text: tuple[str, ...], wording: str | None, **details: Any) -> None:
    """Reword a belief, or change its details."""
    fields = stated(details | {"text": text_argument(text) or wording})
    if not fields:
        raise click.UsageError("give the new TEXT, or an option to change.")
    emit_outcome(open_memory().edit(belief, **fields), "Edited")


@command()
@_ID
@click.option("--off", is_flag=True, help="Unpin it.")
def pin(belief: str, off: bool) -> None:
    """Put a belief first, and protect it from being replaced.

    New sessions are told it first, and any replacement needs your approval.
    """
    emit_outcome(open_memory().pin(belief, not off), "Unpinned" if off else "Pinned")


@command("confirm")
@_ID
def confirm_(belief: str) -> None:
    """Confirm that a belief is true, which also makes it active again."""
    emit_outcome(open_memory().confirm(belief), "Confirmed")


@command()
@_ID
def promote(belief: str) -> None:
    """Make a belief apply in every project."""
    emit_outcome(open_memory().promote(belief), "Promoted")


@command()
@click.argument("keep", shell_complete=completion.beliefs)
@click.argument("others", nargs=-1, required=True, shell_complete=completion.beliefs)
def merge(keep: str, others: tuple[str, ...]) -> None:
    """Merge beliefs that say the same thing into the belief KEEP."""
    emit_outcome(open_memory().merge(keep, *others), "Merged into")


@command()
@click.argument("old", shell_complete=completion.beliefs)
@click.argument("new", shell_complete=completion.beliefs)
def supersede(old: str, new: str) -> None:
    """Replace the belief OLD with the belief NEW."""
    emit_outcome(open_memory().supersede(old, new), f"Replaced {old} with")


@command()
@_ID
@click.argument("status", type=click.Choice(["contested", "stale", "archived", "withdrawn"]))
@click.option("--note", help="The reason.")
def mark(belief: str, status: str, note: str | None) -> None:
    """Mark a belief as doubtful, or take it out of use.

    Agents are told a contested or stale belief with a warning. They are not told an archived
    belief or a withdrawn question.
    """
    memory = open_memory()
    change = {"contested": memory.contest, "stale": memory.mark_stale}.get(status, memory.archive)
    emit_outcome(change(belief, note or ("withdrawn" if status == "withdrawn" else None)), "Marked")


@command()
@_ID
@click.argument("text", nargs=-1, required=True)
def answer(belief: str, text: tuple[str, ...]) -> None:
    """Close an open question with a decision."""
    emit_outcome(open_memory().answer(belief, text_argument(text)), "Decided")


@command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=completion.beliefs)
@click.option("--all", "everything", is_flag=True, help="Forget all but the global beliefs.")
@click.option("--pick", is_flag=True, help="Choose from a numbered list.")
@picking.filter_options
def forget(ids: tuple[str, ...], everything: bool, pick: bool, **filters: str | None) -> None:
    """Stop telling agents a belief.

    Munshi will not learn it again from old sessions or imports. The filters and --pick choose among
    this project's own beliefs. One `undo` reverses it all, whereas `purge` erases words for good.
    """
    many = everything or pick or any(filters.values())
    if bool(ids) == many:
        raise click.UsageError("give an ID, or --all, --pick or a filter such as --since.")
    memory = open_memory()
    if many and not (ids := _to_forget(memory, pick, filters)):
        emit([], [], empty="No belief was chosen, so nothing was changed.")
        return
    outcomes = memory.forget(*ids)
    if len(outcomes) == 1 and not many:
        emit_outcome(outcomes[0], "Forgot")
        return
    lines = (
        f"{'Waits in the inbox:' if outcome.proposal else 'Forgot'} {belief_line(outcome.belief)}"
        for outcome in outcomes
        if outcome.belief
    )
    emit([outcome.belief for outcome in outcomes], lines)


def _to_forget(memory: "Memory", pick: bool, filters: dict[str, Any]) -> tuple[str, ...]:
    """Show the project's beliefs that pass the filters, and return the ids that the user means."""
    own = [belief for belief in memory.beliefs(**filters) if belief.scope != "global"]
    if own and (pick or not given("yes")):
        for line in picking.numbered(own):
            note(line)
    if own and pick:
        own = picking.pick(own, "Forget which?")
    elif own:
        pinned = sum(belief.pinned for belief in own)
        confirm(f"Forget {count(len(own), 'belief')} of {memory.project.name} ({pinned} pinned)?")
    return tuple(belief.id for belief in own)


@command()
@click.argument("change", metavar="[ID]", required=False)
def undo(change: str | None) -> None:
    """Reverse the last change, such as an edit, a dream or an import.

    To reverse an earlier one, give the ID that it printed, or that `why` lists.
    """
    memory = open_memory()
    redo, affected = memory.undo(change)
    lines = [_undone(memory, belief) for belief in affected[:_UNDONE_SHOWN]] or ["Undid it."]
    if len(affected) > _UNDONE_SHOWN:
        lines.append(f"and {len(affected) - _UNDONE_SHOWN:,} more, which --json lists.")
    value = {"id": redo, "beliefs": [belief.id for belief in affected]}
    emit(value, [*lines, f"`munshi undo {redo[:8]}` reverses this."])


def _undone(memory: "Memory", before: "Belief") -> str:
    try:
        return f"Back to  {belief_line(memory.why(before.id).belief)}"
    except NotFoundError:
        return f"Removed  {belief_line(before)}"


COMMANDS = [
    beliefs,
    why,
    edit,
    pin,
    confirm_,
    promote,
    merge,
    supersede,
    mark,
    answer,
    forget,
    undo,
]
