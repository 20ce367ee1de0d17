"""`munshi http`."""

import time

import click

from munshi import Console, InputError, StoreError
from munshi_http import HttpSettings
from munshi_http.token import tokens

_TIMEOUT = 15


@click.command()
@click.pass_obj
def http(console: Console) -> None:
    """Show the address and the tokens of the local HTTP API.

    It starts the daemon, which serves the API, if that is not running.
    """
    memory = console.memory()
    if memory.standing != "user":
        raise InputError("the token is not for agents.", hint="Run this in your own terminal.")
    if not memory.settings(HttpSettings).enabled:
        raise InputError("HTTP is switched off.", hint="Run `munshi config set http.enabled true`.")
    deadline = time.monotonic() + _TIMEOUT
    while not (url := console.daemon().get("url")):
        if time.monotonic() > deadline:
            raise StoreError(
                "the daemon is not serving HTTP.",
                hint="See `munshi status`. After a change of settings, run `munshi daemon stop`.",
            )
        time.sleep(0.1)
    user_token, mcp_token = tokens(memory.home)
    lines = [url, f"Authorization: Bearer {user_token}"]
    lines += ["That token acts as you. Give an agent this address and token instead:"]
    lines += [f"{url}/mcp", f"Authorization: Bearer {mcp_token}"]
    console.emit({"url": url, "token": user_token, "mcp_token": mcp_token}, lines)
