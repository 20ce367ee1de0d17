"""`munshi mcp`."""

import click

from munshi import Console


@click.command()
@click.option(
    "--tools", default="munshi", metavar="SET", help="The tools to serve: munshi, peon or remagent."
)
@click.pass_obj
def mcp(console: Console, tools: str) -> None:
    """Serve the memory's tools over MCP, on standard input and output."""
    from munshi_mcp.transports import over_stdio

    memory = console.memory(server=True)
    over_stdio(memory, memory.toolset(tools), console.note, settled=console.names_project())
