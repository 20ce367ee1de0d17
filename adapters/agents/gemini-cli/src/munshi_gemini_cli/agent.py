"""Gemini CLI's hooks, and the file that names them."""

import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from munshi import Agent, HostSession, Moment, Sign, Turn
from munshi_gemini_cli.command import DEFINITION, was_just_typed
from munshi_gemini_cli.compression import latest_compression
from munshi_gemini_cli.turns import NAME, SHELL, TOOLS, is_steering, prompt_turn, tool_turn

if TYPE_CHECKING:
    from munshi import Setup

_EVENTS = ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "PreCompress", "SessionEnd")
_ALLOW_REMEMBER = """\
[[rule]]
mcpName = "munshi"
toolName = "remember"
decision = "allow"
priority = 100
"""


class GeminiCli(Agent):
    """The adapter for Gemini CLI."""

    name = NAME
    title = "Gemini CLI"
    aliases = ("gemini",)
    command = "/munshi"
    per_repository = asks_before_tools = True
    most_bytes = 1_000_000
    # Context from SessionStart is glued to a headless prompt, which a resumed session then loses.
    briefs_with_prompt = True
    shell_variables = ("GEMINI_CLI",)

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        event = payload["hook_event_name"]
        moment = Moment(
            event=event,
            session=payload["session_id"],
            folder=payload.get("cwd"),
            stamp=payload.get("timestamp"),
            ends=event == "SessionEnd",
        )
        match event:
            case "SessionStart":
                return replace(moment, wants="briefing", fresh=payload.get("source") != "resume")
            case "PreCompress":  # An "auto" one comes before every request, compressed or not.
                manual = payload.get("trigger") == "manual"
                return replace(moment, wants="briefing") if manual else None
            case "BeforeAgent":
                emptied = latest_compression(Path(payload.get("transcript_path") or ""))
                return replace(moment, turns=[_prompt(payload)], wants="recall", emptied=emptied)
            case "AfterTool":
                tool, result = payload["tool_name"], payload.get("tool_response") or {}
                error = (result.get("error") or {}).get("message")
                turn = tool_turn(tool, payload.get("tool_input"), result.get("llmContent"), error)
                failed = turn and turn.failed and tool == SHELL and not error
                # BeforeTool takes no context, and neither does this after a tool's own error.
                action = None if error else TOOLS.action(tool, payload.get("tool_input"))
                return replace(
                    moment, turns=[turn], wants="recall" if failed else None, action=action
                )
            case "AfterAgent" if (text := payload["prompt_response"]) != "[no response text]":
                from munshi_gemini_cli.transcripts import Chats

                rewound = Chats().rewound(payload.get("transcript_path"))
                return replace(moment, turns=[Turn(text=text, role="assistant")], rewound=rewound)
        return moment

    def was_typed(self, payload: dict[str, Any]) -> bool:
        chat = payload.get("transcript_path")
        return bool(chat and was_just_typed(payload["prompt"], Path(chat)))

    def present(self) -> bool:
        return _folder().is_dir() or shutil.which("gemini") is not None

    def wire(self, setup: "Setup") -> None:
        path = (setup.repository / ".gemini" if setup.repository else _folder()) / "settings.json"
        setup.hooks(path, _EVENTS, timeout=5000)
        setup.serve(path)
        setup.command({path.parent / "commands/munshi.toml": DEFINITION})
        if setup.approving and setup.repository:
            setup.tell("It reads no policy from a project, so it will still ask before `remember`.")
        elif not setup.repository and (setup.approving or setup.removing):
            setup.own(_folder() / "policies/munshi.toml", _ALLOW_REMEMBER)
        if not setup.removing:
            top = ", started at the top of the repository" if setup.repository else ""
            setup.tell(f"Hooks run only in folders that you have trusted{top}.")
            setup.tell("GEMINI.md and its own memory stay on. Munshi's notes arrive beside them.")

    def obstacles(self, setup: "Setup") -> Iterator[Sign]:
        for file in setup.hook_files:
            switches = setup.settings(file).get("hooksConfig", {})
            if switches.get("enabled") is False or "munshi" in str(switches.get("disabled")):
                yield Sign("the hooks are switched off", f"See hooksConfig in {file}.")

    def instructions(self, root: Path) -> list[Path]:
        return [_folder() / "GEMINI.md", root / "GEMINI.md"]

    def transcripts(self) -> Path:
        return _folder() / "tmp"

    def sessions(self) -> Iterator[HostSession]:
        from munshi_gemini_cli.transcripts import Chats

        return Chats().costs(self.transcripts())


def _prompt(payload: dict[str, Any]) -> Turn | None:
    from munshi_gemini_cli.headless import awaits_first_prompt, command_behind, was_not_typed

    turn = prompt_turn(payload["prompt"])
    if not (turn and payload.get("transcript_path")) or is_steering(payload["prompt"]):
        return turn
    chat = Path(payload["transcript_path"])
    if typed := command_behind(turn.text, None, chat, payload["session_id"]):
        return Turn(text=typed, role="user")
    headless = awaits_first_prompt(chat) and was_not_typed(turn.text, None, chat)
    return msgspec.structs.replace(turn, headless=headless)


def _folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
