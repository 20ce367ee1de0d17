"""What a hook reads from the transcript, because Codex does not tell it."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from munshi import Turn
from munshi_codex.rows import Payload, Undated
from munshi_codex.transcripts import judged
from munshi_codex.turns import prompt_turn

_TAIL_BYTES = 4 << 20


def live_prompt(text: str, transcript: str | None) -> Turn | None:
    """Make a turn of a hook's prompt. Codex has written the turn's start before it calls a hook."""
    if not (transcript and Path(transcript).is_file()):
        # A run with no transcript is `codex exec --ephemeral`.
        return judged(prompt_turn(text), Payload(source=None if transcript else "exec"), None)
    with Path(transcript).open("rb") as file:
        meta = _decoded(file.readline(_TAIL_BYTES))
    starts = (_decoded(line) for line in _last_lines(transcript) if b'"task_started"' in line)
    start = next((event for event in starts if event.type == "task_started"), Payload())
    return judged(prompt_turn(text), meta, start.trigger)


def command_error(transcript: str | None, call: str | None) -> str | None:
    """Return a failed command's error from the transcript, since the hook gets no exit code."""
    if not (call and transcript and Path(transcript).is_file()):
        return None
    for line in _last_lines(transcript):
        if call.encode() in line and b'"CommandExecution"' in line:
            item = msgspec.json.decode(line, type=Undated).payload.item
            if item and item.id == call:
                return item.error
    return None


def _last_lines(transcript: str) -> Iterator[bytes]:
    """Read a transcript's end, last line first."""
    with Path(transcript).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return reversed(file.read().split(b"\n")[1:-1])  # The two ends may be parts of lines.


def _decoded(line: bytes) -> Payload:
    """Decode a row's payload. A row of an unknown shape must not cost the hook its prompt."""
    try:
        return msgspec.json.decode(line, type=Undated).payload
    except msgspec.DecodeError:
        return Payload()
