"""Standard input and output, and streamable HTTP."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from typing import Any, cast

from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from munshi import Daemon, InputError, Memory, Toolset
from munshi_mcp.server import server_for

_MAX_BYTES = 10_000_000


def over_stdio(
    memory: Memory, toolset: Toolset, log: Callable[[str], None], *, settled: bool
) -> None:
    """Serve MCP until standard input ends. Raise `InputError` at a message that is too large.

    Unless the project is `settled`, the client's roots may choose it.
    """
    server = server_for(
        toolset, lambda _: memory, lambda event, error: log(f"{event}: {error}"), roots=not settled
    )

    too_large = False

    async def messages() -> AsyncIterator[str]:
        """Stand in for the SDK's reader, which takes a line of any length."""
        nonlocal too_large
        while line := await asyncio.to_thread(sys.stdin.buffer.readline, _MAX_BYTES + 1):
            if too_large := len(line) > _MAX_BYTES:
                return
            yield line.decode(errors="replace")

    async def serve() -> None:
        async with stdio_server(cast(Any, messages())) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(serve())
    if too_large:
        raise InputError(
            f"a message is larger than the limit of {_MAX_BYTES // 10**6} MB.",
            hint="Split it into several calls, or use `munshi import`.",
        )


class OverHttp:
    """The ASGI app that serves MCP over HTTP.

    The address may name a toolset and a default project: `/mcp?tools=peon&projectPath=`.
    """

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._managers: dict[str, asyncio.Future[StreamableHTTPSessionManager]] = {}
        self._tasks: list[asyncio.Task[None]] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = Request(scope).query_params.get("tools", "munshi")
        if name not in self._managers:
            toolset = self._daemon.memory().toolset(name)
            server = server_for(toolset, self._memory, self._daemon.report)
            self._managers[name] = asyncio.Future()
            self._tasks.append(asyncio.create_task(self._run_manager(name, server)))
        await (await self._managers[name]).handle_request(scope, receive, send)

    async def _run_manager(self, name: str, server: Any) -> None:
        """Run a toolset's session manager, which needs a task that outlives the requests."""
        # The daemon caps the body of every route, and the SDK's own cap is lower.
        manager = StreamableHTTPSessionManager(server, max_request_body_size=sys.maxsize)
        async with manager.run():
            self._managers[name].set_result(manager)
            await asyncio.Future()

    def _memory(self, request: Request) -> Memory:
        memory, folder = self._daemon.memory(), request.query_params.get("projectPath")
        if not request.scope.get("munshi.user"):
            memory = memory.as_agent()
        return memory.at(folder) if folder else memory
