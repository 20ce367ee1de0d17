"""Recognition of the prompts that Claude Code sends to itself on a schedule.

The hook's payload looks like a typed prompt's, and the transcript row that marks it is usually
written after the hook has answered. So the prompt is compared with what was scheduled earlier.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

_SCHEDULER = re.compile(r"cron|schedul|wakeup", re.IGNORECASE)
_PROMPT_FIELD = re.compile(rb'"prompt": ?"')
_TASKS_FILE = ".claude/scheduled_tasks.json"
_BLOCK_BYTES = 1 << 20
_NEIGHBOURS, _NEIGHBOUR_BYTES = 6, 8 << 20
_JUST_NOW, _FLUSH_SECONDS = 2.0, 0.25


def is_scheduled(prompt: str, prompt_id: str | None, transcript: str | None, project: str) -> bool:
    """Say whether the host sent this prompt, and not a person."""
    prompt, tasks = prompt.strip(), Path(project, _TASKS_FILE)
    if transcript and prompt_id and (row := _own_row(Path(transcript), prompt, prompt_id)):
        return bool(row.get("isMeta"))
    with suppress(FileNotFoundError, NotADirectoryError):
        if prompt in _saved_prompts(tasks):
            return True
        # A task that runs once leaves this file as it fires, just before the transcript says so.
        if 0 <= time.time() - tasks.stat().st_mtime < _JUST_NOW:
            time.sleep(_FLUSH_SECONDS)
    if not transcript:
        return False
    own = Path(transcript)
    searched = [(own, None), *((path, _NEIGHBOUR_BYTES) for path in _neighbours(own))]
    return any(hash(prompt) in _index(path).update(path, limit) for path, limit in searched)


@dataclass
class _Index:
    """The prompts that one transcript schedules. The daemon reads each part of it only once."""

    offset: int = 0
    hashes: set[int] = field(default_factory=set)

    def update(self, path: Path, max_bytes: int | None) -> set[int]:
        """Read the transcript's new rows, and return the hashes of all its scheduled prompts."""
        size = _size(path)
        start = self.offset if self.offset <= size else 0
        start = max(start, size - max_bytes) if max_bytes else start
        for row in _rows_with(_PROMPT_FIELD, path, start):
            self.hashes.update(hash(prompt.strip()) for prompt in _scheduled_in(row))
        # The end is read again, since its last row may be unfinished or may be taken back.
        if not max_bytes:
            self.offset = max(0, size - _BLOCK_BYTES)
        return self.hashes


@lru_cache(256)
def _index(path: Path) -> _Index:
    return _Index()


def _own_row(transcript: Path, prompt: str, prompt_id: str) -> dict[str, Any] | None:
    """Find the prompt's row. Tool results and expanded skills have the same id, but other text."""
    start = max(0, _size(transcript) - _BLOCK_BYTES)
    for row in _rows_with(re.compile(re.escape(prompt_id.encode())), transcript, start):
        texts = (str(block.get("text", "")).strip() for block in _blocks(row))
        if row.get("promptId") == prompt_id and prompt in texts:
            return row
    return None


def _saved_prompts(tasks: Path) -> list[str]:
    """List the prompts of durable tasks, which any later session in the project may be sent."""
    try:
        return [task["prompt"].strip() for task in json.loads(tasks.read_bytes())["tasks"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []  # The host can run nothing from such a file either.


def _neighbours(transcript: Path) -> list[Path]:
    """List the latest other transcripts, since a schedule outlives `/clear` and `/resume`."""
    found = chain(transcript.parent.glob("*.jsonl"), transcript.with_suffix("").glob("*/*.jsonl"))
    dated = []
    for path in found:
        with suppress(FileNotFoundError):
            dated += [(path.stat().st_mtime, path)] if path != transcript else []
    return [path for _, path in sorted(dated, reverse=True)[:_NEIGHBOURS]]


def _scheduled_in(row: dict[str, Any]) -> Iterator[str]:
    match row:
        case {"subtype": "scheduled_task_fire", "prompt": str(prompt)}:
            yield prompt
    for block in _blocks(row):
        match block:
            case {"type": "tool_use", "name": str(name), "input": {"prompt": str(prompt)}}:
                if _SCHEDULER.search(name):
                    yield prompt


def _blocks(row: dict[str, Any]) -> list[dict[str, Any]]:
    match row:
        case {"message": {"content": str(text)}}:
            return [{"text": text}]
        case {"message": {"content": list(blocks)}}:
            return [block for block in blocks if isinstance(block, dict)]
    return []


def _rows_with(mark: re.Pattern[bytes], path: Path, start: int) -> Iterator[dict[str, Any]]:
    """Decode only the lines that hold a mark, which keeps a long transcript quick to search."""
    if not _size(path):
        return
    with path.open("rb") as file:
        file.seek(start)
        while block := file.read(_BLOCK_BYTES) + file.readline():
            end = 0
            while match := mark.search(block, end):
                found = match.start()
                end = block.find(b"\n", found) + 1 or len(block)
                try:
                    row = json.loads(block[block.rfind(b"\n", 0, found) + 1 : end])
                except (ValueError, RecursionError):
                    continue  # The first and the last may be parts of lines.
                if isinstance(row, dict):
                    yield row


def _size(path: Path) -> int:
    """Return a transcript's size, or 0 if it does not exist, as at a session's first prompt."""
    return path.stat().st_size if path.is_file() else 0
