"""The tools over the Model Context Protocol. Its SDK takes a second to import, so that is lazy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from munshi import Daemon, Route, hookimpl

if TYPE_CHECKING:
    import click

munshi_api = 1


@hookimpl
def munshi_commands() -> "Sequence[click.Command]":
    from munshi_mcp.command import mcp

    return [mcp]


@hookimpl
def munshi_routes() -> Sequence[Route]:
    def build(daemon: Daemon) -> Any:
        from munshi_mcp.transports import OverHttp

        return OverHttp(daemon)

    return [Route("mcp", build)]
