"""Gemini CLI: its hooks, its settings and its transcripts."""

from collections.abc import Sequence

from munshi import Agent, Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_gemini_cli.agent import GeminiCli

    return [GeminiCli()]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_gemini_cli.transcripts import Chats

    return [Chats()]
