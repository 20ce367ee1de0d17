"""Commands for the store as a whole."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from munshi.base.errors import DamagedError, InputError
from munshi.cli.options import (
    agent_name,
    command,
    confirm,
    given,
    home,
    open_memory,
    text_argument,
    yield_to_hooks,
)
from munshi.cli.output import count, emit, note, progress, show

if TYPE_CHECKING:
    from munshi.memory import Memory
    from munshi.purge.preview import Purge, PurgedItem

_MANY = ("episode", "recall")
_EPISODES_SHOWN = 20


@command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--text", help="Erase all that contains this, ignoring case. - reads stdin.")
@click.option("--session", help="Erase a whole session.")
@click.option("--agent", callback=agent_name, help="Erase all that was said in one agent.")
@click.option("--all", "whole_project", is_flag=True, help="Erase this whole project.")
@click.option("--dry-run", is_flag=True, help="Show what would be erased, and stop.")
def purge(ids: tuple[str, ...], text: str | None, dry_run: bool, **more: Any) -> None:
    """Erase text for good, with everything that was made from it.

    It shows what it will erase, and asks first. An ID names a belief, turn, proposal or task.
    """
    if not (ids or text is not None or any(more.values())):
        raise click.UsageError("give ids, --text, --session, --agent, or --all for this project.")
    yield_to_hooks()
    memory, more["text"] = open_memory(), text and text_argument([text])
    if dry_run or not given("yes"):
        preview = memory.purge(*ids, **more)
        if dry_run:
            emit(preview, _purge_lines(preview))
            return
        for line in _purge_lines(preview):
            (note if given("json") else show)(line)
        confirm("Erase this for good?")
    with progress("Purging", _progress_total(memory)) as advance:
        done = memory.purge(*ids, **more, apply=True, progress=advance)
    emit(done, _purge_lines(done) if given("yes") else _totals(done))
    memory.index()


def _purge_lines(purge: "Purge") -> Iterator[str]:
    yield from _item_lines(purge.taken)
    if purge.scrubbed:
        yield "These stay, and lose only a label:"
        yield from _item_lines(purge.scrubbed)
    yield from _totals(purge)
    if purge.left:
        yield "These name no session or agent, so they stay. Give their ids to purge them too:"
        yield from _item_lines(purge.left)
    if purge.backups:
        yield "Backups:"
    for backup in purge.backups:
        verb = backup.action if purge.applied else f"would be {backup.action}"
        yield f"  {Path(backup.path).name} {verb}: {backup.why}"
    yield "Out of Munshi's reach, copies may remain in:"
    for place in [*purge.out_of_reach, "your shell's history, and any backup of this disk"]:
        yield f"  {place}"


def _item_lines(items: "list[PurgedItem]") -> Iterator[str]:
    many = [item for item in items if item.kind in _MANY]
    for item in [*many[:_EPISODES_SHOWN], *(item for item in items if item.kind not in _MANY)]:
        yield f"{item.id[:8]}  {_noun(item):<8}  {item.text}  ({item.why})"
    if len(many) > _EPISODES_SHOWN:
        yield f"and {len(many) - _EPISODES_SHOWN:,} more, which --json lists."


def _noun(item: "PurgedItem") -> str:
    return "turn" if item.kind == "episode" else item.kind


def _totals(purge: "Purge") -> Iterator[str]:
    def kinds(items: "list[PurgedItem]") -> str:
        return ", ".join(count(n, kind) for kind, n in Counter(map(_noun, items)).items())

    changed = sum(backup.action != "kept" for backup in purge.backups)
    if purge.events:
        parts = [kinds(purge.taken), purge.scrubbed and f"labels of {kinds(purge.scrubbed)}"]
        detail = "; ".join(part for part in parts if isinstance(part, str) and part)
        verb = "Erased" if purge.applied else "It would erase"
        yield f"{verb} words from {count(purge.events, 'event')}{detail and f' ({detail})'}."
    else:
        where, verb = " in the log" if changed else "", "will" if purge.applied else "would"
        yield f"Nothing{where} matches. Later imports {verb} leave it out."
    if changed:
        yield f"{'Cleaned' if purge.applied else 'It would clean'} {count(changed, 'backup')}."


def _progress_total(memory: "Memory") -> int:
    try:
        return memory.head() * (len(memory.projections()) - 1)
    except DamagedError:
        return 0  # The command itself deals with that.


@command()
def verify() -> None:
    """Check the stored data for damage, and repair the indexes."""
    yield_to_hooks()
    memory = open_memory()
    with progress("Verifying", _progress_total(memory)) as advance:
        verdict = memory.verify(progress=advance)
    lines = [f"Repaired: {repair}" for repair in verdict.mended]
    lines += [f"Problem: {fault.what}\nHint: {fault.remedy}" for fault in verdict.faults]
    if verdict.ok:
        lost = f", of which a salvage found {verdict.lost:,} unreadable" if verdict.lost else ""
        lines.append(f"The store is sound: {count(verdict.events, 'event')}{lost}.")
    emit(verdict, lines)
    if verdict.ok and verdict.mended:
        memory.index()
    raise click.exceptions.Exit(0 if verdict.ok else 1)


@command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--list", "listing", is_flag=True, help="List the backups in the store's folder.")
def backup(path: Path | None, listing: bool) -> None:
    """Back up the memory to PATH, or else into the store's folder."""
    memory = open_memory()
    if listing:
        kept = list(map(str, memory.backups()))
        emit(kept, kept, empty="There is no backup yet.")
        return
    made = memory.backup(path)
    emit(made, [f"Wrote {count(made.events, 'event')} to {made.path}"])


@command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--salvage", is_flag=True, help="Rescue what is readable in PATH, or in the log.")
def restore(path: Path | None, salvage: bool) -> None:
    """Restore the backup at PATH, or else the latest. What was purged stays purged."""
    yield_to_hooks()
    memory = open_memory()
    if path and not path.expanduser().exists():
        raise InputError(f"{path} does not exist.", hint="See `munshi backup --list`.")
    if home().generations.exists() and (path or salvage or memory.backups()):
        source = path or ("what can be read of it" if salvage else "its latest backup")
        confirm(f"Replace the log in {memory.home} with {source}? The current log is kept too.")
    done = memory.restore(path, salvage=salvage)
    lines = [f"Restored {count(done.events - len(done.lost), 'event')}."]
    if done.lost:
        lines.append(
            f"{count(len(done.lost), 'event')} could not be read, starting at {done.lost[0]}."
        )
    if done.purged:
        lines.append(f"The words of {count(done.purged, 'event')} were purged, and stay erased.")
    emit(
        done, lines + ([f"The log that it replaces is in {done.replaced}"] if done.replaced else [])
    )
    memory.index()
