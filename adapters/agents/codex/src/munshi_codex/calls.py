"""Tool calls as turns, from the items of a new transcript or the model's calls in an older one."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from munshi import Turn
from munshi_codex.rows import Payload, Ran
from munshi_codex.turns import ASKS, TOOLS, answer_turn, decoded, patched_files

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell")
_EXIT = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")
_REFUSED = re.compile(r"[^\n]{0,40}\b(?:failed|rejected|error)\b", re.IGNORECASE)


def command_turn(call: str, command: list[str] | str, error: str | None) -> Turn | None:
    if isinstance(command, list):
        words = list(map(str, command))
        by_shell = len(words) > 2 and re.fullmatch(r"-l?c|-Command|/c", words[-2])
        command = words[-1] if by_shell else " ".join(words)
    return TOOLS.turn("Bash", {"command": command}, call=call, error=error)


def patch_turn(call: str, ran: Ran) -> Turn | None:
    error = (ran.stderr or "") if ran.status in ("failed", "declined") else None
    return TOOLS.turn("apply_patch", None, call=call, error=error, files=[*ran.changes])


@dataclass
class ModelCalls:
    """Pairs the calls that the model wrote with the outputs that it was sent."""

    folder: str
    _open: dict[str, Payload] = field(default_factory=dict)
    _running: dict[str, Payload] = field(default_factory=dict)

    def hear(self, event: Payload) -> Turn | None:
        """Return the turn that an output ends. A long command's ends at a later `write_stdin`."""
        if not event.type.endswith("_output"):
            self._open[event.call_id] = event
            return None
        if not (call := self._open.pop(event.call_id, None)):
            return None
        output = _text(event.output)
        if call.name == "write_stdin":
            process = str(_arguments(call).get("session_id"))
            if not (call := self._running.pop(process, None)):
                return None
        if running := _RUNNING.search(output.partition("Output:")[0]):
            self._running[running[1]] = call
        return self._turn(call, output)

    def _turn(self, call: Payload, output: str) -> Turn | None:
        name, given = call.name or "local_shell", _arguments(call)
        command = given.get("cmd") or given.get("command") or ""
        if name == ASKS:
            return answer_turn(call.call_id, given, output)
        patch = str(call.input or given.get("input", "")) if name == "apply_patch" else ""
        if isinstance(command, list) and command[:1] == ["apply_patch"]:
            patch = str(command[-1])
        if patch:
            files = [str(Path(self.folder, file)) for file in patched_files(patch)]
            error = _error(output, with_code=False)
            return TOOLS.turn("apply_patch", None, call=call.call_id, error=error, files=files)
        if name in _SHELLS:
            return command_turn(call.call_id, command, _error(output, with_code=True))
        if call.namespace:
            name = f"{call.namespace.removesuffix('__')}__{name}"
        return TOOLS.turn(name, given, call=call.call_id)


def _arguments(call: Payload) -> dict[str, Any]:
    return given if isinstance(given := decoded(call.arguments or call.action), dict) else {}


def _text(output: Any) -> str:
    if isinstance(output, dict):
        return _text(output.get("content") or output.get("text"))
    return "\n".join(map(_text, output)) if isinstance(output, list) else str(output or "")


def _error(output: str, *, with_code: bool) -> str | None:
    """Return a call's error. Its output is JSON, text under a header, or a bare refusal."""
    header, marked, printed = output.partition("Output:")
    match decoded(output):
        case {"output": str(printed), "metadata": {"exit_code": int(code)}}:
            pass
        case _ if ended := _EXIT.search(header):
            code, printed = int(ended[1]), printed.removeprefix("\n")
        case _:
            return output if not marked and _REFUSED.match(output) else None
    return (f"Exit code {code}\n{printed}" if with_code else printed) if code else None
