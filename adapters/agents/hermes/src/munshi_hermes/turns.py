"""Hermes's prompts and messages as turns."""

import json
import re
from collections.abc import Iterator
from typing import Any

from munshi import Toolbox, Turn

_TOOLS = Toolbox(shells=("terminal",), writers=("write_file", "patch"))
# Hermes queues these as prompts: news of background work, a subagent's report, a goal's next step.
_BY_HOST = re.compile(
    r"\[(?:IMPORTANT: (?!The user has invoked)|ASYNC DELEGATION |Continuing toward |System: )"
)
_NOTES = re.compile(
    r"(?s)\A(?:\[(?:Note: model was just switched|Voice input —|USER INITIATED SKILLS)[^\]]*\]\s*"
    r"|\[The user attached an image.{0,20000}?image_url: [^\]\n]*\]\s*)+"
)
_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
_STEER = re.compile(r"\n\n\[OUT-OF-BAND USER MESSAGE[^\]\n]*\]\n")
_STEER_END = "\n[/OUT-OF-BAND USER MESSAGE]"
_NO_ANSWER = ("The user did not provide a response", "[user did not respond", "[oneshot mode")


def prompt_turn(text: str, *, headless: bool) -> Turn:
    """Make a turn of a prompt, less Hermes's notes before it and the files that @ put after it."""
    own = _ATTACHED.split(_NOTES.sub("", text))[0]
    return Turn(
        text=own, role="user", standing="agent" if _BY_HOST.match(own) else None, headless=headless
    )


def call_turns(messages: list[dict[str, Any]]) -> Iterator[Turn | None]:
    """Yield each tool call, and after it what the user answered or typed while it ran."""
    contents = {message.get("tool_call_id"): message.get("content") for message in messages}
    for call in (call for message in messages for call in message.get("tool_calls") or ()):
        content, name = contents.get(call["id"]), call["function"]["name"]
        output, *steers = _STEER.split(content if isinstance(content, str) else "")
        result = _object(output)
        error = str(result["error"]) if result.get("error") else None
        if code := result.get("exit_code"):
            error = f"Exit code {code}\n{result.get('output') or error or ''}"
        if name == "clarify" and not error:
            answer = str(result.get("user_response", ""))
            if not answer.startswith(_NO_ANSWER):
                yield _TOOLS.answers([(str(result.get("question", "")), answer)], call["id"])
        else:
            arguments = _object(call["function"]["arguments"])
            yield _TOOLS.turn(name, arguments, call=call["id"], error=error)
        for number, steer in enumerate(steers):
            if steer.endswith(_STEER_END):
                # Only after a whole JSON result is it sure that the tool did not print the marker.
                yield Turn(
                    text=steer.removesuffix(_STEER_END),
                    role="user",
                    id=f"{call['id']}:said-{number}",
                    standing=None if result else "outside",
                )


def _object(text: Any) -> dict[str, Any]:
    """Parse a JSON object, or return an empty one. Some tools answer with prose."""
    try:
        return found if isinstance(found := json.loads(text), dict) else {}
    except (TypeError, ValueError):
        return {}
