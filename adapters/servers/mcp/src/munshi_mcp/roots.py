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

from munshi import InputError, Memory, Toolset
from munshi_mcp.consent import ASKS_BY_ANSWERING

_ANSWER_SECONDS = 5
_DOT = (".", "./")
_ON_KNOWN_BELIEFS = ("revise", "forget", "review")


@dataclass(frozen=True)
class Place:
    """The memory that a call goes to."""

    memory: Memory
    doubt: str = ""
    """Why no project is known, if none is. `memory` is then that of the server's own folder."""
    root: str | None = None
    """The project's folder, if the client's roots chose it."""

    def anchored(self, toolset: Toolset, arguments: dict[str, Any]) -> dict[str, Any]:
        """Take "." for the folder that the client has open, which is not the server's own."""
        name = toolset.project_argument
        is_dot = self.root and arguments.get(name) in _DOT
        return arguments | {name: self.root} if is_dot else arguments

    def notice(self, toolset: Toolset, name: str, arguments: dict[str, Any]) -> str:
        """Return the line that tells a model that no project is known, or refuse its write."""
        tool = next((tool for tool in toolset.tools if tool.name == name), None)
        argument = toolset.project_argument
        if not (self.doubt and tool and argument in tool.arguments):
            return ""
        if (arguments.get(argument) or "") not in ("", "/", *_DOT, *toolset.here):
            return ""
        known = [project for project in self.memory.projects() if project.name][:20]
        only_reads = tool.read_only or name in _ON_KNOWN_BELIEFS or arguments.get("everywhere")
        if argument != "project":  # Another program's tools, whose answers must keep their shape.
            if only_reads:
                return ""
            listed = ", ".join(f"{each.name} ({each.root or 'no folder'})" for each in known)
            raise self._refusal(f"Give the project in `{argument}`. Known: {listed or 'none'}.")
        hint = "Call again with `project`: the absolute path of the project's folder"
        hint += f", or one of these names: {', '.join(p.name for p in known)}." if known else "."
        if only_reads:
            return f"No project is open, since {self.doubt}. {hint}\n"
        raise self._refusal(
            f"{hint} For what holds in every project, call remember with `everywhere`."
        )

    def _refusal(self, hint: str) -> InputError:
        return InputError(f"nothing was saved. No project is open, since {self.doubt}.", hint=hint)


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
            view = found.popitem()[1]
            return Place(view, root=view.project.root)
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
