"""An Eclipse workspace, or a folder of Peon's chat histories."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from munshi import (
    Claim,
    Format,
    InputError,
    Item,
    SourceBelief,
    SourceDeletion,
    Stamp,
    Toolbox,
    Turn,
)

_PLUGINS = Path(".metadata/.plugins")
_PREFERENCES = _PLUGINS / "org.eclipse.core.runtime/.settings/org.sterl.llmpeon.prefs"
_STATE = _PLUGINS / "org.sterl.llmpeon/state"
_KEY = "workspaceGuidelineMemory"  # The only one that is read. Others hold API keys.
_HISTORY = "-history.jsonl"
_TOOLS = Toolbox(shells=(), writers=())


class _Guideline(msgspec.Struct, rename="camel"):
    text: str
    created_at: Stamp | None = None


class _Part(msgspec.Struct):
    text: str | None = None


class _Call(msgspec.Struct):
    name: str
    arguments: str | None = None

    @property
    def parsed_arguments(self) -> dict[str, Any]:
        """The arguments as an object. A model wrote them, so they may be no JSON: then empty."""
        try:
            return msgspec.convert(json.loads(self.arguments or "{}"), dict[str, Any])
        except (ValueError, msgspec.ValidationError):
            return {}


class _Message(msgspec.Struct, rename="camel"):
    type: str
    text: str | None = None
    contents: list[_Part] | None = None
    tool_execution_requests: list[_Call] | None = None


class Workspace(Format):
    """The importer for Eclipse Peon's guidelines and chats."""

    name, title, aliases, order = "eclipse-peon", "Eclipse Peon", ("eclipse",), 20

    def recognises(self, path: Path) -> bool:
        return (_workspace(path) / _PREFERENCES).is_file() or bool(_histories(path))

    def places(self, project: Path) -> list[Path]:
        home = Path.home()
        return [project, project.parent, home / "eclipse-workspace", home / ".peon/state"]

    def read(self, path: Path) -> Iterator[Item]:
        if not self.recognises(path):
            raise InputError(f"{path} holds nothing of Peon's.", hint="Name an Eclipse workspace.")
        guidelines, calls = self._guidelines(_workspace(path) / _PREFERENCES), list[_Call]()
        for file in _histories(path):
            messages = list(self.rows(file, _Message))
            calls += (call for m in messages for call in m.tool_execution_requests or ())
            yield from _turns(file, messages)
        for rule in guidelines or ():
            claim = Claim(text=rule.text, kind="rule")
            yield SourceBelief(id=_id(rule.text), claim=claim, author="user", at=rule.created_at)

        # What a chat added, and the list no longer holds, was removed or replaced. A chat without
        # its list cannot tell which, so if it removed any then none is kept.
        adds = (call for call in calls if call.name in ("memoryAdd", "memoryReplace"))
        added = {str(call.parsed_arguments.get("text", "")) for call in adds}
        removes = any(c.name in ("memoryRemove", "memoryReplace", "memoryReset") for c in calls)
        if removes or guidelines is not None:
            held = {_id(guideline.text) for guideline in guidelines or ()}
            gone = (text for text in sorted(added) if text and _id(text) not in held)
            known = guidelines is not None
            yield from (SourceDeletion(id=_id(t) if known else f"?{_id(t)}", text=t) for t in gone)

    def _guidelines(self, file: Path) -> list[_Guideline] | None:
        import javaproperties

        if not file.is_file():
            return None
        try:
            listed = javaproperties.loads(self.text(file)).get(_KEY) or "[]"
        except ValueError as error:
            raise InputError(f"cannot read {file}: {error}", hint="Mend it in a copy.") from None
        rows = self.parsed(listed, list[Any], f"{_KEY} in {file}")
        return list(self.shaped(rows, _Guideline, f"{file}, guideline {{n}}"))


def _workspace(path: Path) -> Path:
    folders = (path, *path.parents)
    return next((folder.parent for folder in folders if folder.name == ".metadata"), path)


def _histories(path: Path) -> list[Path]:
    if path.name.endswith(_HISTORY):
        return [path]
    folders = (_workspace(path) / _STATE, path / ".peon/state", path / "state", path)
    return sorted({file for folder in folders for file in folder.glob(f"*{_HISTORY}")})


def _turns(file: Path, messages: list[_Message]) -> Iterator[Turn]:
    """Yield a chat's turns. With no ids or times, each is named by its words and dated by file."""
    seen, at = Counter[str](), datetime.fromtimestamp(file.stat().st_mtime, UTC)
    about = {"session": file.name.removesuffix(_HISTORY), "agent": "eclipse-peon", "at": at}
    for turn in filter(None, (turn for message in messages for turn in _turns_of(message))):
        seen[name := _id(f"{turn.role} {turn.text}")] += 1
        yield msgspec.structs.replace(turn, id=f"{name}-{seen[name]}", dreamt=True, **about)


def _turns_of(message: _Message) -> Iterator[Turn | None]:
    parts = [message.text, *(part.text for part in message.contents or ())]
    if (text := "\n".join(filter(None, parts))) and message.type in ("USER", "AI"):
        yield Turn(text=text, role="user" if message.type == "USER" else "assistant")
    for call in message.tool_execution_requests or ():
        yield _TOOLS.turn(call.name, call.parsed_arguments)


def _id(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:20]
