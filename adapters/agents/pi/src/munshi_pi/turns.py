"""pi's messages as turns. The extension and transcripts share this, so that the two match."""

import re
from typing import Any

from munshi import Toolbox, Turn

NAME = "pi"
SHELLS = ("bash", "powershell")

TOOLS = Toolbox(shells=SHELLS, writers=("edit", "write"))
_OURS = ("memory_write", "memory_search", "session_search")
# The text that @file and /skill expand to. An unclosed tag matches too, to keep the search linear.
_INLINED = r"(?s)<(file|skill) name=.*?(</\1>|\Z)"


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))


def prompt_turn(text: str, *, headless: bool = False, by_extension: bool = False) -> Turn | None:
    own = re.sub(_INLINED, lambda match: "" if match[2] else match[0], text).strip()
    if own and (skill := re.match(r'<skill name="([^"]+)"', text)) and "</skill>" in text:
        own = f"/skill:{skill[1]} {own}"  # As it was typed, which is what the extension is sent.
    turn = Turn(
        text=own, role="user", standing="agent" if by_extension else None, headless=headless
    )
    return turn if own else None


def tool_turn(result: dict[str, Any], arguments: Any) -> Turn | None:
    error = text_of(result["content"]) if result.get("isError") else None
    if error and (ending := re.search(r"Command exited with code (\d+)", error)):
        error = f"Exit code {ending[1]}\n{error[: ending.start()]}"
    turn = TOOLS.turn(result["toolName"], arguments, call=result["toolCallId"], error=error)
    return None if result["toolName"] in _OURS else turn
