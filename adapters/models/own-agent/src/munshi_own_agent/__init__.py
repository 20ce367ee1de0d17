"""Dreams through the coding agent that the user is already logged in to."""

from collections.abc import Sequence

from munshi import Provider, hookimpl

munshi_api = 1


@hookimpl
def munshi_providers() -> Sequence[Provider]:
    from munshi_own_agent.claude import ClaudeCode
    from munshi_own_agent.codex import Codex
    from munshi_own_agent.gemini import GeminiCli

    return [ClaudeCode(), Codex(), GeminiCli()]
