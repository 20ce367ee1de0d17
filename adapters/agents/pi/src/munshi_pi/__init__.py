"""pi: an extension that calls the hook client, its tools, and its transcripts."""

from collections.abc import Sequence

from munshi import Agent, Format, Toolset, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_pi.agent import Pi

    return [Pi()]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_pi.transcripts import PiSessions

    return [PiSessions()]


@hookimpl
def munshi_toolsets() -> Sequence[Toolset]:
    from munshi_pi.tools import TOOLS

    return [TOOLS]
