"""A peon-mem project's `.peon` folder, or the global brain."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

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
from munshi_peon.shapes import KINDS, normalized

_MEMORIES = "memories.jsonl"
_HOME = "Library/Application Support/Peon"  # On Linux too.
_LISTS = {
    "decisions.md": "decision",
    "preferences.md": "preference",
    "open-questions.md": "open_question",
    "artifacts.md": "artifact",
}
_TOOLS = Toolbox(shells=("Bash",), writers=("Edit", "MultiEdit", "Write", "NotebookEdit"))
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Score(msgspec.Struct, frozen=True):
    importance: _Share = 0.5
    confidence: _Share = 0.82


class _Memory(msgspec.Struct, rename="camel"):
    id: str
    type: str
    content: str
    scope: str = "project"
    status: Literal["active", "stale", "conflicted", "superseded", "archived"] = "active"
    score: _Score = _Score()
    entities: tuple[str, ...] = ()
    created_at: Stamp | None = None
    updated_at: Stamp | None = None
    superseded_by: str | None = None
    summarized_by: str | None = None
    pinned: bool | None = None


class _Event(msgspec.Struct, rename="camel"):
    id: str
    session_id: str
    type: str
    content: str
    created_at: Stamp
    role: str | None = None


class _State(msgspec.Struct, rename="camel"):
    last_processed_event_id: str | None = None
    last_processed_at: Stamp | None = None


class Brain(Format):
    """The importer for peon-mem's store."""

    name, title, aliases, order = "peon-mem", "peon-mem", ("peon",), 10

    def recognises(self, path: Path) -> bool:
        return bool(_project_brain(path) or _global_brain(path))

    def places(self, project: Path) -> Iterator[Path]:
        home = Path.home() / _HOME
        yield from (home, project / ".peon")
        if (listed := home / "projects.json").exists():
            folders = self.parsed(self.text(listed), list[str], listed)
            yield from (Path(folder, ".peon") for folder in folders)

    def read(self, path: Path) -> Iterator[Item]:
        if brain := _project_brain(path):
            origin = str(brain.parent if brain.name == ".peon" else brain)
            memories = list(self.rows(brain / "brain" / _MEMORIES, _Memory))
            yield from self._turns(brain, origin)
            yield from (_belief(memory, origin) for memory in memories)
            yield from self._deleted(brain / "brain", memories, origin)
        elif file := _global_brain(path):
            yield from (_belief(memory, None) for memory in self.rows(file, _Memory))
        else:
            raise InputError(f"{path} holds no peon-mem brain.", hint="Name a `.peon` folder.")

    def _turns(self, brain: Path, origin: str) -> Iterator[Turn]:
        """Yield the recorded turns. `tool-calls.jsonl` is skipped, as it only repeats events."""
        files = (brain / "raw" / name for name in ("messages.jsonl", "events.jsonl"))
        events = sorted(
            (e for f in files for e in self.rows(f, _Event)), key=lambda e: e.created_at
        )
        saved = brain / "brain/processing-state.json"
        state = self.parsed(self.text(saved), _State, saved) if saved.exists() else _State()
        cursor = (e.created_at for e in events if e.id == state.last_processed_event_id)
        processed, agents = next(cursor, state.last_processed_at), dict[str, str]()
        for event in events:
            if event.type == "session_started":
                agents[event.session_id] = event.content.removeprefix("Session started for ")[:60]
            elif event.type != "session_ended" and (turn := _turn(event)):
                yield msgspec.structs.replace(
                    turn,
                    id=event.id,
                    session=event.session_id,
                    at=event.created_at,
                    agent=agents.get(event.session_id) or self.name,
                    origin=origin,
                    dreamt=bool(processed and event.created_at <= processed),
                )

    def _deleted(self, folder: Path, memories: list[_Memory], origin: str) -> Iterator[Item]:
        """Yield the deletions: whatever is in a backup or a list, but in no belief.

        peon-mem keeps no tombstones.
        """
        if not memories:  # A file that was lost or emptied is no sign that all was deleted.
            return
        raw = (folder / _MEMORIES).read_text("utf-8", "replace")  # With any unreadable lines.
        ids, held = {*re.findall(r"mem_\w+", raw)}, {normalized(m.content) for m in memories}
        backups = sorted(folder.glob("backups/memories-*.jsonl"))
        former = {m.id: m.content for file in backups for m in self.rows(file, _Memory)}
        for name, kind in _LISTS.items():
            listed = self.text(folder / name) if (folder / name).exists() else ""
            former |= {_id_of(kind, text): text for text in re.findall(r"(?m)^- (.+)", listed)}
        for known, text in former.items():
            if known not in ids and normalized(text) not in held:
                yield SourceDeletion(id=known, text=text, origin=origin)


def _project_brain(path: Path) -> Path | None:
    marks = (f"brain/{_MEMORIES}", "raw/messages.jsonl", "raw/events.jsonl")
    folders = (path / ".peon", path, *(path.parents[1:2] if path.name == _MEMORIES else ()))
    return next((folder for folder in folders if any((folder / m).is_file() for m in marks)), None)


def _global_brain(path: Path) -> Path | None:
    files = (path / "global" / _MEMORIES, path / _MEMORIES, path)
    return next((f for f in files if f.parts[-2:] == ("global", _MEMORIES) and f.is_file()), None)


def _id_of(kind: str, text: str) -> str:
    """Compute a memory's id as peon-mem does: 32-bit FNV-1a over UTF-16 units."""
    value = 0x811C9DC5
    for unit in memoryview(f"{kind}:{normalized(text)}".encode("utf-16-le")).cast("H"):
        value = (value ^ unit) * 0x01000193 & 0xFFFFFFFF
    return f"mem_{kind}_{value:08x}"


def _turn(event: _Event) -> Turn | None:
    if event.type == "message":
        role: Any = event.role if event.role in ("user", "assistant") else "tool"
        return Turn(text=event.content, role=role)
    if event.type == "assistant_summary":
        return Turn(text=event.content, role="assistant")
    if event.type != "tool_use":
        return Turn(text=event.content, role="note", standing="agent")
    call = event.content.partition("\nOutput:")[0]  # Its input may be truncated JSON.
    tool = call.partition("\n")[0].rpartition(": ")[2]
    found = re.findall(r'"(\w+)": ?"((?:[^"\\]|\\.)*)', call)
    return _TOOLS.turn(tool, {key: re.sub(r'\\(["\\/])', r"\1", value) for key, value in found})


def _belief(memory: _Memory, origin: str | None) -> SourceBelief:
    obsolete = memory.status == "superseded" and not memory.superseded_by
    return SourceBelief(
        id=memory.id,
        claim=Claim(
            text=memory.content,
            kind=KINDS.get(memory.type, "fact"),
            confidence=memory.score.confidence,
            importance=memory.score.importance,
            entities=memory.entities,
            tags=("timeline",) if memory.type == "timeline" else (),
        ),
        origin=origin,
        everywhere=origin is None or memory.scope == "global",
        status="contested" if memory.status == "conflicted" else memory.status,
        at=memory.created_at,
        updated=memory.updated_at,
        superseded_by=memory.superseded_by or memory.summarized_by,
        merged=bool(memory.summarized_by and not memory.superseded_by),
        pinned=bool(memory.pinned),
        note="obsolete in peon-mem" if obsolete else None,
    )
