"""`munshi monitor`."""

import hashlib
import secrets
import time
from pathlib import Path

import click

from munshi import Console, InputError, StoreError
from munshi_monitor import ROUTE

_START_SECONDS = 15
_UNUSED_SECONDS = 3600


@click.command()
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.pass_obj
def monitor(console: Console, no_open: bool) -> None:
    """Open a live page of the memory in your browser."""
    import webbrowser

    memory = console.memory()
    if memory.standing != "user":
        raise InputError("the monitor is not for agents.", hint="Use a terminal of your own.")
    url = f"{_daemon_url(console)}/{ROUTE}/#ticket={_issue_ticket(memory.home)}"
    console.emit({"url": url}, [url])
    if no_open or not webbrowser.open(url):
        console.note("Open that address in a browser. It works once, within five minutes.")


def _daemon_url(console: Console) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while not (url := console.daemon().get("url")):
        if time.monotonic() > deadline:
            raise StoreError(
                "the daemon is not serving HTTP.",
                hint="Run `munshi config set http.enabled true`, then `munshi daemon stop`.",
            )
        time.sleep(0.1)
    return str(url)


def _issue_ticket(home: Path) -> str:
    """Create a ticket, which the daemon trades once for a pass to this route (docs/http.md)."""
    folder, ticket = home / "tickets", secrets.token_urlsafe(24)
    folder.mkdir(mode=0o700, exist_ok=True)
    for unused in folder.iterdir():
        if time.time() - unused.stat().st_mtime > _UNUSED_SECONDS:
            unused.unlink(missing_ok=True)
    file = folder / hashlib.sha256(ticket.encode()).hexdigest()
    file.touch(0o600)
    file.write_text(ROUTE, "utf-8")
    return ticket
