"""Copilot CLI's hooks, and the files that name them."""

import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from munshi import Agent, Moment, Sign, Turn
from munshi_copilot_cli import state, turns

if TYPE_CHECKING:
    from munshi import Setup

# A payload does not name its event, so each is known by the first of these fields that it has.
# Under Claude Code's names for the events it would, but its tools would be renamed too.
_EVENTS = {
    "toolResult": "postToolUse",
    "toolName": "postToolUseFailure",
    "prompt": "userPromptSubmitted",
    "response": "subagentStop",
    "stopReason": "agentStop",
    "trigger": "preCompact",
    "source": "sessionStart",
    "reason": "sessionEnd",
}
_SKILL = """\
---
name: munshi
description: See and correct what Munshi remembers
disable-model-invocation: true
---
"""


class _Result(msgspec.Struct, rename="camel"):
    text_result_for_llm: str = ""


class _Payload(msgspec.Struct, rename="camel"):
    session_id: str
    timestamp: int
    cwd: str
    agent_id: str | None = None
    agent_name: str | None = None
    parent_agent_id: str | None = None
    source: str | None = None
    prompt: str = ""
    response: str = ""
    transcript_path: str | None = None
    tool_name: str = ""
    tool_args: Any = None
    tool_result: _Result = msgspec.field(default_factory=_Result)
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Moment(Moment):
    at_terminal: bool


class CopilotCli(Agent):
    """The adapter for GitHub Copilot CLI."""

    name = turns.NAME
    title = "GitHub Copilot CLI"
    aliases = ("copilot",)
    per_repository = True
    # Compaction drops what a session's start was told, and no hook after it takes context.
    briefs_with_prompt = True
    variables = ("COPILOT_HOME", "COPILOT_LOADER_PID", "COPILOT_PROJECT_DIR")
    shell_variables = ("COPILOT_CLI",)
    command = turns.COMMAND

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        if "hook_event_name" in payload:  # VS Code runs these hooks too, with payloads of its own.
            return None
        sent = msgspec.convert(payload, _Payload)
        event = next((name for field, name in _EVENTS.items() if field in payload), "")
        session = sent.parent_agent_id or sent.session_id
        moment = _Moment(
            event=event,
            session=session,
            folder=sent.cwd,
            project=variables.get("COPILOT_PROJECT_DIR"),
            subagent=sent.agent_id,
            stamp=str(sent.timestamp),
            ends=event == "sessionEnd",
            at_terminal=state.is_at_terminal(session, variables),
        )
        match event:
            case "sessionStart" | "preCompact":
                # A start runs beside the first prompt, and may be heard after it. A new session
                # has a new id, so only a compaction has anything to forget.
                return replace(moment, wants="briefing", fresh=event == "preCompact")
            case "userPromptSubmitted":
                turn = _prompt(sent, variables, moment.at_terminal)
                return replace(moment, turns=[turn], wants="recall")
            case "postToolUse" | "postToolUseFailure":
                tool, output = sent.tool_name, sent.tool_result.text_result_for_llm
                turn = turns.tool_turn(tool, sent.tool_args, sent.cwd, output, sent.error)
                moment = replace(moment, turns=[turn], action=turns.action(tool, sent.tool_args))
                failed = turns.is_failed_command(tool, turn)
                return replace(moment, wants="recall" if failed else None)
            case "subagentStop" if sent.response:
                speaker = f"{sent.agent_name} subagent"
                turn = Turn(text=sent.response, role="assistant", speaker=speaker)
                return replace(moment, turns=[turn])
            case "agentStop" if sent.transcript_path and not sent.agent_id:
                reply = state.last_reply(Path(sent.transcript_path), sent.timestamp)
                return replace(moment, turns=[Turn(text=reply, role="assistant")] if reply else [])
        return moment

    def answer(self, moment: Moment, context: str, notice: str) -> str:
        """Put a notice in a line of progress, unless that would end up in a script's output."""
        shown = notice and isinstance(moment, _Moment) and moment.at_terminal
        lines = [{"type": "progress", "message": notice}] if shown else []
        lines += [{"additionalContext": context}] if context else []
        return "\n".join(map(json.dumps, lines))

    def present(self) -> bool:
        # Amazon's deployment tool has the same command, so that alone shows nothing.
        program = shutil.which("copilot")
        by_npm = program is not None and "@github" in Path(program).resolve().parts
        return state.home().is_dir() or by_npm

    def wire(self, setup: "Setup") -> None:
        root = setup.repository
        folder = root / ".github" if root else state.home()
        blank = '{\n  "version": 1\n}\n'
        hooks = folder / "hooks/munshi.json"
        setup.hooks(hooks, _EVENTS.values(), flat=True, blank=blank, timeoutSec=5)
        setup.serve(folder / ("mcp.json" if root else "mcp-config.json"))
        setup.command({folder / "skills/munshi/SKILL.md": _SKILL})
        if not setup.removing:
            setup.tell(
                "Its own instructions and memory stay on. Munshi's notes arrive beside them."
            )
            if root:
                setup.tell("Trust this folder when it asks. A headless run needs --trust-folder.")

    def obstacles(self, setup: "Setup") -> Iterator[Sign]:
        for file in (*setup.hook_files, state.home() / "settings.json"):
            if setup.settings(file).get("disableAllHooks"):
                yield Sign("its hooks are switched off", f"Remove disableAllHooks from {file}.")

    def instructions(self, root: Path) -> list[Path]:
        own = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
        return [state.home() / "copilot-instructions.md", *(root / name for name in own)]

    def transcripts(self) -> Path:
        return state.home() / "session-state"


def _prompt(sent: _Payload, variables: Mapping[str, str], at_terminal: bool) -> Turn | None:
    """Make a turn of a prompt. The text that a slash command expands to is not the user's."""
    text, relayed = sent.prompt, bool(sent.agent_id)
    if own := turns.own_command(text):  # A schedule's may expand just as a typed one does.
        relayed = relayed or not state.was_just_typed(own, variables)
        return turns.prompt_turn(own, headless=not at_terminal, relayed=relayed)
    typeable = at_terminal and not (relayed or turns.is_notice(text) or turns.is_scheduled(text))
    if typeable and (found := state.command_before(text, variables)):
        command, just_typed = found
        expanded = just_typed and command.split()[0] != turns.COMMAND
        text, relayed = (command, False) if expanded else (text, True)
    return turns.prompt_turn(text, headless=not at_terminal, relayed=relayed)
