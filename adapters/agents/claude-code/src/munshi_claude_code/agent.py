"""Claude Code's hooks, and the files that name them."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from munshi import Agent, HostSession, Moment, Sign, Turn
from munshi_claude_code.foreign import is_foreign
from munshi_claude_code.turns import (
    ASKS,
    NAME,
    TOOLS,
    answer_turn,
    plan_feedback,
    prompt_turn,
    refusal_turn,
    tool_turn,
)

if TYPE_CHECKING:
    from munshi import Setup

_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)
_NOTES_LINES, _NOTES_BYTES = 200, 25_000  # How much of MEMORY.md it loads.
_COMMAND = """\
---
description: See and correct what Munshi remembers
argument-hint: "[told|beliefs|inbox|accept|reject|forget|unhelpful|undo|pause|resume]"
disable-model-invocation: true
---
"""


class _Call(msgspec.Struct, kw_only=True):
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str | None = None
    tool_response: Any = None


class _Payload(_Call, kw_only=True):
    hook_event_name: str
    session_id: str | None = None
    cwd: str | None = None
    transcript_path: str | None = None
    source: str | None = None
    prompt: str | None = None
    prompt_id: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    last_assistant_message: str | None = None
    error: str | None = None
    is_interrupt: bool | None = None
    tool_calls: list[_Call] = []


class ClaudeCode(Agent):
    """The adapter for Claude Code."""

    name = NAME
    title = "Claude Code"
    server_variables = ("CLAUDE_CODE_ENTRYPOINT",)
    aliases = ("claude",)
    command = "/munshi"
    per_repository = asks_before_tools = True
    variables = ("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED")
    # IDE extensions set CLAUDECODE in the user's own terminal too. MCP servers, and the shells of
    # clients before 2.1.172, lack the first of these but inherit the second from the client.
    shell_variables = ("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT")

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        if is_foreign(payload):
            return None
        sent = msgspec.convert(payload, _Payload)
        moment = Moment(
            event=sent.hook_event_name,
            session=sent.session_id or "",
            turns=list(_turns(sent, variables)),
            folder=sent.cwd,
            project=variables.get("CLAUDE_PROJECT_DIR"),
            subagent=sent.agent_id,
            stamp=sent.prompt_id,
            ends=sent.hook_event_name == "SessionEnd",
        )
        match sent.hook_event_name:
            case "SessionStart" | "SubagentStart":
                return replace(moment, wants="briefing", fresh=sent.source != "resume")
            case "UserPromptSubmit":
                return replace(moment, wants="recall")
            case "PreToolUse":
                return replace(moment, action=TOOLS.action(sent.tool_name, sent.tool_input))
            case "PostToolUseFailure" if sent.tool_name in ("Bash", "PowerShell"):
                return replace(moment, wants="recall")
            case "Stop":
                from munshi_claude_code.transcripts import ClaudeTranscripts

                return replace(moment, rewound=ClaudeTranscripts().rewound(sent.transcript_path))
        return moment

    def present(self) -> bool:
        return _folder().is_dir() or shutil.which("claude") is not None

    def wire(self, setup: "Setup") -> None:
        if root := setup.repository:
            hooks, servers = root / ".claude/settings.local.json", root / ".mcp.json"
        else:
            hooks = _folder() / "settings.json"
            servers = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        shell: dict[str, Any] = {"shell": "powershell"} if sys.platform == "win32" else {}
        setup.hooks(hooks, _EVENTS, matchers={"PreToolUse": TOOLS.matcher}, timeout=5, **shell)
        setup.serve(servers)
        setup.command(
            {hooks.parent / "commands/munshi.md": _COMMAND},
            unless=[hooks.parent / "skills/munshi/SKILL.md"],
        )
        if setup.approving or setup.removing:
            setup.include(hooks, ("permissions", "allow"), "mcp__munshi__remember")
        if not setup.removing:
            setup.tell(
                "CLAUDE.md and its own auto memory stay on. Munshi's notes arrive beside them."
            )
            if root:
                setup.tell(
                    "Start it at the top of the repository, and say yes to the munshi server."
                )

    def obstacles(self, setup: "Setup") -> Iterator[Sign]:
        for file in {*setup.hook_files, _folder() / "settings.json"}:
            if setup.settings(file).get("disableAllHooks"):
                yield Sign("all its hooks are switched off", f"Remove disableAllHooks from {file}.")

    def instructions(self, root: Path) -> list[Path]:
        own = [root / name for name in ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")]
        notes = self.transcripts() / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory/MEMORY.md"
        own = own if any(file.exists() for file in own) else [root / "AGENTS.md"]
        return [_folder() / "CLAUDE.md", *own, notes]

    def loaded_part(self, file: Path, text: str) -> str:
        if file.name != "MEMORY.md":
            return text
        start = "\n".join(text.strip().split("\n")[:_NOTES_LINES]).encode() + b"\n"
        return start[: _NOTES_BYTES + 1].rpartition(b"\n")[0].decode()

    def transcripts(self) -> Path:
        return _folder() / "projects"

    def sessions(self) -> Iterator[HostSession]:
        from munshi_claude_code.usage import sessions

        return sessions(self.transcripts())


def _folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _prompt(sent: _Payload, variables: Mapping[str, str]) -> Turn | None:
    """Make a turn of a hook's prompt, marked if a script, an agent or a schedule sent it."""
    from munshi_claude_code.schedules import is_scheduled

    if not (turn := prompt_turn(sent.prompt or "", variables.get("CLAUDE_CODE_ENTRYPOINT"))):
        return None
    # A `claude -p` that an IDE's agent starts inherits the IDE's entrypoint.
    if variables.get("CLAUDE_CODE_SESSION_ATTENDED") == "0":
        turn = msgspec.structs.replace(turn, headless=True)
    if turn.standing or sent.source == "user":
        return turn
    project = variables.get("CLAUDE_PROJECT_DIR") or sent.cwd or ""
    # Few clients name a source. What is typed in an IDE or the desktop app has the source "sdk".
    if sent.source not in (None, "sdk") or is_scheduled(
        sent.prompt or "", sent.prompt_id, sent.transcript_path, project
    ):
        return msgspec.structs.replace(turn, standing="agent")
    return turn


