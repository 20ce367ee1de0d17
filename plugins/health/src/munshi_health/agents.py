"""Checks of each connected agent: its hooks are installed, may run, answer, and get called."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from munshi import Connection, Memory, Sign

_GRACE = timedelta(days=1)  # An agent can work for hours on one prompt.


def agents(memory: Memory) -> Iterator[Sign]:
    """Check each connected agent, and report only its first problem."""
    connections = list(Connection.all(memory))
    for connection in connections:
        repository = connection.setup.repository
        part = connection.agent.name + (f" in {repository}" if repository else "")
        yield replace(next(_signs(connection)), part=part)
    if not connections:
        yield Sign("none is connected yet. Run `munshi install` to connect yours")


def _signs(connection: Connection) -> Iterator[Sign]:
    """Yield a connection's problems in the order in which they must be mended, then its status."""
    agent, repository = connection.agent, connection.setup.repository
    place = f" --repo --project {shlex.quote(str(repository))}" if repository else ""
    install = f"`munshi install {agent.name}{place}`"
    if connection.moved:
        yield Sign("it was connected with other environment variables, so it was not checked")
    if missing := connection.missing():
        yield Sign(
            f"its hooks are missing or changed: {', '.join(missing)}",
            f"Run {install}.",
            connection.repair,
        )
    yield from agent.obstacles(connection.setup)
    if problem := connection.probe():
        remedy = f"Mend what it names or, if that is the command itself, run {install}."
        yield Sign(f"its hook fails: {problem}", remedy, connection.repair)
    last_hook, used = connection.heard(), None if repository else _last_used(connection)
    when = "not yet heard from"
    if last_hook:
        when = f"last heard from at {last_hook.astimezone():%Y-%m-%d %H:%M}"
    if used and used > max(last_hook or connection.since, connection.since) + _GRACE:
        remedy = (
            "Check that it trusts the folder, and runs with hooks on and without MUNSHI_DISABLED. "
            f"`munshi import {shlex.quote(str(agent.transcripts()))} --apply` adds what was missed."
        )
        yield Sign(f"it was used on {used.astimezone():%Y-%m-%d}, but {when}", remedy)
    if connection.lacks_command():
        lacking = f"its {agent.command} command is missing or changed"
        yield Sign(lacking, f"Run {install}.", connection.repair)
    yield Sign(f"its hook answers; {when}")


def _last_used(connection: Connection) -> datetime | None:
    """Return when the agent last wrote a transcript, if it ever did."""
    folder = connection.agent.transcripts()
    times = [file.stat().st_mtime for file in folder.rglob("*.jsonl")] if folder else []
    return datetime.fromtimestamp(max(times), UTC) if times else None
