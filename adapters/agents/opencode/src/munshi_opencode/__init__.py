"""OpenCode: a plugin that calls the hook client, and its past sessions."""

from collections.abc import Sequence

from munshi import Agent, Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_opencode.agent import OpenCode

    return [OpenCode()]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_opencode.transcripts import OpenCodeSessions

    return [OpenCodeSessions()]
