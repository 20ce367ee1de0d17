"""Recognition of the prompt of a headless run, which neither a hook nor a chat file marks.

A headless run takes one prompt, so that prompt is the first since Gemini CLI started or resumed
the chat. The terminal interface adds all that is typed to the project's `logs.json` before it
sends it, and a headless run adds nothing.
"""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from munshi import MunshiError, parse_time

_TAIL_BYTES = 1 << 20
_START = re.compile(rb'\{(?:"\$set": ?\{)?"sessionId"')
_REPLY = re.compile(rb'\{"id":[^{\[]*"type": ?"gemini"')
_SAME_MOMENT, _EXPANDING = timedelta(minutes=5), timedelta(seconds=30)


def project_folder(chat: Path) -> Path | None:
    """Find Gemini CLI's folder for the chat's project. A chat that was copied out has none."""
    folders = chat.resolve().parents
    return next((folder for folder in folders if (folder / ".project_root").is_file()), None)


def awaits_first_prompt(chat: Path) -> bool:
    """Say whether the model has yet to answer since the chat was started or resumed."""
    if not chat.is_file():
        return True
    with chat.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        lines = reversed(file.read().split(b"\n"))
    last = next((line for line in lines if _START.match(line) or _REPLY.match(line)), b"")
    return not _REPLY.match(last)


def was_not_typed(prompt: str, at: datetime | None, chat: Path) -> bool:
    """Say whether the project's log lacks the prompt.

    It is matched by words and time, because the log's session ids go stale on `/clear`.
    """
    if not (folder := project_folder(chat)):
        return False
    words, at = _words(prompt), at or datetime.now(UTC)
    try:
        return not any(
            _words(entry["message"]) == words
            and abs(parse_time(entry["timestamp"]) - at) < _SAME_MOMENT
            for entry in reversed(_log(folder))
        )
    except (OSError, ValueError, LookupError, TypeError, MunshiError):
        return True  # A project that has had only headless runs has no log.


def command_behind(prompt: str, at: datetime | None, chat: Path, session: str) -> str | None:
    """Return the slash command that a prompt is the expansion of. Only the log has it as typed."""
    if not (folder := project_folder(chat)):
        return None
    at = at or datetime.now(UTC)
    try:
        entries = _log(folder)
        own = (entry for entry in reversed(entries) if entry.get("sessionId") == session)
        last = next((entry for entry in own if parse_time(entry["timestamp"]) <= at), None)
        if not last or at - parse_time(last["timestamp"]) > _EXPANDING:
            return None
        typed: str = last["message"].strip()
    except (OSError, ValueError, LookupError, TypeError, AttributeError, MunshiError):
        return None
    command = re.fullmatch(r"(?s)/[\w:.-]+(?:\s+(.*))?", typed)
    expanded = command and _words(command[1] or "") in _words(prompt)
    return typed if expanded and was_not_typed(prompt, at, chat) else None


def _log(folder: Path) -> Any:
    status = (folder / "logs.json").stat()
    return _parsed(folder / "logs.json", status.st_mtime_ns, status.st_size)


@lru_cache(1)  # Each prompt of a chat is looked up in it.
def _parsed(file: Path, *version: int) -> Any:
    return json.loads(file.read_bytes())


def _words(prompt: str) -> str:
    """Return a prompt without its @paths and spacing, which the host rewrites."""
    return re.sub(r"@(?:\\ |\S)*|\s", "", prompt)
