"""Commands that add to the memory."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from munshi.base.errors import UnmatchedError
from munshi.base.vocabulary import ROLES, Role
from munshi.cli import completion, when
from munshi.cli.beliefs import claim_options, stated
from munshi.cli.options import (
    Group,
    command,
    open_memory,
    read_text,
    text_argument,
    yield_to_hooks,
)
from munshi.cli.output import brief, count, emit, emit_outcome, note

if TYPE_CHECKING:
    from munshi.dream.dreamer import Dream

_NOTHING_NEW = "Nothing is new since the last dream."


@command()
@click.argument("text", nargs=-1, required=True)
@click.option("--role", type=click.Choice(ROLES), required=True, help="Who is speaking.")
@click.option("--session", help="The conversation that it belongs to.")
@when.time_option("--at", "When it was said.  [default: now]")
@click.option("--speaker", help="The speaker's name.")
def log(
    text: tuple[str, ...], role: Role, session: str | None, at: str | None, speaker: str | None
) -> None:
    """Record one turn of a conversation, or a note. A TEXT of - reads stdin."""
    episode = open_memory().log(text_argument(text), role, session=session, at=at, speaker=speaker)
    emit(episode, [f"Recorded {episode.id[:8]}"])


@command()
@click.argument("text", nargs=-1, required=True)
@click.option("--global", "everywhere", is_flag=True, help="Apply it in every project.")
@claim_options
def remember(text: tuple[str, ...], everywhere: bool, **details: Any) -> None:
    """Save a rule, a decision or a fact, in any language."""
    outcome = open_memory().remember(text_argument(text), everywhere=everywhere, **stated(details))
    emit_outcome(outcome, "Remembered")


class _Todo(Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Read `todo TEXT` as `todo add TEXT`."""
        bare = args and not args[0].startswith("-") and args[0] not in self.commands
        if bare and not ctx.resilient_parsing and (meant := self._meant(*args)):
            advice = f"Did you mean {meant}? `munshi todo add` takes any text."
            raise click.UsageError(f"No such command {args[0]!r}. {advice}", ctx)
        return super().parse_args(ctx, ["add", *args] if bare else args)

    def _meant(self, word: str, *rest: str) -> str | None:
        """Guess the subcommand meant by `todo ls` or `todo rm 2`, not by `todo remove the flag`."""
        from difflib import get_close_matches

        others = {"list": ("ls", "show"), "done": ("rm", "remove", "delete", "tick", "close")}
        near = [name for name, words in others.items() if word in words]
        near += get_close_matches(word, self.commands, 1, 0.75)
        ids = all(re.fullmatch(r"\d{1,3}|[a-f][\da-f]{7,}|--.+", argument) for argument in rest)
        return near[0] if near and ids else None


@click.group(cls=_Todo, invoke_without_command=True)
@click.option("--all", "everything", is_flag=True, help="Include those that are done.")
@click.pass_context
def todo(context: click.Context, everything: bool) -> None:
    """Keep a to-do list, which each new session in this project is told."""
    if context.invoked_subcommand is None:
        context.invoke(list_tasks, everything=everything)


@todo.command("list")
@click.option("--all", "everything", is_flag=True, help="Include those that are done.")
def list_tasks(everything: bool) -> None:
    """Show the open tasks."""
    tasks = sorted(open_memory().tasks(all=everything), key=lambda task: task.done)
    lines = (
        f"{'done' if task.done else number:>4}  {task.id[:8]}  {brief(task.text)}"
        for number, task in enumerate(tasks, 1)
    )
    emit(tasks, lines, empty="Nothing to do.")


@todo.command()
@click.argument("text", nargs=-1, required=True)
def add(text: tuple[str, ...]) -> None:
    """Add a task."""
    task = open_memory().add_task(text_argument(text))
    emit(task, [f"Added {task.id[:8]}  {brief(task.text)}"])


@todo.command()
@click.argument(
    "tasks", nargs=-1, required=True, metavar="TASK...", shell_complete=completion.tasks
)
@click.option("--reopen", is_flag=True, help="Mark them as not done.")
def done(tasks: tuple[str, ...], reopen: bool) -> None:
    """Mark tasks as done, by number or id."""
    memory = open_memory()
    # The numbers close up with each tick.
    numbered = {str(n): task.id for n, task in enumerate(memory.tasks(), 1)}
    if unlisted := [typed for typed in tasks if typed.isdigit() and typed not in numbered]:
        raise UnmatchedError("task", unlisted[0], hint="See `munshi todo`.")
    ids = dict.fromkeys(numbered.get(typed, typed) for typed in tasks)
    ticked = [memory.tick_task(task_id, not reopen) for task_id in ids]
    emit(ticked, (f"{'Reopened' if reopen else 'Done'}: {brief(task.text)}" for task in ticked))


@command()
@click.option("--dry-run", is_flag=True, help="Change no belief. A model still spends tokens.")
@click.option("--request", is_flag=True, help="Print the next request, for an agent to answer.")
@click.option("--result", type=click.File("rb"), help="Apply that agent's answer. - reads stdin.")
def dream(dry_run: bool, request: bool, result: BinaryIO | None) -> None:
    """Learn beliefs from the turns that have not been read yet.

    It uses the chat model that you chose, or else built-in rules. The daemon also does this by
    itself. Every turn stays searchable, whether or not anything is learnt from it.
    """
    yield_to_hooks()
    memory = open_memory()
    if request:
        asked = memory.dream_request()
        emit(asked, [asked.system, "", asked.prompt] if asked else [], empty=_NOTHING_NEW)
        return
    if result:
        done = memory.hand_in(read_text(result), dry_run=dry_run)
    else:
        done = memory.dream(dry_run=dry_run)
    emit(done, _dream_lines(done, dry_run))
    for cause in done.parked:
        note(f"Some turns will be tried again in the next dream: {cause}")
    if done.stopped:
        note(f"{'Error' if done.failed else 'Stopped'}: {done.stopped}")
    if done.failed:
        raise click.exceptions.Exit(1)


def _dream_lines(done: "Dream", dry_run: bool) -> Iterator[str]:
    yield from done.reasoning
    yield from (f"  {brief(change)}" for change in done.changes)
    spent = f" Spent {count(done.tokens, 'token')} on {done.model}." if done.tokens else ""
    useful = f"{done.episodes - done.noise:,}" if done.episodes > done.noise else "none"
    read = f"Read {count(done.episodes, 'turn')}, and learnt from {useful}.{spent}"
    if not (done.episodes or done.changes):
        yield f"No turn was read.{spent}" if done.stopped or done.parked else _NOTHING_NEW
    elif dry_run:
        yield f"Dry run: {read} Nothing was changed."
    elif done.changes:
        yield f"{read} `munshi undo {done.id[:8]}` reverses this dream."
    else:
        yield f"{read} No belief changed."
