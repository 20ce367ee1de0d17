"""Prompts and answers as turns. Hooks and transcripts share this, so that the two match."""

import json
import re
from typing import Any

from munshi import Toolbox, Turn

NAME = "codex"
ASKS = "request_user_input"
TOOLS = Toolbox(shells=("Bash",), writers=("apply_patch",))

_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
# An editor or the app puts the selection, open tabs, files and comments before this heading.
_REQUEST = re.compile(r"(?m)^#{1,2} My request(?: for Codex)?:[ \t]*")
_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REPLY = re.compile(r"(?s)<(send_user_message_question_reply)>(.*)</\1>")
_BY_HOST = re.compile(
    r"<(?:environment_context|user_instructions|turn_aborted|user_shell_command|user_action|skill)>"
    r"|# AGENTS\.md instructions|Generate a file named AGENTS\.md that serves as"
)
_BEFORE_PLAN = re.compile(
    r"PLEASE IMPLEMENT THIS PLAN:\s*|A previous agent produced the plan below[^\n]*\s*"
)
_RELAYED = re.compile(r"<(?:codex_\w+|heartbeat|subagent_notification|hook_prompt)[\s>]")


def prompt_turn(text: str) -> Turn | None:
    """Make a turn of the user's part of a prompt, or return None if it has no such part."""
    text = text.strip()
    if _RELAYED.match(text):
        return Turn(text=text, role="user", standing="agent")
    if _BY_HOST.match(text):
        return None
    *context, own = _REQUEST.split(text) if text.startswith(("#", "<")) else [text]
    own = "" if not context and own.startswith(_CONTEXT) else own.strip()
    if (reply := _REPLY.fullmatch(own)) and isinstance(given := decoded(reply[2]), list):
        pairs = (each for each in given if isinstance(each, dict))
        return TOOLS.answers((str(x.get("question", "")), str(x.get("answer", ""))) for x in pairs)
    if lead := _BEFORE_PLAN.match(own):
        return Turn(text=own[lead.end() :], role="user", standing="agent")
    return Turn(text=own, role="user") if own else None


def answer_turn(call: str | None, arguments: Any, result: Any) -> Turn | None:
    """Make a turn of the answers to an agent's questions, less any that it asked as a secret."""
    match arguments, decoded(result):
        case {"questions": list(questions)}, {"answers": dict(answers)}:
            answered = []
            for asked in questions:
                if isinstance(asked, dict) and not asked.get("isSecret"):
                    given = (answers.get(asked.get("id")) or {}).get("answers", ())
                    said = "\n".join(str(each).removeprefix("user_note: ") for each in given)
                    answered.append((str(asked.get("question", "")), said))
            return TOOLS.answers(answered, call and f"{call}:said")
    return None


def patched_files(patch: str) -> list[str]:
    return [name.strip() for name in re.findall(_PATCHED, patch)]


def decoded(value: Any) -> Any:
    """Return what a string of JSON holds. Anything else is returned as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
