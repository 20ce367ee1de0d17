"""Finding the project of a server that its host did not start in one."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from munshi import InputError, Memory, Tool
from munshi_mcp.consent import ASKS_BY_ANSWERING

_ANSWER_SECONDS = 5
_ON_KNOWN_BELIEFS = ("revise", "forget", "review")


@dataclass(frozen=True)
class Place:
    """The memory that a call goes to."""

    memory: Memory
    doubt: str = ""
    """Why no project is known, if none is. `memory` is then that of the server's own folder."""

    def notice(self, tool: Tool | None, arguments: dict[str, Any]) -> str:
        """Return the line that tells a model that no project is known, or refuse its write."""
        if not (self.doubt and tool and "project" in tool.arguments) or arguments.get("project"):
            return ""
        names = [project.name for project in self.memory.projects() if project.name][:20]
        hint = "Call again with `project`: the absolute path of the project's folder"
        hint += f", or one of these names: {', '.join(names)}." if names else "."
        if tool.read_only or tool.name in _ON_KNOWN_BELIEFS or arguments.get("everywhere"):
            return f"No project is open, since {self.doubt}. {hint}\n"
        raise InputError(
            f"nothing was saved. No project is open, since {self.doubt}.",
            hint=f"{hint} For what holds in every project, call remember with `everywhere`.",
        )


class Roots:
    """Asks the client which folders are open. It asks at each call, since they can change."""

    def __init__(self, report: Callable[[str, BaseException], None]) -> None:
        self._report = report

    async def place(
        self,
        memory: Memory,
        context: ServerRequestContext[Any],
        params: types.CallToolRequestParams,
    ) -> Place | types.InputRequiredResult:
        """Return where a call goes, or the question where the client answers by repeating it."""
        started = Path.cwd().resolve()
        nowhere = started in (Path(started.anchor), Path.home().resolve())
        is_plain = all(mark.startswith("path:") for mark in memory.project.fingerprints)
        able = context.session.client_capabilities
        answer = (params.input_responses or {}).get("roots")
        if (nowhere or is_plain) and able and able.roots is not None and answer is None:
            if context.protocol_version >= ASKS_BY_ANSWERING:
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            answer = await self._ask(context)
        folders = list(_folders(answer.roots)) if isinstance(answer, types.ListRootsResult) else []
        if started in folders and not (nowhere and len(folders) > 1):
            return Place(memory)
        found = {view.project.id: view for view in map(memory.at, folders)}
        if len(found) == 1:
            return Place(found.popitem()[1])
        if found:
            return Place(memory, f"the host has several open: {', '.join(map(str, folders))}")
        return Place(memory, f"the host started Munshi in {started}" if nowhere else "")

    async def _ask(self, context: ServerRequestContext[Any]) -> types.ListRootsResult | None:
        asking = context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        try:
            return await asyncio.wait_for(asking, _ANSWER_SECONDS)
        except (MCPError, TimeoutError, ValueError) as error:
            self._report("the host did not list its folders", error)
            return None


def _folders(roots: Sequence[types.Root]) -> Iterator[Path]:
    """Yield the roots that are folders on this machine, except the top of the file system."""
    for root in roots:
        address = urlsplit(str(root.uri))
        folder = Path(url2pathname(address.path))
        if address.netloc in ("", "localhost") and folder.is_dir() and folder != folder.parent:
            yield folder.resolve()
