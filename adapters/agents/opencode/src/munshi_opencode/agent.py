"""Reading what the plugin sends, and installing it in OpenCode."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from munshi import Agent, Moment
from munshi_opencode import turns

if TYPE_CHECKING:
    from munshi import Setup

_COMMAND = "---\ndescription: See what Munshi remembers\n---\n/munshi $ARGUMENTS\n\n"
_NOT_SENT = 'Munshi kept this from the model, which OpenCode reports as "Failed to send prompt".'


class _Payload(msgspec.Struct):
    type: str
    session: str
    cwd: str
    mode: str
    subagent: str | None = None
    permission: Any = None
    parts: list[turns.Part] = []


class OpenCode(Agent):
    """The adapter for OpenCode. A payload holds parts of a message, as OpenCode stores them."""

    name = turns.NAME
    title = "OpenCode"
    per_repository = briefs_with_prompt = True
    most_bytes = 500_000
    variables = ("OPENCODE_CLIENT",)
    shell_variables = ("OPENCODE",)
    command = "/munshi"
    command_changes = False  # A command that a plugin or a client of its server sends looks typed.

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        sent = msgspec.convert(payload, _Payload)
        moment = Moment(
            event=sent.type,
            session=sent.session,
            folder=sent.cwd,
            subagent=sent.subagent,
            ends=sent.type == "end",
        )
        match sent.type, sent.parts:
            case "start" | "emptied", _:
                return replace(moment, wants="briefing", fresh=sent.type == "emptied")
            case "prompt", parts:
                headless = _is_headless(sent, variables)
                turn = turns.prompt_turn(parts, headless=headless, relayed=bool(sent.subagent))
                return replace(moment, turns=[turn], wants="recall")
            case "reply", [part]:
                turn = turns.reply_turn(part, by_subagent=bool(sent.subagent))
                return replace(moment, turns=[turn])
            case "tool", [part]:
                turn = turns.tool_turn(part, sent.cwd)
                moment = replace(moment, turns=[turn], action=turns.action(part))
                return replace(moment, wants="recall" if turn and turn.failed else None)
            case "tool_error", [part]:  # An event reports it, and so can add no context.
                return replace(moment, turns=[turns.tool_turn(part, sent.cwd)], stamp=part.id)
        return moment

    def reply(self, moment: Moment, text: str) -> str:
        return super().reply(moment, f"{text}\n\n{_NOT_SENT}")

    def present(self) -> bool:
        return _folder().is_dir() or shutil.which("opencode") is not None

    def wire(self, setup: "Setup") -> None:
        wiring = json.dumps({"hook": setup.hook, "server": setup.server}, indent=2)
        source = Path(__file__).with_name("plugin.js").read_text("utf-8")
        folder = setup.repository / ".opencode" if setup.repository else _folder()
        setup.own(folder / "plugins/munshi.js", source.replace("/* wiring */ {}", wiring), "// {}")
        setup.command(
            {folder / "commands/munshi.md": _COMMAND}, unless=[folder / "command/munshi.md"]
        )
        if not setup.removing:
            setup.tell("Restart it. AGENTS.md stays on, and Munshi's notes arrive beside it.")

    def instructions(self, root: Path) -> list[Path]:
        """List the first that exists of the account's files, and of the project's."""
        account = [_folder() / "AGENTS.md", Path.home() / ".claude/CLAUDE.md"]
        own = [root / name for name in ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")]
        return [next(filter(Path.exists, files), files[0]) for files in (account, own)]

    def transcripts(self) -> Path:
        return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")


def _folder() -> Path:
    """Return the settings folder. OpenCode follows the XDG rules on every system."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


def _is_headless(sent: _Payload, variables: Mapping[str, str]) -> bool:
    """Say whether a script may have sent a prompt. Scripts and the desktop app both use `serve`."""
    if sent.mode == "tui":
        return False
    for_a_person = sent.mode in ("web", "acp") or variables.get("OPENCODE_CLIENT") == "desktop"
    return sent.mode == "run" or not for_a_person or turns.is_unattended(sent.permission)
