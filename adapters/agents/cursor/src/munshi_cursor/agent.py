"""Cursor's hooks, and the files that name them."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from munshi import Agent, Moment, Toolbox, Turn

if TYPE_CHECKING:
    from munshi import Setup

_TOOLS = Toolbox(shells=("Shell",), writers=("Write", "Delete"))
_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "postToolUse",
    "postToolUseFailure",
    "afterAgentResponse",
    "sessionEnd",
)
# What its buttons add to a prompt: those that build a plan, and that fix an error.
_ADDED_BY_HOST = re.compile(
    r"(?m)^(?:Implement the plan as specified, it is attached for your reference\..*"
    r"|To-do's from the plan have already been created\..*"
    r"|For the code present, we get this error:"
    r"|How can I resolve this\? If you propose a fix, please make it concise\.)$"
)


class Cursor(Agent):
    """The adapter for Cursor.

    Its documentation gives a prompt's hook no way to add context, so that is left to MCP.
    """

    name = "cursor"
    title = "Cursor"
    per_repository = True
    command = "/munshi"
    command_changes = False  # A headless run's prompt looks like a typed one.
    shell_variables = ("CURSOR_AGENT",)

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        if not payload.get("workspace_roots"):  # The hook's own folder is Cursor's, and no project.
            return None
        event = payload["hook_event_name"]
        moment = Moment(
            event=event,
            session=payload.get("conversation_id") or payload["session_id"],
            folder=re.sub(r"^/(?=[A-Za-z]:)", "", payload["workspace_roots"][0]),
            stamp=payload.get("generation_id"),
            ends=event == "sessionEnd",
        )
        match event:
            case "sessionStart":
                return replace(moment, wants="briefing")
            case "beforeSubmitPrompt":
                own = _ADDED_BY_HOST.sub("", payload["prompt"])
                return replace(moment, turns=[Turn(text=own, role="user")])
            case "afterAgentResponse":
                return replace(moment, turns=[Turn(text=payload["text"], role="assistant")])
            case "postToolUse" | "postToolUseFailure" if not payload.get("is_interrupt"):
                refused = event == "postToolUseFailure"
                turn = _TOOLS.turn(
                    payload["tool_name"],
                    payload.get("tool_input"),
                    call=payload.get("tool_use_id"),
                    error=payload.get("error_message", "") if refused else _exit_error(payload),
                )
                recalls = turn and turn.failed and not refused  # Only postToolUse takes context.
                action = _TOOLS.action(payload["tool_name"], payload.get("tool_input"))
                moment = replace(moment, turns=[turn], action=None if refused else action)
                return replace(moment, wants="recall" if recalls else None)
        return moment

    def answer(self, moment: Moment, context: str, notice: str) -> str:
        return json.dumps({"additional_context": context}) if context else ""

    def reply(self, moment: Moment, text: str) -> str:
        return json.dumps({"continue": False, "user_message": text})

    def present(self) -> bool:
        return (Path.home() / ".cursor").is_dir() or shutil.which("cursor") is not None

    def wire(self, setup: "Setup") -> None:
        folder = (setup.repository or Path.home()) / ".cursor"
        blank = '{\n  "version": 1\n}\n'
        setup.hooks(folder / "hooks.json", _EVENTS, flat=True, blank=blank, timeout=5)
        setup.serve(folder / "mcp.json")
        setup.command({folder / "commands/munshi.md": "# See what Munshi remembers\n\n"})
        if not setup.removing:
            setup.tell("These hooks follow its documentation, and have not been run in Cursor.")
            setup.tell("Its own rules and memories stay on. Munshi's notes arrive beside them.")


def _exit_error(payload: dict[str, Any]) -> str | None:
    """Return a failed shell command's error. Its result is JSON in a string, with the exit code."""
    output = payload.get("tool_output") or ""
    if payload["tool_name"] != "Shell" or not re.match(r'\{\s*"', output):
        return None
    result = json.loads(output)
    streams = (result.get(stream) for stream in ("output", "stdout", "stderr"))
    code = result.get("exitCode")
    return "\n".join([f"Exit code {code}", *filter(None, streams)]) if code else None
