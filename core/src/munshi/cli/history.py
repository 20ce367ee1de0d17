"""Commands for the log and its projections."""

import time
from typing import TYPE_CHECKING, Any

import click

from munshi.cli import completion, when
from munshi.cli.options import command, given, open_memory, yield_to_hooks
from munshi.cli.output import brief, count, emit, ensure_model, minute, note, progress, show

if TYPE_CHECKING:
    from munshi.backup.replay import ReplayedEvent


@command()
@click.option(
    "--from", "first", type=click.IntRange(0), default=1, metavar="POSITION", help="Start here."
)
@click.option("--to", "last", type=click.IntRange(0), metavar="POSITION", help="End here.")
@when.since
@when.until
@click.option("--type", "types", multiple=True, help="Only types that start so, such as belief.")
@click.option("--session", help="Only this session, by its id or the start of it.")
@click.option("--follow", is_flag=True, help="Keep printing events as they arrive.")
@click.option("--into", metavar="DIR", help="Copy the store there, as it was at --to.")
def replay(first: int, last: int | None, follow: bool, into: str | None, **filters: Any) -> None:
    """Print the log, which has every event that Munshi has stored.

    With --project, it prints only that project's events.
    """
    import msgspec

    memory, after = open_memory(), max(0, first - 1)
    if into:
        if after or follow or any(filters.values()):
            raise click.UsageError("--into takes every event up to --to, and no other filter.")
        events = memory.replay_into(into, until=last)
        emit(
            {"home": into, "events": events},
            [f"Made a store of {count(events, 'event')} in {into}"],
        )
        return
    shown = False
    while True:
        head = memory.head()
        for event in memory.replay(after=after, only_project=bool(given("project")), **filters):
            if last is not None and event.position > last:
                return
            show(msgspec.json.encode(event).decode() if given("json") else _event_line(event))
            after, shown = event.position, True
        after = max(after, head)
        if not follow or (last is not None and after >= last):
            if not (shown or given("json")):
                note("No event matches." if head else "The log is empty.")
            return
        time.sleep(0.2)


def _event_line(event: "ReplayedEvent") -> str:
    body = event.body or {}
    if text := body.get("claim", body).get("text"):
        gist = f"{body.get('role') or body.get('author') or 'now'}: {text}"
    else:
        fields = (f"{k}={len(v) if isinstance(v, list) else v}" for k, v in body.items())
        gist = "(erased)" if event.body is None else " ".join(fields)
    about = f"{event.type:<22} {(event.subject or '')[:8]:<8}"
    return (
        f"{event.position:>6}  {minute(event.at)}  {event.scope[:6]}  {about}  {brief(gist, 120)}"
    )


@command()
@click.argument(
    "projection", metavar="[INDEX]", required=False, shell_complete=completion.projections
)
def rebuild(projection: str | None) -> None:
    """Rebuild the indexes from the log, or only the one that you name.

    Nothing is lost, because each index is worked out from the log. The index named vectors is for
    search by meaning.
    """
    from munshi.plugins.registry import choose

    yield_to_hooks()
    memory = open_memory()
    names = memory.projections()
    if projection:
        names = [choose({name: name for name in names}, projection, "index")]
    for name in names:
        if name == "vectors":
            ensure_model(memory)
        total = memory.passages()[0] if name == "vectors" else memory.head()
        with progress(f"Rebuilding {name:<9}", total) as advance:
            memory.rebuild(name, progress=advance)
    if "vectors" in names and memory.status().recall == "lexical":
        names.remove("vectors")
        if not names:
            raise click.ClickException(
                "there is no embedding model.\nHint: `munshi status` says why."
            )
    events = memory.head()
    emit(
        {"rebuilt": names, "events": events},
        [f"Rebuilt {', '.join(names)} from {count(events, 'event')}."],
    )
