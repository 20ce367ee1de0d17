"""Prompts and tool calls as turns. Hooks and transcripts share this, so that the two match."""

import json
import re
from typing import Any

from munshi import Toolbox, Turn

NAME = "gemini-cli"
SHELL = "run_shell_command"

TOOLS = Toolbox(shells=(SHELL,), writers=("replace", "write_file"))
_HOOK_CONTEXT = r"(?s)<hook_context>(?:(?!<hook_context>).)*?</hook_context>"
# The host puts the content of each @file into the prompt itself.
_REFERENCED = "\n--- Content from referenced files ---"
_BY_HOST = (
    r"<session_context>|<state_snapshot>|System: Potential loop|\[System: You |Please continue\.\Z"
    r"|Here is (?:a summary of changes in )?the user's editor context"
    r"|Background execution update:|I ran the following shell command:"
    r"|You are an AI agent that brings the power of Gemini"
)
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>"


def prompt_turn(text: str) -> Turn | None:
    """Make a turn of a prompt, or return None for one of the host's own notices."""
    own = re.sub(_HOOK_CONTEXT, "", text).partition(_REFERENCED)[0].strip()
    if steering := re.match(_STEERING, own):
        own = steering[1]
    return Turn(text=own, role="user") if own and not re.match(_BY_HOST, own) else None


def is_steering(text: str) -> bool:
    """Say whether a prompt is what the user typed while the agent worked."""
    return bool(re.match(_STEERING, text))


def tool_turn(tool: str, arguments: Any, output: Any, error: str | None) -> Turn | None:
    """Make a turn of a tool call. A failed command shows only as an exit code in its output."""
    if tool == "ask_user" and not error:
        return TOOLS.answers(_answered(arguments, str(output)))
    if tool == SHELL and isinstance(output, str):
        endings = list(re.finditer(r"(?m)^Exit Code: (-?\d+)$", output))
        if endings and int(endings[-1][1]):
            printed = output[: endings[-1].start()].removeprefix("<untrusted_context>\n")
            error = f"Exit code {endings[-1][1]}\n{printed.removeprefix('Output: ')}"
    return TOOLS.turn(tool, arguments, error=error and re.sub(_HOOK_CONTEXT, "", error))


def _answered(arguments: Any, output: str) -> list[tuple[str, str]]:
    """Pair questions with their answers, which the output gives by each question's number."""
    try:
        answers = json.JSONDecoder().raw_decode(output, output.index("{"))[0]["answers"]
        questions = arguments["questions"]
        return [(str(questions[int(n)]["question"]), str(said)) for n, said in answers.items()]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []  # The user dismissed them, which the output says in prose.
