"""Codex: its hooks, its settings and its transcripts."""

from collections.abc import Sequence

from munshi import Agent, Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_codex.agent import Codex

    return [Codex()]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_codex.transcripts import Rollouts

    return [Rollouts()]
