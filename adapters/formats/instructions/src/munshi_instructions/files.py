"""Finding those files, and the project that each speaks for."""

import hashlib
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from munshi import Claim, Format, InputError, Item, Kind, SourceBelief, json_lines
from munshi_instructions.items import Said, things_said

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
_INDEX = "MEMORY.md"
_MOST_BYTES = 1_000_000  # Parsing Markdown takes hundreds of times its size in memory.
_KINDS: dict[str, Kind] = {"user": "identity", "feedback": "preference", "reference": "artifact"}
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---(?:\n|\Z)", re.DOTALL)
_POINTER = re.compile(r"\[[^\]]*\]\(([^)]+\.md)\)")


class Instructions(Format):
    name, title, order = "instructions", "Markdown", 70
    aliases = ("claude-md", "agents-md", "gemini-md")

    def recognises(self, path: Path) -> bool:
        """A repository is taken for its commits, unless this format is named."""
        return (
            bool(_files(path))
            and not (path / ".git").exists()
            and (path.is_dir() or _is_note(path) or path.name.upper() in map(str.upper, _NAMES))
        )

    def places(self, project: Path) -> Iterator[Path]:
        folders = (project, project / ".claude", *_homes())
        yield from (folder / name for folder in folders for name in _NAMES)
        yield from sorted(_homes()[0].glob("projects/*/memory"))

    def read(self, path: Path) -> Iterator[Item]:
        if not (files := _files(path)):
            raise InputError(f"{path} holds none of {', '.join(_NAMES)}.", hint="Name a file.")
        for file in files:
            everywhere, note = file.parent in _homes(), _is_note(file)
            origin = None if everywhere else _worked_in(file.parent) if note else _project(file)
            for said, kind in self._said(file, "fact" if note else "rule"):
                yield SourceBelief(
                    id=hashlib.sha256(" ".join(said.in_context.split()).encode()).hexdigest()[:20],
                    claim=Claim(text=said.in_context, kind=kind),
                    origin=origin,
                    everywhere=everywhere,
                    status="waiting",
                    author="agent" if note else "outside",
                    at=datetime.fromtimestamp(file.stat().st_mtime, UTC),
                    note=f"it comes from {file.name}, line {said.line}",
                )

    def _said(self, file: Path, kind: Kind) -> Iterator[tuple[Said, Kind]]:
        text = self.text(file, _MOST_BYTES)
        if front := _FRONT_MATTER.match(text):
            text = "\n" * front[0].count("\n") + text[front.end() :]
            if _is_note(file) and (named := re.search(r"(?m)^\s*type: *\W?(\w+)", front[1])):
                if text.strip():  # A note with a type is one memory.
                    line = front[0].count("\n") + 1
                    yield Said(text.strip(), (), line), _KINDS.get(named[1], kind)
                return
        for said in things_said(text):
            pointer = file.name == _INDEX and _POINTER.match(said.text)
            if re.fullmatch(r"(?:@\S+\s*)+", said.text):
                problem = (
                    f"{file}, line {said.line}, includes another file, which was not followed."
                )
                self.skip(InputError(problem, hint="Import that file too."))
            elif not (pointer and (file.parent / pointer[1]).exists()):
                yield said, kind


def _homes() -> list[Path]:
    """Where each host keeps instructions for every project. Claude Code's is first."""
    home, get = Path.home(), os.environ.get
    folders = (
        get("CLAUDE_CONFIG_DIR") or home / ".claude",
        get("CODEX_HOME") or home / ".codex",
        Path(get("GEMINI_CLI_HOME") or home, ".gemini"),
        get("PI_CODING_AGENT_DIR") or home / ".pi/agent",
    )
    return [Path(each).expanduser().resolve() for each in folders]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".md" else []
    if _is_note(path / _INDEX):
        return sorted(path.glob("*.md"))
    named = (folder / name for folder in (path, path / ".claude") for name in _NAMES)
    return [file for file in named if file.is_file()]


def _is_note(file: Path) -> bool:
    folder = file.parent
    return (folder / _INDEX).is_file() or (folder.name, folder.parent.parent.name) == (
        "memory",
        "projects",
    )


def _project(file: Path) -> str:
    return str(file.parent.parent if file.parent.name == ".claude" else file.parent)


def _worked_in(notes: Path) -> str:
    """The folder's name cannot be made a path again, but a transcript beside it has one."""
    for transcript in sorted(notes.parent.glob("*.jsonl")):
        # A line that cannot be read is for the transcript's own import to report.
        for _, row in islice(json_lines(transcript, lambda _: None), 50):
            if isinstance(row.get("cwd"), str):
                return str(row["cwd"])
    return notes.parent.name
