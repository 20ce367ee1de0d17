"""What a hook's input leaves out, read from Copilot CLI's own files."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_TAIL_BYTES = 2 << 20
_EXPANDING_SECONDS = 10
_TYPED_SECONDS = 30  # A first prompt waits for the MCP servers to start.
_FLUSH_SECONDS = 1.0  # It writes its events about a tenth of a second after they happen.


def home(variables: Mapping[str, str] = os.environ) -> Path:
    return Path(variables.get("COPILOT_HOME") or Path.home() / ".copilot").expanduser()


def is_at_terminal(session: str, variables: Mapping[str, str]) -> bool:
    """Say whether a session is open in the terminal interface, which alone lists its sessions.

    A crash leaves its entry behind, but a `copilot -p` that resumes it has no loader process.
    """
    listed = session in _settings(home(variables) / "open-sessions-state.json")
    return listed and "COPILOT_LOADER_PID" in variables


def command_before(prompt: str, variables: Mapping[str, str]) -> tuple[str, bool] | None:
    """Find the slash command that the host may have expanded into a prompt which nobody typed.

    Return it, and whether it was typed only a moment ago.
    """
    typed, age = _history(variables)
    if not typed or not typed[0].startswith("/") or prompt.strip() in typed:
        return None
    return typed[0], age < _EXPANDING_SECONDS


def was_just_typed(line: str, variables: Mapping[str, str]) -> bool:
    typed, age = _history(variables)
    return bool(typed) and typed[0].split() == line.split() and age < _TYPED_SECONDS


def _history(variables: Mapping[str, str]) -> tuple[list[str], float]:
    """List what was typed, the latest first, and say how many seconds ago that one was."""
    file = home(variables) / "command-history-state.json"
    typed = [str(each).strip() for each in _settings(file).get("commandHistory") or ()]
    return typed, time.time() - file.stat().st_mtime if typed else 0


def last_reply(transcript: Path, stopped: int) -> str:
    """Return the main agent's reply in the turn that stopped at this time, or "" if it gave none.

    The transcript also logs each hook's start, which shows that it has caught up.
    """
    deadline = time.monotonic() + _FLUSH_SECONDS
    while True:
        rows = _backwards(transcript)
        if any(_is_stop(row, stopped) for row in rows):
            break
        if time.monotonic() > deadline:
            raise TimeoutError(f"{transcript} lacks the turn's end, so its reply awaits an import")
        time.sleep(0.03)
    for row in rows:
        if row.get("agentId") or row["data"].get("parentToolCallId"):
            continue
        if row["type"] == "user.message":
            break
        if row["type"] == "assistant.message" and row["data"].get("content"):
            return str(row["data"]["content"])
    return ""


def _is_stop(row: dict[str, Any], stopped: int) -> bool:
    started = row["type"] == "hook.start" and row["data"].get("hookType") == "agentStop"
    return bool(started and row["data"]["input"].get("timestamp") == stopped)


def _backwards(transcript: Path) -> Iterator[dict[str, Any]]:
    if not transcript.is_file():
        return
    with transcript.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        lines = file.read().split(b"\n")
    for line in reversed(lines):
        with suppress(ValueError):  # The first line is cut, and the last may be unfinished.
            if isinstance(row := json.loads(line), dict):
                yield row


def _settings(path: Path) -> dict[str, Any]:
    """Read a state file. An account that has had only headless runs has none."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