def _turns(sent: _Payload, variables: Mapping[str, str]) -> Iterator[Turn | None]:
    entrypoint = variables.get("CLAUDE_CODE_ENTRYPOINT")
    match sent.hook_event_name:
        case "UserPromptSubmit":
            yield _prompt(sent, variables)
            yield plan_feedback(sent.prompt or "", entrypoint)
        case "PostToolUse" if sent.tool_name == ASKS:
            yield answer_turn(sent.tool_use_id, sent.tool_response, entrypoint)
        case "Stop" if sent.last_assistant_message:
            yield Turn(text=sent.last_assistant_message, role="assistant")
        # Compaction ends with a SubagentStop too, which has no agent type.
        case "SubagentStop" if sent.last_assistant_message and sent.agent_type:
            speaker = f"{sent.agent_type} subagent"
            yield Turn(text=sent.last_assistant_message, role="assistant", speaker=speaker)
        case "PostToolUse":
            yield tool_turn(sent.tool_use_id, sent.tool_name, sent.tool_input, None)
        case "PostToolUseFailure" if not sent.is_interrupt:
            yield tool_turn(sent.tool_use_id, sent.tool_name, sent.tool_input, sent.error or "")
        case "PostToolBatch":  # The only report of a call that was refused before it ran.
            for call in sent.tool_calls:
                if isinstance(error := call.tool_response, str) and error.startswith("<tool_use_e"):
                    yield tool_turn(call.tool_use_id, call.tool_name, call.tool_input, error)
                # No flag marks a refusal here, and another tool's output could imitate one.
                elif isinstance(error, str) and call.tool_name in (*TOOLS.writers, "ExitPlanMode"):
                    yield refusal_turn(call.tool_use_id, error, entrypoint)
