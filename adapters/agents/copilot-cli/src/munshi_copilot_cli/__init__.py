"""GitHub Copilot CLI: its hooks, and its past sessions."""

from collections.abc import Sequence

from munshi import Agent, Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_copilot_cli.agent import CopilotCli

    return [CopilotCli()]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_copilot_cli.transcripts import CopilotSessions

    return [CopilotSessions()]
