"""Prompts and tool calls as turns. Hooks and transcripts share this, so that the two match."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from munshi import Action, Toolbox, Turn

NAME = "copilot-cli"
COMMAND = "/munshi"

_TOOLS = Toolbox(shells=("bash", "powershell"), writers=("create", "edit", "apply_patch"))
_MACHINE_WRITTEN = re.compile(
    r"<(?:system_notification|system_reminder|skill-context)\b"
    r"|You have not yet marked the task as complete"
)
_SKILL = re.compile(r'The user explicitly invoked the "(/[^"\n]+)" skill')
_ARGUMENTS = re.compile(r"(?s)\nARGUMENTS: (.*)\n</skill-context>")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$")
_EXIT = re.compile(r"<[^<>\n]{0,200}with exit code (-?\d+)>\s*\Z")
_ADDED_BY_HOOKS = re.compile(r'\n\nTool "[^"\n]+" succeeded\. Additional guidance from ')
_ANSWER = re.compile(r"User (?:responded|selected):(.*)", re.DOTALL)


def is_notice(prompt: str) -> bool:
    """Say whether the host wrote a prompt, as it does when a background command ends."""
    return bool(_MACHINE_WRITTEN.match(prompt.strip()))


def is_scheduled(prompt: str) -> bool:
    return prompt.startswith("[Scheduled prompt #")


def own_command(prompt: str) -> str | None:
    """Return the line that invoked Munshi's command, if the prompt is that or its expansion."""
    if (skill := _SKILL.match(prompt)) and skill[1] == COMMAND:
        words = _ARGUMENTS.search(prompt)
        return f"{COMMAND} {words[1]}" if words else COMMAND
    return prompt if prompt.split(maxsplit=1)[:1] == [COMMAND] else None


def prompt_turn(text: str, *, headless: bool = False, relayed: bool = False) -> Turn | None:
    """Make a turn of a prompt. A skill's text is not the user's, so only its name is kept."""
    own = skill[1] if (skill := _SKILL.match(text)) else text.strip()
    if not own or is_notice(own):
        return None
    by_agent = relayed or is_scheduled(own)
    return Turn(text=own, role="user", standing="agent" if by_agent else None, headless=headless)


def action(tool: str, arguments: Any) -> Action | None:
    tool, arguments = _plain(tool, arguments)
    return _TOOLS.action(tool, arguments, files=_patched(tool, arguments))


def tool_turn(
    tool: str, arguments: Any, folder: str, output: str, error: str | None
) -> Turn | None:
    """Make a turn of a call. The host counts a command as a success whatever its exit code."""
    tool, arguments = _plain(tool, arguments)
    output = _ADDED_BY_HOOKS.split(output, maxsplit=1)[0]
    given = arguments if isinstance(arguments, dict) else {}
    if tool == "ask_user" and (answer := _ANSWER.match(output)):
        question = str(given.get("message") or given.get("question") or "")
        return _TOOLS.answers([(question, answer[1])])
    if tool == "task_complete" and error is None and given.get("summary"):
        return Turn(text=str(given["summary"]), role="assistant")
    if tool == "report_intent":  # It only sets the line that the terminal shows meanwhile.
        return None
    if tool in _TOOLS.shells and (ending := _EXIT.search(output)) and int(ending[1]):
        error = f"Exit code {ending[1]}\n{output[: ending.start()]}"
    files = [str(Path(folder, name)) for name in _patched(tool, arguments)]
    return _TOOLS.turn(tool, arguments, error=error, files=files)


def is_failed_command(tool: str, turn: Turn | None) -> bool:
    return tool in _TOOLS.shells and turn is not None and turn.failed


def _plain(tool: str, arguments: Any) -> tuple[str, Any]:
    """Undo what earlier versions did: arguments as JSON text, and one tool for all file work."""
    if isinstance(arguments, str):
        with suppress(ValueError):  # A patch is plain text.
            arguments = json.loads(arguments)
    if tool == "str_replace_editor" and isinstance(arguments, dict):
        verb = arguments.get("command")
        return verb if verb in ("view", "create") else "edit", {"path": arguments.get("path")}
    return tool, arguments


def _patched(tool: str, arguments: Any) -> list[str]:
    if tool != "apply_patch":
        return []
    patch = arguments.get("input") if isinstance(arguments, dict) else arguments
    return [name.strip() for name in _PATCHED.findall(str(patch))]
