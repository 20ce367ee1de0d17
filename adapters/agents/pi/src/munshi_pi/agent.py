"""Reading what the extension sends, and installing it in pi."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from munshi import Agent, HostSession, Moment, Turn
from munshi_pi.turns import NAME, SHELLS, TOOLS, prompt_turn, text_of, tool_turn

if TYPE_CHECKING:
    from munshi import Setup

_TEMPLATE = "---\ndescription: See and correct what Munshi remembers\n---\n"


class Pi(Agent):
    """The adapter for pi. A payload is a pi event, with the session, folder and mode added."""

    name = NAME
    title = "pi"
    per_repository = True
    command = "/munshi"
    most_bytes = 1_000_000
    briefs_with_prompt = True
    shell_variables = ("PI_CODING_AGENT",)

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        event = payload["type"]
        moment = Moment(
            event=event,
            session=payload["session"],
            folder=payload["cwd"],
            ends=event == "session_shutdown",
        )
        match event:
            case "session_start" | "session_compact":
                return replace(moment, wants="briefing", fresh=event == "session_compact")
            case "input":
                headless = payload.get("mode") in ("print", "json")
                # The transcript does not mark an extension's prompt. Recording it here as an
                # agent's keeps a later import from taking it for the user's.
                by_extension = payload.get("source") == "extension"
                turns = [prompt_turn(payload["text"], headless=headless, by_extension=by_extension)]
                joins_a_run = payload.get("streamingBehavior")  # So nothing can be put before it.
                return replace(moment, turns=turns, wants=None if joins_a_run else "recall")
            case "tool_result":
                failed = payload.get("isError") and payload["toolName"] in SHELLS
                turns = [tool_turn(payload, payload.get("input"))]
                # A handler of `tool_call` can block the call, but can add no context to it.
                action = TOOLS.action(payload["toolName"], payload.get("input"))
                return replace(
                    moment, turns=turns, wants="recall" if failed else None, action=action
                )
            case "agent_end":
                from munshi_pi.transcripts import PiSessions

                replies = (m for m in payload["messages"][-1:] if m["role"] == "assistant")
                turns = [Turn(text=text_of(m["content"]), role="assistant") for m in replies]
                rewound = PiSessions().rewound(payload.get("transcript"))
                return replace(moment, turns=turns, rewound=rewound)
        return moment

    def was_typed(self, payload: dict[str, Any]) -> bool:
        # Any program can drive pi's RPC mode, and that is how extensions run subagents.
        return (payload.get("mode"), payload.get("source")) == ("tui", "interactive")

    def present(self) -> bool:
        return _folder().is_dir() or shutil.which("pi") is not None

    def wire(self, setup: "Setup") -> None:
        from munshi_pi.tools import TOOLS as OFFERED

        tools = [
            {"name": tool.name, "label": tool.title, "description": tool.description}
            | {"parameters": tool.schema}
            for tool in OFFERED.tools
        ]
        wiring = json.dumps({"hook": setup.hook, "munshi": setup.munshi, "tools": tools}, indent=2)
        source = Path(__file__).with_name("extension.ts").read_text("utf-8")
        folder = setup.repository / ".pi" if setup.repository else _folder()
        setup.own(
            folder / "extensions/munshi.ts", source.replace("/* wiring */ {}", wiring), "// {}"
        )
        setup.serve(folder / "mcp.json")
        # A template only lists the name. A registered command would not be told who sent it.
        setup.command({folder / "prompts/munshi.md": _TEMPLATE})
        if not setup.removing:
            setup.tell("AGENTS.md stays on. Munshi's notes arrive beside it.")
            if setup.repository:
                setup.tell("Trust this project when it asks. A headless run needs --approve.")

    def instructions(self, root: Path) -> list[Path]:
        own = root / "AGENTS.md"
        return [_folder() / "AGENTS.md", own if own.exists() else root / "CLAUDE.md"]

    def transcripts(self) -> Path:
        return Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or _folder() / "sessions")

    def sessions(self) -> Iterator[HostSession]:
        from munshi_pi.transcripts import PiSessions

        return PiSessions().costs(self.transcripts())


def _folder() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or Path.home() / ".pi/agent").expanduser()
