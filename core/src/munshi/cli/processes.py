"""The commands that agents and Munshi itself run."""

import os
import sys
import threading
import time

import click

from munshi.cli.options import Group, command, home
from munshi.cli.output import emit

_start_lock = click.option(
    "--start-lock", type=int, hidden=True, help="An inherited descriptor that holds start.lock."
)


@command()
@click.argument("agent")
@click.option("--relayed", is_flag=True, hidden=True, help="The input is a hook client's message.")
@_start_lock
def hook(agent: str, relayed: bool, start_lock: int | None) -> None:
    """Answer a hook call from AGENT. It reads standard input, and always exits 0."""
    from munshi.hook import client, relay

    started = time.time()
    if relayed:  # The client has bounded it, and stays until it has sent all.
        received = sys.stdin.buffer.read()
    else:
        # Only waiting for input is cut short. Once there is something to record, it is recorded.
        timer = threading.Timer(client.DEADLINE - 0.3, os._exit, [0])
        timer.start()
        received = client.read_input()
        timer.cancel()
    if client.disabled():
        try:
            relay.mark_declined(str(home().path), relay.sessions_in(received), started)
        except OSError as error:
            click.echo(f"This session was not marked as kept out: {error}", err=True)
        return
    if relayed:
        from munshi.daemon import control

        control.summon_for_hook(home(), start_lock)  # Before the imports, as others wait for it.

    from munshi.daemon.standalone import answer

    answer(home(), agent, received, started, relayed=relayed)


@click.group(cls=Group)
def daemon() -> None:
    """Control the background process. It normally starts and stops by itself."""


@daemon.command()
def start() -> None:
    """Start the daemon, and wait until it is ready."""
    from munshi.daemon import control

    state = control.start(home())
    emit({"running": True, **state}, [f"The daemon is running (pid {state['pid']})."])


@daemon.command()
def stop() -> None:
    """Stop the daemon. It starts again when an agent needs it."""
    from munshi.daemon import control

    stopped = control.stop(home())
    emit({"running": False}, ["Stopped the daemon." if stopped else "No daemon was running."])


@daemon.command()
def status() -> None:
    """Show whether the daemon is running."""
    from munshi.daemon import control

    running = control.running(home())
    state = control.order(home(), "status") or {} if running else {}
    detail = f"pid {state['pid']}" if state else "not answering"
    line = f"The daemon is running ({detail})." if running else "The daemon is stopped."
    emit({"running": running, **state}, [line])


@daemon.command(hidden=True)
@click.option("--cold", is_flag=True, help="Load no model until a hook wants one.")
@click.option("--stay", is_flag=True, help="Never leave for being idle.")
@_start_lock
def run(cold: bool, stay: bool, start_lock: int | None) -> None:
    from munshi.daemon.server import serve
    from munshi.diagnostics import Diagnostics

    with Diagnostics(home().diagnostics, echo=True).guard("the daemon failed"):
        serve(home(), embedding=not cold, staying=stay, start_lock=start_lock)


@daemon.command(hidden=True)
@click.argument("jobs", nargs=-1)
def work(jobs: tuple[str, ...]) -> None:
    if sys.platform != "win32":  # There it is started at a low priority.
        os.nice(19)  # Before the imports, which are most of a small job.
    from munshi.daemon.worker import work

    raise click.exceptions.Exit(0 if work(home(), jobs) else 1)
