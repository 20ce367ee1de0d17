"""The tokens that each session used, from its transcripts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from munshi import HostSession, json_lines, parse_time
from munshi_claude_code.transcripts import ClaudeTranscripts


def sessions(projects: Path) -> Iterator[HostSession]:
    transcripts = ClaudeTranscripts()  # It reads a folder's forks once.
    for file in sorted(projects.glob("*/*.jsonl")):
        first: dict[str, Any] | None = None
        replies: dict[str, dict[str, Any]] = {}  # A reply is written once for each of its blocks.
        for part in [file, *file.with_suffix("").rglob("*.jsonl")]:  # With its subagents'.
            for _, row in json_lines(part, cut=lambda _: None):
                if row.get("type") in ("user", "assistant"):
                    first = first or row
                    if usage := row["message"].get("usage"):
                        replies[row["message"].get("id")] = usage
        if first:
            yield HostSession(
                id=first["sessionId"],
                folder=first["cwd"],
                started=parse_time(first["timestamp"]),
                prompts=sum(turn.role == "user" for turn in transcripts.turns(file)),
                input_tokens=_total(replies, "input_tokens", "cache_creation_input_tokens"),
                cached_tokens=_total(replies, "cache_read_input_tokens"),
                output_tokens=_total(replies, "output_tokens"),
            )


def _total(replies: dict[str, dict[str, Any]], *fields: str) -> int:
    return sum(usage.get(field) or 0 for usage in replies.values() for field in fields)
