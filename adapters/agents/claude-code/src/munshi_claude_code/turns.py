"""Prompts and tool calls as turns. Hooks and transcripts share this, so that the two match."""

import re
from typing import Any

from munshi import Toolbox, Turn

NAME = "claude-code"

_MACHINE_WRITTEN = re.compile(
    r"\s*(?:<(?:task-notification|local-command-|command-(?:name|message)|bash-(?:input|std)"
    r"|teammate-message|channel )|\[Request interrupted)"
)
# How the host frames another agent's message, an outside event, or a schedule's own instructions.
_RELAYED = re.compile(
    r"(?:\[[^\]\n]{1,80}\][ \t]*|[^\n]{0,40} session sent a message[^\n]{0,40}:\s*)?"
    r"<(?:(?:agent|cross-session|teammate|non-user)-message|(?:scheduled|coordinator)-task"
    r"|mcp-\w+-update|artifact-room-event|webhook-payload|wake|relay|tick)[\s>]"
    r'|<[\w-]+ (?:from|nonce)="'
    r"|<<[\w.-]+>>|# (?:Autonomous loop|/loop) (?:check|tick)"
)
_SCRIPTED_ENTRYPOINT = re.compile(r"sdk.*|mcp|.*github-action|.*_trigger")
_ADDED_BY_HOST = re.compile(r"<(system-reminder|ide_\w+)>(?:(?!<\1>).){0,50000}?</\1>", re.DOTALL)
TOOLS = Toolbox(
    shells=("Bash", "PowerShell"), writers=("Edit", "MultiEdit", "Write", "NotebookEdit")
)


def prompt_turn(text: str, entrypoint: str | None) -> Turn | None:
    """Make a turn of a prompt, or return None for one of the host's own notices."""
    own = _ADDED_BY_HOST.sub("", text).strip()
    if not own or _MACHINE_WRITTEN.match(own):
        return None
    return Turn(
        text=own,
        role="user",
        standing="agent" if _RELAYED.match(own) else None,
        headless=bool(_SCRIPTED_ENTRYPOINT.fullmatch(entrypoint or "")),
    )


def tool_turn(call: str | None, tool: str, arguments: Any, error: str | None) -> Turn | None:
    cause = error and re.sub(r"</?tool_use_error>", "", error)
    return TOOLS.turn(tool, arguments, call=call, error=cause)
