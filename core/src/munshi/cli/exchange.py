"""Commands that bring a memory in, and take one out."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from munshi.cli import completion
from munshi.cli.options import (
    command,
    confirm,
    given,
    home,
    open_engine,
    open_memory,
    require_person,
    yield_to_hooks,
)
from munshi.cli.output import count, emit, ensure_model, note, progress

if TYPE_CHECKING:
    from munshi.memory import Memory
    from munshi.transfer.format import Format
    from munshi.transfer.importing.result import Import

_UNREAD_SHOWN = 20
_MATCHED = {
    "map": "as mapped",
    "path": "by its path",
    "worktree": "of which it was a worktree",
    "name": "by its name",
    "default": "the current project",
    "nothing": "which has no folder here yet; --map NAME=DIR gives it one",
}


def _formats(method: str) -> "dict[str, Format | None]":
    """Return the formats that can `read`, or `write`. The log's own is no plugin's, so is None."""
    from munshi.transfer.event_log import NAME
    from munshi.transfer.format import Format

    offered, refusal = open_engine(tolerant=True).plugins.formats, getattr(Format, method)
    able = {n: f for n, f in offered.items() if getattr(type(f), method) is not refusal}
    return {**able, NAME: None}


def _chosen(kind: str, method: str) -> str:
    from munshi.plugins.registry import choose

    noun = f"{'import' if method == 'read' else 'export'} format"
    return found.name if (found := choose(_formats(method), kind, noun)) else kind


@command()
@click.option(
    "--format",
    "kind",
    metavar="FORMAT",
    required=True,
    help="One of: beliefs, markdown, pi-governance or events.",
    shell_complete=completion.names(lambda: _formats("write")),
)
@click.option(
    "--output", type=click.Path(path_type=Path), help="Where to write.  [default: stdout]"
)
@click.option("--redacted", is_flag=True, help="Leave out conversations, quotes and paths.")
def export(kind: str, output: Path | None, redacted: bool) -> None:
    """Write the memory to a file or a folder.

    With --project, it writes only that project's beliefs and the global ones.
    """
    memory, kind = open_memory(), _chosen(kind, "write")
    done = memory.export(
        kind, output or sys.stdout.buffer, only_project=bool(given("project")), redacted=redacted
    )
    if output:
        wrote = f"Wrote {count(done.items, 'item')} to {output}"
        emit({"path": str(output), **done._asdict()}, [wrote])
    else:
        sys.stdout.buffer.flush()  # While a closed pipe can still end it quietly.
    for line in done.notes:
        note(line)


@command("import")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "kind",
    metavar="FORMAT",
    help="Name the format, if it is not recognised.",
    shell_complete=completion.names(lambda: _formats("read")),
)
@click.option("--map", "maps", multiple=True, metavar="NAME=DIR", help="Put project NAME in DIR.")
@click.option("--apply", is_flag=True, help="Import it. Without this, it is only previewed.")
@click.option("--trust", is_flag=True, help="Count the beliefs or chats as your own words.")
@click.option("--no-wait", is_flag=True, help="Finish indexing in the background.")
def import_(
    path: Path | None, kind: str | None, maps: tuple[str, ...], no_wait: bool, **how: Any
) -> None:
    """Import past sessions, or another tool's memory.

    With no PATH, it lists what it finds on this machine.
    """
    if not all(all(pair.partition("=")) for pair in maps):
        raise click.BadParameter("write it as NAME=DIR", param_hint="--map")
    yield_to_hooks()
    memory, kind = open_memory(), kind and _chosen(kind, "read")
    if kind == "git" and not path:
        path = Path(memory.project.root)
    if path:
        how |= {"mapping": dict(pair.partition("=")[::2] for pair in maps)}
        results = [_import(memory, path, format=kind, here=bool(given("project")), **how)]
        emit(results[0], _lines(results[0]))
    elif maps:
        raise click.UsageError("--map needs a PATH.")
    else:
        results = _import_usual(memory, kind, **how)
    for result in results:
        _warn(result)
    if any(result.id and result.added for result in results):
        note("To learn rules and decisions from them now, run `munshi dream` in each project.")
    if how["apply"] and no_wait:
        from munshi.daemon.control import summon

        summon(home())
    elif how["apply"]:
        ensure_model(memory)
        with progress("Indexing", memory.passages()[1]) as advance:
            memory.index(progress=advance)
    elif path:
        note("This was a preview. Add --apply to import.")


def _import(memory: "Memory", path: Path, **how: Any) -> "Import":
    with progress("Importing" if how["apply"] else "Reading", None) as advance:
        return memory.import_from(path, progress=advance, **how)


def _import_usual(memory: "Memory", kind: str | None, **how: Any) -> "list[Import]":
    found = [source for source in memory.sources() if kind in (None, source.format)]
    lines = [f"{source.format:<14} {shlex.quote(str(source.path))}" for source in found]
    if not (how["apply"] and found):
        listed = [{"format": source.format, "path": str(source.path)} for source in found]
        emit(listed, lines, empty="Nothing was found in the usual places. Name a file or a folder.")
        if found:
            note("`munshi import PATH` previews one, and `munshi import --apply` imports all.")
        return []
    require_person("import all that is on this machine")
    note("\n".join(lines))
    confirm("Import all of these?")
    results = [_import(memory, source.path, format=source.format, **how) for source in found]
    emit(results, (line for result in results for line in _lines(result)))
    return results


def _lines(result: "Import") -> Iterator[str]:
    noun = "event" if result.format == "events" else "turn"
    numbers = {
        noun: result.added,
        "belief": result.beliefs,
        "proposal": result.proposals,
        "task": result.tasks,
    }
    added = [count(number, what) for what, number in numbers.items() if number] or ["nothing"]
    verb = "Imported" if result.applied else "Would import"
    yield f"{verb} {', '.join(added)} (format: {result.format})."
    for match in result.matches:
        arrow = f" -> {match.project}" * (match.project != match.source)
        if arrow or match.by != "path":
            yield f"  {match.source}{arrow}, {_MATCHED[match.by]}"
    yield from (f"  {number:>7,}  {place}" for place, number in result.projects.items())
    left_out = {
        "already known": result.known,
        "empty, or not to be captured": result.skipped,
        "said while Munshi was disabled or capture was off": result.kept_out,
        "taken back by rewinding the session": result.rewound,
        "purged here": result.purged,
        "deleted in the source": result.deleted,
        "no longer holding, in a source that is not trusted (see --trust)": result.untrusted,
        "unreadable": len(result.unread),
    }
    if told := [f"{number:,} {why}" for why, number in left_out.items() if number]:
        yield f"Left out: {'; '.join(told)}."
    if kinds := [f"{kind} ({number:,})" for kind, number in result.passed_over.items()]:
        more = ["more kinds, which --json lists"] * (len(kinds) > _UNREAD_SHOWN)
        yield f"Passed over: {'; '.join([*kinds[:_UNREAD_SHOWN], *more])}."
    if result.taken_back:
        yield f"Withdrew {count(result.taken_back, 'belief')} from prompts that you rewound."
    if result.outside and result.added:
        yield (
            f"Not counted as your words: {count(result.outside, 'prompt')} in files that git "
            "tracks or that are in no checkout. If they are all yours, "
            f"{'undo this and ' * result.applied}add --trust."
        )
    if result.proposals and result.applied:
        yield "Proposals wait in each project's `munshi inbox`."
    if result.id:
        yield f"`munshi undo {result.id[:8]}` takes it all back."
    if result.backup:
        yield f"`munshi restore {shlex.quote(result.backup)}` takes it all back."


def _warn(result: "Import") -> None:
    for problem in result.unread[:_UNREAD_SHOWN]:
        note(f"Warning: {problem}")
    if len(result.unread) > _UNREAD_SHOWN:
        note(f"Warning: {len(result.unread) - _UNREAD_SHOWN:,} more, which --json lists.")
    if result.unread:
        note("Hint: The rest was read. To add these, fix them in a copy and import the copy.")
    if result.differing:
        note(
            f"Warning: {count(result.differing, 'turn')} reused an id with other text, and the "
            "first text was kept.\nHint: Give each turn of a session an id of its own."
        )
