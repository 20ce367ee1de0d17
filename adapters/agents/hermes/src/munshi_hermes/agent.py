"""Reading what the memory provider sends, and installing it in Hermes."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from munshi import Agent, Moment, Toolbox, Turn

if TYPE_CHECKING:
    from munshi import Setup

_TOOLS = Toolbox(shells=("terminal",), writers=("write_file", "patch"))
# Hermes queues these as prompts: news of background work, a subagent's report, a goal's next step.
_BY_HOST = re.compile(
    r"\[(?:IMPORTANT: (?!The user has invoked)|ASYNC DELEGATION |Continuing toward |System: )"
)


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
        text = payload.get("prompt", "")
        prompt = Turn(
            text=text,
            role="user",
            standing="agent" if _BY_HOST.match(text) else None,
            headless=payload["headless"],
        )
        speaker = "subagent" if event == "delegation" else None
        reply = Turn(text=payload.get("reply", ""), role="assistant", speaker=speaker)
        match event:
            case "start" | "compress":
                return replace(moment, wants="briefing", fresh=event == "compress")
            case "prompt":
                return replace(moment, turns=[prompt], wants="recall")
        return replace(moment, turns=[prompt, *_calls(payload.get("messages", [])), reply])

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


def _calls(messages: list[dict[str, Any]]) -> Iterator[Turn | None]:
    results = {m.get("tool_call_id"): _object(m.get("content")) for m in messages}
    for call in (call for message in messages for call in message.get("tool_calls") or ()):
        result, function = results.get(call["id"], {}), call["function"]
        error = str(result["error"]) if result.get("error") else None
        if code := result.get("exit_code"):
            error = f"Exit code {code}\n{result.get('output') or error or ''}"
        arguments = _object(function["arguments"])
        yield _TOOLS.turn(function["name"], arguments, call=call["id"], error=error)


def _object(text: Any) -> dict[str, Any]:
    """Parse a JSON object, or return an empty one. Some tools answer with prose."""
    try:
        return found if isinstance(found := json.loads(text), dict) else {}
    except (TypeError, ValueError):
        return {}
