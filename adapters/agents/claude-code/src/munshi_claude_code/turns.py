"""Prompts and tool calls as turns. Hooks and transcripts share this, so that the two match."""

import re
from typing import Any

from msgspec.structs import replace

from munshi import Toolbox, Turn

NAME = "claude-code"

_MACHINE_WRITTEN = re.compile(
    r"\s*(?:<(?:task-notification|local-command-|command-(?:name|message)|bash-(?:input|std)"
    r"|teammate-message|channel |user-prompt-submit-hook)|\[Request interrupted"
    r"|Caveat: The messages below were generated|This session is being continued from a prev)"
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
# These set up the host or manage Munshi, so their arguments say nothing of the work.
_SETTINGS = re.compile(
    r"/(?:munshi|model|effort|fast|theme|color|resume|rename|add-dir|mcp|plugins?|login|config"
    r"|permissions|export|output-style)(?::\S+)?"
)
_PLAN = "Implement the following plan:\n\n"
_AFTER_PLAN = re.compile(
    r"\n\n(?:If you need specific details from before exiting plan mode"
    r"|If this plan can be broken down into multiple independent tasks)[^\n]*"
)
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_REFUSED = re.compile(
    r"(?s)The user doesn't want to proceed with this tool use\.[^\n]* the user said:\n"
    r"(?!The user wants to clarify)(.+?)(?:\n\nNote: The user's next message.*)?"
)
_ANSWER = re.compile(
    r'(?s)"(.{1,2000}?)"="(.{0,20000}?)"(?=, "|\. |\.?\Z| user notes:| selected preview:)'
)
ASKS = "AskUserQuestion"
TOOLS = Toolbox(
    shells=("Bash", "PowerShell"), writers=("Edit", "MultiEdit", "Write", "NotebookEdit")
)


def prompt_turn(text: str, entrypoint: str | None) -> Turn | None:
    """Make a turn of a prompt, or return None for one of the host's own notices."""
    own = _as_typed(_ADDED_BY_HOST.sub("", text).strip())
    if not own or _MACHINE_WRITTEN.match(own):
        return None
    plan = _plan_in(own)
    return Turn(
        text=plan or own,
        role="user",
        standing="agent" if plan or _RELAYED.match(own) else None,
        headless=bool(_SCRIPTED_ENTRYPOINT.fullmatch(entrypoint or "")),
    )


def plan_feedback(text: str, entrypoint: str | None) -> Turn | None:
    """Make a turn of what the user typed as they approved a plan, which follows the plan."""
    said = text.partition(_PLAN_FEEDBACK)[2] if _plan_in(text.strip()) else ""
    return prompt_turn(_AFTER_PLAN.sub("", said), entrypoint)


def refusal_turn(call: str | None, error: str, entrypoint: str | None) -> Turn | None:
    """Make a turn of what the user typed as they refused a tool call or a plan."""
    said = _REFUSED.fullmatch(error)
    turn = prompt_turn(said[1], entrypoint) if said else None
    return turn and replace(turn, id=call and f"{call}:said")


def answer_turn(call: str | None, result: Any, entrypoint: str | None) -> Turn | None:
    """Make a turn of the answers to an agent's questions, from the tool's result or its text."""
    answered = _ANSWER.findall(result) if isinstance(result, str) else []
    if isinstance(result, dict) and not result.get("afkTimeoutMs"):
        notes = result.get("annotations") or {}
        for question, answer in (dict.fromkeys(notes, "") | (result.get("answers") or {})).items():
            more = notes.get(question) or {}
            chosen = ", ".join(answer) if isinstance(answer, list) else answer
            chosen = "" if more.get("unanswered") or chosen == "[No preference]" else chosen
            answered.append((question, f"{chosen}\n{more.get('notes') or ''}"))
        answered.append(("", result.get("response") or ""))
    # Its id differs from the call's, which stores may hold as a tool turn without the answers.
    turn = TOOLS.answers(answered, call and f"{call}:said")
    return turn and replace(turn, headless=bool(_SCRIPTED_ENTRYPOINT.fullmatch(entrypoint or "")))


def _as_typed(text: str) -> str:
    """Turn a transcript's record of a slash command back into what the prompt's hook was sent."""
    if not text.startswith("<command-"):
        return text
    name = re.search(r"<command-name>/?([^<]*)</command-name>", text)
    words = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return (
        f"/{name[1]} {words}" if name and words and not _SETTINGS.fullmatch(f"/{name[1]}") else ""
    )


def _plan_in(text: str) -> str:
    """Return the agent's plan, if this is the prompt that the host makes of an approved one."""
    if not (text.startswith(f"{_PLAN}#") or (text.startswith(_PLAN) and _AFTER_PLAN.search(text))):
        return ""
    return _AFTER_PLAN.sub("", text.partition(_PLAN_FEEDBACK)[0]).removeprefix(_PLAN).strip()


def tool_turn(call: str | None, tool: str, arguments: Any, error: str | None) -> Turn | None:
    cause = error and re.sub(r"</?tool_use_error>", "", error)
    return TOOLS.turn(tool, arguments, call=call, error=cause)
