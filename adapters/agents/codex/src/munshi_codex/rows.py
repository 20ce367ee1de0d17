"""The shapes of the rows in Codex's transcripts, old and new."""

from typing import Any

import msgspec

from munshi import Stamp


class Part(msgspec.Struct):
    text: str | None = None


class Ran(msgspec.Struct):
    """What an item and an older event both say of a command or a patch."""

    command: list[str] = []
    exit_code: int | None = None
    aggregated_output: str | None = None
    status: str | None = None
    changes: dict[str, Any] = {}
    stderr: str | None = None

    @property
    def error(self) -> str | None:
        output = self.aggregated_output or ""
        return f"Exit code {self.exit_code}\n{output}" if self.exit_code else None


class Item(Ran):
    type: str = ""
    id: str = ""
    content: list[Part] = []
    text: str = ""
    server: str = ""
    tool: str = ""
    arguments: Any = None


class Payload(Ran):
    """The header, an event, or something that the model was sent or wrote."""

    type: str = "session_meta"
    id: str = ""
    session_id: str = ""
    timestamp: str | None = None
    forked_from_id: str | None = None
    history_base: Any = None
    subagent_history_start_ordinal: int | None = None
    cwd: str = ""
    source: Any = None
    thread_source: Any = None
    turn_attribution: dict[str, Any] | None = None
    history_mode: str = ""
    git: dict[str, Any] | None = None
    turn_id: str = ""
    item: Item | None = None
    message: str = ""
    info: dict[str, Any] | None = None
    num_turns: int = 0
    role: str = ""
    content: list[Part] = []
    call_id: str = ""
    name: str = ""
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None

    @property
    def trigger(self) -> str | None:
        return (self.turn_attribution or {}).get("turn_trigger")


class Undated(msgspec.Struct):
    payload: Payload


class Row(Undated):
    timestamp: Stamp
    ordinal: int | None = None


def text_of(parts: list[Part]) -> str:
    return "\n".join(part.text for part in parts if part.text is not None)
