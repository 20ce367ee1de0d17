"""Offering tools to an agent, and running its calls."""

from collections.abc import Mapping
from typing import Any

from munshi.agents.tool import Reply, Toolset
from munshi.base.errors import MunshiError
from munshi.caller import Caller
from munshi.plugins.registry import choose
from munshi.settings import General


def named_toolset(caller: Caller, name: str = "munshi") -> Toolset:
    toolset = choose(caller.engine.plugins.toolsets, name, "set of tools")
    return Toolset(name, ()) if caller.engine.settings.get(General).disabled else toolset


def call(
    caller: Caller, tool: str, arguments: Mapping[str, Any] | str, *, toolset: str = "munshi"
) -> Reply:
    try:
        tools = {offered.name: offered for offered in named_toolset(caller, toolset).tools}
        chosen = choose(tools, tool, "tool")
        reply = chosen.run(caller.as_agent().memory(), **chosen.checked(arguments))
    except MunshiError as error:
        return Reply(f"Error: {error}\nHint: {error.hint}", failed=True)
    except Exception as error:
        caller.engine.diagnostics.report(f"the {tool} tool failed", error)
        return Reply("Error: the tool failed.\nHint: `munshi status` says why.", failed=True)
    return Reply(reply) if isinstance(reply, str) else reply
