"""A set of tools as an MCP server. The tools get an agent's standing; only a form gets more."""

import asyncio
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from munshi import Memory, MunshiError, Reply, Tool, Toolset
from munshi_mcp.consent import Consent
from munshi_mcp.roots import Place, Roots

_RESULT = {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}


def server_for(
    toolset: Toolset,
    memory_for: Callable[[Any], Memory],
    report: Callable[[str, BaseException], None],
    *,
    roots: bool = False,
) -> Server[Any]:
    """Build an MCP server for a toolset. `memory_for` is given the HTTP request, if any.

    With `roots`, a server that was not started in a project asks its client for one.
    """
    consent, finder = Consent(report), Roots(report) if roots else None

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool, toolset) for tool in toolset.tools])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        notice = ""
        try:
            memory = memory_for(context.request)
            if (reply := await consent.resume(memory, params)) is None:
                arguments = params.arguments or {}
                place = await finder.place(memory, context, params) if finder else Place(memory)
                if isinstance(place, types.InputRequiredResult):
                    return place
                memory, notice = place.memory, place.notice(toolset, params.name, arguments)
                reply = await asyncio.to_thread(
                    memory.call,
                    params.name,
                    place.anchored(toolset, arguments),
                    toolset=toolset.name,
                )
                asked = await consent.ask(memory, reply, context)
                if isinstance(asked, types.InputRequiredResult):
                    return asked
                reply = asked
        except MunshiError as error:
            reply = Reply(f"Error: {error}\nHint: {error.hint}", failed=True)
        structured = toolset.structured and not reply.failed
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=notice + reply.text)],
            structured_content={"result": reply.text} if structured else None,
            is_error=reply.failed,
        )

    return Server(
        "munshi",
        version=version("munshi"),
        instructions=toolset.instructions or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _listed(tool: Tool, toolset: Toolset) -> types.Tool:
    # No tool erases anything: each change is an event, which `undo` reverses.
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.schema,
        output_schema=_RESULT if toolset.structured else None,
        annotations=hints,
    )
