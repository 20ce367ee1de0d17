"""A message's parts as turns. The plugin and the import share this, so that the two match."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from munshi import Action, Toolbox, Turn

NAME = "opencode"

_TOOLS = Toolbox(shells=("bash",), writers=("edit", "multiedit", "write", "patch", "apply_patch"))
_PATCHED = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$")
# `opencode run` puts an argument that has a space in quotes, and escapes only the quotes in it.
_ARGUMENT = re.compile(r'"(?=[^ ]* )((?:\\"|[^"])*)"')


class _Outcome(msgspec.Struct):
    exit: Any = None
    answers: Any = None


class _Question(msgspec.Struct):
    question: str


class _Asked(msgspec.Struct):
    questions: list[_Question]
    answers: list[list[str]]


class _State(msgspec.Struct):
    status: str = ""
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: _Outcome = msgspec.field(default_factory=_Outcome)


class _Mark(msgspec.Struct):
    typed: str


class _Metadata(msgspec.Struct):
    munshi: _Mark | None = None


class Part(msgspec.Struct):
    type: str
    id: str | None = None
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    tool: str = ""
    state: _State = msgspec.field(default_factory=_State)

    @property
    def is_said(self) -> bool:
        """Whether it is someone's words, and not a file's text or a note that was added."""
        return self.type == "text" and not (self.synthetic or self.ignored) and bool(self.text)


def is_unattended(permission: Any) -> bool:
    """Say whether a session's rules forbid questions, as `opencode run` has them do."""
    rule = {"permission": "question", "pattern": "*", "action": "deny"}
    return isinstance(permission, list) and rule in permission


def prompt_turn(parts: Sequence[Part], *, headless: bool, relayed: bool) -> Turn | None:
    """Make a turn of a prompt. A command is kept as it was typed, without its template."""
    said = [part for part in parts if part.is_said]
    typed = next((part.metadata.munshi.typed for part in said if part.metadata.munshi), None)
    text = typed or "\n".join(part.text for part in said).strip()
    if argument := _ARGUMENT.fullmatch(text):
        text, headless = argument[1].replace('\\"', '"'), True
    turn = Turn(text=text, role="user", standing="agent" if relayed else None, headless=headless)
    return turn if text else None


def reply_turn(part: Part, *, by_subagent: bool) -> Turn | None:
    turn = Turn(text=part.text, role="assistant", speaker="subagent" if by_subagent else None)
    return turn if part.is_said else None


def action(part: Part) -> Action | None:
    return _TOOLS.action(part.tool, part.state.input, files=_files(part))


def tool_turn(part: Part, folder: str) -> Turn | None:
    """Make a turn of a finished call. A command counts as completed whatever its exit code.

    The call's id is not kept, since some models number their calls afresh in each reply.
    """
    state = part.state
    if state.status not in ("completed", "error") or state.error == "Tool execution aborted":
        return None
    if part.tool == "question" and state.metadata.answers:
        return _answers(part)
    error = state.error if state.status == "error" else None
    if part.tool in _TOOLS.shells and state.metadata.exit:
        error = f"Exit code {state.metadata.exit}\n{state.output}"
    files = [str(Path(folder, name)) for name in _files(part)]
    return _TOOLS.turn(part.tool, state.input, error=error, files=files)


def _files(part: Part) -> list[str]:
    given = part.state.input if isinstance(part.state.input, dict) else {}
    if name := given.get("filePath"):
        return [str(name)]
    return [name.strip() for name in _PATCHED.findall(str(given.get("patchText", "")))]


def _answers(part: Part) -> Turn | None:
    """Make a turn of the user's answers."""
    given = part.state.input if isinstance(part.state.input, dict) else {}
    asked = msgspec.convert(given | {"answers": part.state.metadata.answers}, _Asked)
    pairs = zip(asked.questions, asked.answers, strict=False)
    return _TOOLS.answers((each.question, ", ".join(chosen)) for each, chosen in pairs)
