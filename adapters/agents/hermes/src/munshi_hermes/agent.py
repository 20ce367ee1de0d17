"""Reading what the memory provider sends, and installing it in Hermes."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from munshi import Agent, Moment, Turn
from munshi_hermes.turns import call_turns, prompt_turn

if TYPE_CHECKING:
    from munshi import Setup


class Hermes(Agent):
    """The adapter for Hermes."""

    name = "hermes"
    title = "Hermes"
    most_bytes = 1_000_000
    briefs_with_prompt = True
    shell_variables = ("HERMES_SESSION_ID",)

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        event = payload["event"]
        moment = Moment(event=event, session=payload["session"], ends=event == "end")
        prompt = prompt_turn(payload.get("prompt", ""), headless=payload["headless"])
        speaker = "subagent" if event == "delegation" else None
        reply = Turn(text=payload.get("reply", ""), role="assistant", speaker=speaker)
        match event:
            case "start" | "compress":
                return replace(moment, wants="briefing", fresh=event == "compress")
            case "prompt":
                return replace(moment, turns=[prompt], wants="recall")
        return replace(moment, turns=[prompt, *call_turns(payload.get("messages", [])), reply])

    def present(self) -> bool:
        return _folder().is_dir() or shutil.which("hermes") is not None

    def wire(self, setup: "Setup") -> None:
        from munshi_hermes.configuration import choose_provider

        source = Path(__file__).with_name("provider.py").read_text("utf-8")
        for name, command in (("HOOK", setup.hook), ("MUNSHI", setup.munshi)):
            source = source.replace(f"{name}: list[str] = []", f"{name} = {command!r}")
        setup.own(_folder() / "plugins/munshi/__init__.py", source)
        setup.rewrite(_folder() / "config.yaml", lambda text: choose_provider(text, setup))
        if not setup.removing:
            setup.tell("Its own MEMORY.md and USER.md stay on. Munshi's notes arrive beside them.")


def _folder() -> Path:
    local = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
    usual = Path(local, "hermes") if local else Path.home() / ".hermes"
    return Path(os.environ.get("HERMES_HOME") or usual)
