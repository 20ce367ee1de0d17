"""Finding instruction files and memory notes, and the project that each belongs to."""

import hashlib
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from munshi import Claim, Format, InputError, Item, Kind, SourceBelief, json_lines
from munshi_instructions.items import Statement, statements
from munshi_instructions.kinds import kind_of

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
_INDEX = "MEMORY.md"
_MAX_BYTES = 1_000_000  # Parsing Markdown takes hundreds of times its size in memory.
_KINDS: dict[str, Kind] = {"user": "identity", "feedback": "preference", "reference": "artifact"}
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---(?:\n|\Z)", re.DOTALL)
_POINTER = re.compile(r"\[[^\]]*\]\(([^)]+\.md)\)")


class Instructions(Format):
    """The importer for instruction files, such as CLAUDE.md, and Claude Code's memory notes."""

    name, title, order = "instructions", "Markdown", 70
    aliases = ("claude-md", "agents-md", "gemini-md")

    def recognises(self, path: Path) -> bool:
        """Say whether a path holds such files. A repository is left to the git format."""
        return (
            bool(_files(path))
            and not (path / ".git").exists()
            and (path.is_dir() or _is_note(path) or path.name.upper() in map(str.upper, _NAMES))
        )

    def places(self, project: Path) -> Iterator[Path]:
        folders = (project, project / ".claude", *_host_folders())
        yield from (folder / name for folder in folders for name in _NAMES)
        yield from sorted(_host_folders()[0].glob("projects/*/memory"))

    def read(self, path: Path) -> Iterator[Item]:
        if not (files := _files(path)):
            raise InputError(f"{path} holds none of {', '.join(_NAMES)}.", hint="Name a file.")
        for file in files:
            everywhere, note = file.parent in _host_folders(), _is_note(file)
            origin = None if everywhere else _notes_origin(file.parent) if note else _project(file)
            for statement, kind in self._statements(file, "fact" if note else "rule"):
                text = statement.in_context
                yield SourceBelief(
                    id=hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:20],
                    claim=Claim(text=text, kind=kind),
                    origin=origin,
                    everywhere=everywhere,
                    status="waiting",
                    author="agent" if note else "outside",
                    at=datetime.fromtimestamp(file.stat().st_mtime, UTC),
                    note=f"it comes from {file.name}, line {statement.line}",
                )

    def _statements(self, file: Path, kind: Kind) -> Iterator[tuple[Statement, Kind]]:
        text = self.text(file, _MAX_BYTES)
        if front := _FRONT_MATTER.match(text):
            text = "\n" * front[0].count("\n") + text[front.end() :]
            if _is_note(file) and (named := re.search(r"(?m)^\s*type: *\W?(\w+)", front[1])):
                if text.strip():  # A note with a type is one memory.
                    line = front[0].count("\n") + 1
                    yield Statement(text.strip(), (), line), _KINDS.get(named[1], kind)
                return
        for statement in statements(text):
            pointer = file.name == _INDEX and _POINTER.match(statement.text)
            if re.fullmatch(r"(?:@\S+\s*)+", statement.text):
                place = f"{file}, line {statement.line}"
                problem = f"{place}, includes another file, which was not followed."
                self.skip(InputError(problem, hint="Import that file too."))
            elif not (pointer and (file.parent / pointer[1]).exists()):
                yield statement, kind_of(statement) if kind == "rule" else kind


def _host_folders() -> list[Path]:
    """List the folders where hosts keep instructions for every project, Claude Code's first."""
    home, get = Path.home(), os.environ.get
    folders = (
        get("CLAUDE_CONFIG_DIR") or home / ".claude",
        get("CODEX_HOME") or home / ".codex",
        Path(get("GEMINI_CLI_HOME") or home, ".gemini"),
        get("PI_CODING_AGENT_DIR") or home / ".pi/agent",
    )
    return [Path(folder).expanduser().resolve() for folder in folders]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".md" else []
    if _is_note(path / _INDEX):
        return sorted(path.glob("*.md"))
    named = (folder / name for folder in (path, path / ".claude") for name in _NAMES)
    return [file for file in named if file.is_file()]


def _is_note(file: Path) -> bool:
    """Say whether a file is in a folder of Claude Code's auto memory."""
    folder = file.parent
    usual_place = folder.name == "memory" and folder.parent.parent.name == "projects"
    return (folder / _INDEX).is_file() or usual_place


def _project(file: Path) -> str:
    return str(file.parent.parent if file.parent.name == ".claude" else file.parent)


def _notes_origin(notes: Path) -> str:
    """Find the project of a folder of notes.

    The folder's name cannot be turned back into a path, but a transcript beside it has one.
    """
    for transcript in sorted(notes.parent.glob("*.jsonl")):
        # A line that cannot be read is for the transcript's own import to report.
        for _, row in islice(json_lines(transcript, lambda _: None), 50):
            if isinstance(row.get("cwd"), str):
                return str(row["cwd"])
    return notes.parent.name
