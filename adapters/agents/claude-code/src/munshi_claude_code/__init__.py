"""Claude Code: its hooks, its settings and its transcripts."""

from collections.abc import Sequence

from munshi import Agent, Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_claude_code.agent import ClaudeCode

    return [ClaudeCode()]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_claude_code.transcripts import ClaudeTranscripts

    return [ClaudeTranscripts()]
