"""Importing the chats that Gemini CLI keeps."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import HostSession, Stamp, Transcripts, Turn
from munshi_gemini_cli.compression import FIXED_REPLY
from munshi_gemini_cli.headless import project_folder, was_not_typed
from munshi_gemini_cli.turns import NAME, prompt_turn, tool_turn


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
    """The header, a message, or the note that the chat was resumed."""

    session_id: str = ""
    kind: str = "main"
    id: str = ""
    type: str = ""
    timestamp: Stamp | None = None
    content: str | list[_Part] = ""
    tool_calls: list[_Call] = []
    tokens: dict[str, int | None] | None = None
    amended: dict[str, Any] | None = msgspec.field(default=None, name="$set")


class Chats(Transcripts):
    """The importer for Gemini CLI's chats.

    A `$patch` row is skipped: it trims the model's history, but what was said was still said.
    """

    name = NAME
    title = "Gemini CLI"
    mark = b'"projectHash"'

    def turns(self, file: Path) -> Iterator[Turn]:
        """Yield a chat's turns, joining the model's messages into one reply as its hook does."""
        replies: list[Turn] = []
        for turn in chain(self._messages(file), [None]):
            if replies and (turn is None or turn.role == "user"):
                yield replace(replies[-1], text="\n".join(reply.text for reply in replies))
                replies = []
            if turn and turn.role == "assistant":
                replies.append(turn)
            elif turn:
                yield turn

    def _messages(self, file: Path) -> Iterator[Turn]:
        header, seen = _Row(), set[str]()
        origin, first = _origin(file), True
        for row in self._latest(file):
            header = row if row.session_id else header
            first = bool(row.session_id or row.amended) or (first and row.type != "gemini")
            about = {"session": header.session_id, "at": row.timestamp, "origin": origin}
            for turn in _turns(row, header.kind != "main") if header.session_id else ():
                if turn.id and turn.id not in seen:
                    seen.add(turn.id)
                    # A subagent's chat lies in a folder that is named for its parent's session.
                    parent = file.resolve().parent.name if header.kind != "main" else None
                    opens = first and turn.role == "user"
                    headless = opens and was_not_typed(turn.text, row.timestamp, file)
                    yield replace(turn, headless=headless, parent=parent, **about)

    def costs(self, folder: Path) -> Iterator[HostSession]:
        for file in sorted(folder.glob("*/chats/*.jsonl")):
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
            return not copying and _is_wanted(row)

        for row in self.rows(file, _Row, is_wanted):
            if previous and (row.id != previous.id or not previous.id):
                yield previous
            previous = row
        yield from filter(None, [previous])


def _is_wanted(row: dict[str, Any]) -> bool:
    resumed = isinstance(row.get("$set"), dict) and "sessionId" in row["$set"]
    return resumed or "projectHash" in row or row.get("type") in ("user", "gemini")


def _origin(file: Path) -> str | None:
    """Return a chat's project. The chat has only a hash of it, but a folder above has the path."""
    folder = project_folder(file)
    return (folder / ".project_root").read_text("utf-8-sig").strip() if folder else None


def _turns(row: _Row, delegated: bool) -> Iterator[Turn]:
    parts = [_Part(row.content)] if isinstance(row.content, str) else row.content
    text = "".join(part.text for part in parts if not part.thought)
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
