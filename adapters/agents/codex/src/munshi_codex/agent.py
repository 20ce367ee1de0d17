"""Codex's hooks, and the files that name them."""

import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from munshi import Agent, HostSession, Moment, Sign, Turn
from munshi_codex.turns import ASKS, NAME, TOOLS, answer_turn, patched_files

if TYPE_CHECKING:
    from munshi import Setup

# No SubagentStart: a subagent inherits its parent's history, briefing included.
_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)
_LOADED_BYTES = 32 << 10  # How much of a project's AGENTS.md it loads, by default.
_SKILL = "---\nname: munshi\ndescription: See and correct what Munshi remembers\n---\n"
_SKILL_POLICY = "policy:\n  allow_implicit_invocation: false\n"


class Codex(Agent):
    """The adapter for Codex."""

    name = NAME
    title = "Codex"
    per_repository = True
    command = "$munshi"  # Codex refuses a slash command that is not its own, so this is a skill.
    shell_variables = ("CODEX_THREAD_ID", "CODEX_SANDBOX")

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        from munshi_codex.live import live_prompt
        from munshi_codex.transcripts import Rollouts

        event, subagent = payload["hook_event_name"], payload.get("agent_id")
        moment = Moment(
            event=event,
            session=payload["session_id"],
            folder=payload.get("cwd"),
            subagent=subagent,
            stamp=payload.get("turn_id"),
            ends=event == "SessionEnd",
        )
        match event:
            case "SessionStart":
                return replace(moment, wants="briefing", fresh=payload.get("source") != "resume")
            case "UserPromptSubmit" if not subagent:
                prompt = live_prompt(payload["prompt"], payload.get("transcript_path"))
                return replace(moment, turns=[prompt], wants="recall")
            case "PreToolUse":
                tool, arguments = payload["tool_name"], payload.get("tool_input")
                return replace(
                    moment, action=TOOLS.action(tool, arguments, files=_patched(payload))
                )
            case "PostToolUse":
                turn = _tool_turn(payload)
                failed = turn and turn.failed and not turn.changed
                return replace(moment, turns=[turn], wants="recall" if failed else None)
            case "Stop" | "SubagentStop" if text := payload.get("last_assistant_message"):
                speaker = "subagent" if subagent else None
                turns = [Turn(text=text, role="assistant", speaker=speaker)]
                rewound = () if subagent else Rollouts().rewound(payload.get("transcript_path"))
                return replace(moment, turns=turns, rewound=rewound)
        return moment

    def present(self) -> bool:
        return _folder().is_dir() or shutil.which("codex") is not None

    def wire(self, setup: "Setup") -> None:
        folder = setup.repository / ".codex" if setup.repository else _folder()
        # Three seconds are the most that SessionEnd may have.
        setup.hooks(
            folder / "hooks.json", _EVENTS, matchers={"PreToolUse": TOOLS.matcher}, timeout=3
        )
        setup.serve(folder / "config.toml", "mcp_servers")
        skill = folder / "skills/munshi"
        setup.command({skill / "SKILL.md": _SKILL, skill / "agents/openai.yaml": _SKILL_POLICY})
        if setup.removing:
            setup.tell("It may ask you to approve again any hook that stood after Munshi's.")
            return
        trust = ", trust this project" if setup.repository else ""
        setup.tell(
            f"Nothing is recorded until you start `codex`{trust} and approve Munshi's hooks when "
            "it asks. `codex exec` skips unapproved hooks without a word."
        )
        setup.tell("AGENTS.md and its own memories stay on. Munshi's notes arrive beside them.")

    def obstacles(self, setup: "Setup") -> Iterator[Sign]:
        from munshi_codex.approval import obstacles

        config = _folder() / "config.toml"
        for file in setup.hook_files:
            yield from obstacles(file, setup.settings(file), config, setup.settings(config))

    def instructions(self, root: Path) -> list[Path]:
        overrides = (folder / "AGENTS.override.md" for folder in (_folder(), root))
        return [file if file.exists() else file.with_name("AGENTS.md") for file in overrides]

    def loaded_part(self, file: Path, text: str) -> str:
        if file.parent == _folder() or len(whole := text.encode()) <= _LOADED_BYTES:
            return text
        return whole[:_LOADED_BYTES].rpartition(b"\n")[0].decode()

    def transcripts(self) -> Path:
        return _folder() / "sessions"

    def sessions(self) -> Iterator[HostSession]:
        from munshi_codex.transcripts import Rollouts

        return Rollouts().costs(self.transcripts())


def _folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _patched(payload: dict[str, Any]) -> list[str]:
    """List the files that a call patches, if it is a patch."""
    patch = payload["tool_input"]["command"] if payload["tool_name"] == "apply_patch" else ""
    return [str(Path(payload["cwd"], name)) for name in patched_files(patch)]


def _tool_turn(payload: dict[str, Any]) -> Turn | None:
    from munshi_codex.live import command_error

    tool, call = payload["tool_name"], payload.get("tool_use_id")
    if tool == ASKS:
        return answer_turn(call, payload.get("tool_input"), payload.get("tool_response"))
    if tool == "apply_patch":
        return TOOLS.turn(tool, None, call=call, files=_patched(payload))
    error = command_error(payload.get("transcript_path"), call) if tool == "Bash" else None
    return TOOLS.turn(tool, payload.get("tool_input"), call=call, error=error)
