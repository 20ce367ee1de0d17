"""Importing the chats that Gemini CLI keeps."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import HostSession, InputError, Stamp, Transcripts, Turn
from munshi_gemini_cli.compression import FIXED_REPLY
from munshi_gemini_cli.headless import command_behind, was_not_typed
from munshi_gemini_cli.projects import origin_of
from munshi_gemini_cli.turns import NAME, is_steering, prompt_turn, tool_turn

_IDLE_ROWS = ("info", "warning", "error", "$set", "$patch")
_MAX_OLD_CHAT_BYTES = 200_000_000


class _Call(msgspec.Struct):
    id: str
    name: str
    status: str
    args: Any = None
    result: list[dict[str, Any]] | None = None


class _Part(msgspec.Struct):
    text: str = ""
    thought: bool = False


class _Row(msgspec.Struct, rename="camel"):
    """The header, a message, a rewind, or the note that the chat was resumed."""

    session_id: str = ""
    project_hash: str = ""
    kind: str = "main"
    id: str = ""
    type: str = ""
    timestamp: Stamp | None = None
    content: str | list[_Part] = ""
    tool_calls: list[_Call] = []
    tokens: dict[str, int | None] | None = None
    amended: dict[str, Any] | None = msgspec.field(default=None, name="$set")
    rewind_to: str = msgspec.field(default="", name="$rewindTo")


class Chats(Transcripts):
    """The importer for Gemini CLI's chats.

    A `$patch` row is skipped: it trims the model's history, but what was said was still said.
    """

    name = NAME
    title = "Gemini CLI"
    mark = b'"projectHash"'
    patterns = (*Transcripts.patterns, "session-*.json")
    beside = ("logs.json", "shell_history", "bin/*", "tool-outputs/*/*", "memory/*", "plans/*")

    def turns(self, file: Path) -> Iterator[Turn]:
        """Yield a chat's turns, joining the model's messages into one reply as its hook does."""
        replies: list[Turn] = []
        for turn, opens in chain(self._messages(file), [(None, True)]):
            if replies and (opens or (turn and turn.rewound != replies[-1].rewound)):
                yield replace(replies[-1], text="\n".join(reply.text for reply in replies))
                replies = []
            if turn and turn.role == "assistant":
                replies.append(turn)
            elif turn:
                yield turn

    def _messages(self, file: Path) -> list[tuple[Turn | None, bool]]:
        """List a chat's turns, each with whether it is a prompt that a new reply follows."""
        header, first, named = _Row(), True, set[str]()
        found: dict[str, tuple[Turn, bool]] = {}
        before: dict[str, int] = {}  # How many turns came before each row.
        for row in self._latest(file):
            header = row if row.session_id else header
            first = bool(row.session_id or row.amended) or (first and row.type != "gemini")
            before.setdefault(row.id, len(found))
            named.update(_paths(row))
            kept = before.get(row.rewind_to, len(found))
            for id in list(found)[kept:] if row.rewind_to else ():
                found[id] = (replace(found[id][0], rewound=True), found[id][1])
            for turn in _turns(row, header.kind != "main") if header.session_id else ():
                opens = row.type == "user" and not is_steering(_text(row))
                turn = replace(turn, session=header.session_id, at=row.timestamp)
                if turn.id and turn.id not in found:
                    found[turn.id] = (_as_typed(turn, file, first) if opens else turn, opens)
        # A subagent's chat lies in a folder that is named for its parent's session.
        parent = file.resolve().parent.name if header.kind != "main" else None
        origin = origin_of(file, header.project_hash, sorted(named))
        return [(replace(x, parent=parent, origin=origin), opens) for x, opens in found.values()]

    def costs(self, folder: Path) -> Iterator[HostSession]:
        for file in sorted(folder.glob("*/chats/*.json*")):
            usages = {row.id: row.tokens for row in self._latest(file) if row.tokens}.values()
            prompts = [turn for turn in self.turns(file) if turn.role == "user"]
            if prompts and prompts[0].at and prompts[0].origin:
                cached = sum(usage.get("cached") or 0 for usage in usages)
                yield HostSession(
                    id=prompts[0].session,
                    folder=prompts[0].origin,
                    started=prompts[0].at,
                    prompts=len(prompts),
                    input_tokens=sum(usage.get("input") or 0 for usage in usages) - cached,
                    cached_tokens=cached,
                    output_tokens=sum(usage.get("output") or 0 for usage in usages),
                )

    def _latest(self, file: Path) -> Iterator[_Row]:
        """Yield the last version of each row. A message is written again whenever it grows.

        What a compression appends is left out: nobody said it, or it was said before.
        """
        previous: _Row | None = None
        copying = False

        def is_wanted(row: dict[str, Any]) -> bool:
            nonlocal previous, copying
            if row.get("type") == "gemini" and row.get("content") == [{"text": FIXED_REPLY}]:
                previous, copying = None, True  # The previous row was the summary.
            copying = copying and "type" in row
            return not copying and self._is_wanted(row)

        for row in self._rows(file, is_wanted):
            if previous and (row.id != previous.id or not previous.id):
                yield previous
            previous = row
        yield from filter(None, [previous])

    def _rows(self, file: Path, wanted: Callable[[Any], bool]) -> Iterator[_Row]:
        """Yield a chat's rows. An older chat is one JSON document, with a list of messages."""
        if file.suffix != ".json":
            yield from self.rows(file, _Row, wanted)
        elif not self.live:
            try:
                chat = self.parsed(self.text(file, _MAX_OLD_CHAT_BYTES), dict[str, Any], file)
            except InputError as error:
                return self.skip(error)
            messages = chat.pop("messages", None)
            rows = [chat, *(messages if isinstance(messages, list) else ())]
            yield from self.shaped(rows, _Row, f"{file}, entry {{n}}", wanted)

    def _is_wanted(self, row: dict[str, Any]) -> bool:
        resumed = isinstance(row.get("$set"), dict) and "sessionId" in row["$set"]
        if resumed or "projectHash" in row or "$rewindTo" in row:
            return True
        kind = row.get("type") or next((key for key in row if key.startswith("$")), None)
        return self.wants(kind, ("user", "gemini"), _IDLE_ROWS, "row")


def _as_typed(prompt: Turn, file: Path, first: bool) -> Turn:
    """Return a prompt as the slash command that it came from, or marked if a script sent it."""
    if typed := command_behind(prompt.text, prompt.at, file, prompt.session):
        return replace(prompt, text=typed)
    return replace(prompt, headless=first and was_not_typed(prompt.text, prompt.at, file))


def _paths(row: _Row) -> Iterator[str]:
    given = (call.args for call in row.tool_calls if isinstance(call.args, dict))
    return (str(value) for each in given for key, value in each.items() if key.endswith("path"))


def _text(row: _Row) -> str:
    parts = [_Part(row.content)] if isinstance(row.content, str) else row.content
    return "".join(part.text for part in parts if not part.thought)


def _turns(row: _Row, delegated: bool) -> Iterator[Turn]:
    text = _text(row)
    if row.type == "gemini" and text:
        speaker = "subagent" if delegated else None
        yield Turn(text=text, role="assistant", id=row.id, speaker=speaker)
    elif not delegated and (prompt := prompt_turn(text)):
        yield replace(prompt, id=row.id)
    for call in row.tool_calls:
        if call.status in ("success", "error") and call.result:
            response = call.result[0].get("functionResponse", {}).get("response", {})
            if turn := tool_turn(
                call.name, call.args, response.get("output"), response.get("error")
            ):
                yield replace(turn, id=call.id)
