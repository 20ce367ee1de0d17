"""Gemini CLI's `/munshi`, and the proof that a person typed it.

The hook gets what a custom command expands to, so ours expands to itself.
"""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from munshi import MunshiError, parse_time
from munshi_gemini_cli.headless import project_folder

DEFINITION = """\
description = "See and correct what Munshi remembers"
prompt = "/munshi {{args}}"
"""
_JUST_NOW = timedelta(seconds=30)


def was_just_typed(prompt: str, chat: Path) -> bool:
    """Say whether the prompt is the last thing that was typed in the project's terminal interface.

    A headless run adds nothing to that log, and another command is logged under its own name.
    """
    if not (folder := project_folder(chat)):
        return False
    try:
        last = json.loads((folder / "logs.json").read_bytes())[-1]
        is_recent = abs(datetime.now(UTC) - parse_time(last["timestamp"])) < _JUST_NOW
        return is_recent and last["message"].split() == prompt.split()
    except (OSError, ValueError, LookupError, TypeError, AttributeError, MunshiError):
        return False  # A project that has had only headless runs has no log.
