"""`munshi tool`."""

import click

from munshi import Console


@click.command()
@click.argument("name", required=False)
@click.argument("arguments", default="{}")
@click.option("--tools", "toolset", default="munshi", metavar="SET", help="Which set it is in.")
@click.pass_obj
def tool(console: Console, name: str | None, arguments: str, toolset: str) -> None:
    """Call one of the memory's tools, as an agent would.

    ARGUMENTS is a JSON object, or - for standard input. With no NAME, the tools are listed.
    """
    memory = console.memory("agent", server=True)
    if name is None:
        tools = memory.toolset(toolset).tools
        console.emit(
            [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools],
            (f"{tool.name}({', '.join(tool.arguments)})  {tool.description}" for tool in tools),
        )
        return
    given = console.read() if arguments == "-" else arguments
    reply = memory.call(name, given, toolset=toolset)
    result = {"text": reply.text, "waiting": reply.waiting, "failed": reply.failed}
    console.emit(result, [reply.text])
    raise click.exceptions.Exit(int(reply.failed))
