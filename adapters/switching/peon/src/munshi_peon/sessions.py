"""The tools that record and consolidate."""

import uuid
from datetime import UTC, datetime
from typing import Any

from munshi import InputError, Memory, NotFoundError, Reply
from munshi_peon.shapes import KINDS, as_json, how_to_accept

_STARTED = "Session started"


def start_session(memory: Memory, projectPath: str, client: str, cwd: str = "", **_: Any) -> str:
    """Open a session in a project. The other recording tools take its sessionId."""
    memory = memory.at(projectPath)
    # The id names the project, so that it still works once this server has been restarted.
    session = f"{memory.project.id}-{uuid.uuid4().hex[:16]}"
    _require_capture(memory)
    memory.log(_STARTED, "tool", session=session, agent=client)
    return as_json({"sessionId": session, "projectPath": memory.project.root})


def record_message(memory: Memory, sessionId: str, role: str, content: str, **_: Any) -> str:
    """Record one message of a session, word for word."""
    event = _record(memory, sessionId, content, "tool" if role == "system" else role)
    return as_json(event | {"type": "message", "role": role})


def record_event(memory: Memory, sessionId: str, type: str, content: str, **_: Any) -> Reply | str:
    """Record something that happened. A decision, preference or open_question becomes a belief."""
    role = "tool" if type == "tool_use" else "assistant"
    event = _record(memory, sessionId, content, role) | {"type": type}
    if type in ("decision", "preference", "open_question"):
        memory = _session(memory, sessionId)[0]
        if proposal := memory.remember(content, kind=KINDS[type]).proposal:
            text = as_json(event | how_to_accept(memory, proposal))
            return Reply(text, [proposal], memory.project.id, settled=lambda _: as_json(event))
    return as_json(event)


def end_session(memory: Memory, sessionId: str, **_: Any) -> str:
    """Close a session, and consolidate if enough is new."""
    memory, session = _session(memory, sessionId)
    memory.dream_if_due()
    root = memory.project.root
    times = {"startedAt": session.started, "endedAt": datetime.now(UTC)}
    return as_json(
        {"id": sessionId, "projectPath": root, "client": session.agent, "cwd": root, **times}
    )


def process_memory(memory: Memory, projectPath: str, reason: str = "", **_: Any) -> str:
    """Consolidate what is new in a project into beliefs, now."""
    return as_json(_process(memory.at(projectPath)))


def maybe_process_memory(
    memory: Memory, projectPath: str, trigger: str, force: bool = False, **_: Any
) -> str:
    """Consolidate only if enough is new, or if forced."""
    memory = memory.at(projectPath)
    gate = memory.dream_gate()
    reason = "threshold_reached" if gate.due else "below_threshold"
    reason = "empty_memory" if not gate.recorded else "forced" if force else reason
    runs = reason in ("forced", "threshold_reached")
    decision = {
        "action": "process" if runs else "skip",
        "reason": reason,
        "trigger": trigger,
        "rawChars": gate.recorded,
        "newChars": gate.new,
        "flushMinChars": gate.needed,
        "estimatedTokens": gate.new // 4,
    }
    result = {"result": _process(memory)} if runs else {}
    return as_json({"status": "processed" if runs else "skipped", "decision": decision, **result})


def _process(memory: Memory) -> dict[str, Any]:
    before = {belief.id for belief in memory.beliefs()}
    dream = memory.dream()
    if dream.failed:
        raise InputError(dream.stopped or dream.parked[0], hint="See `munshi status`.")
    added = [belief for belief in memory.beliefs() if belief.id not in before]

    def changes(verb: str) -> int:
        return sum(change.startswith(verb) for change in dream.changes)

    def texts(*kinds: str) -> list[str]:
        return [belief.text for belief in added if belief.kind in kinds]

    return {
        "status": "processed",
        "model": dream.model or "none",
        "estimatedTokens": dream.tokens,
        "applied": {
            "summary": " ".join(texts("summary")),
            "decisions": texts("decision"),
            "preferences": texts("preference", "rule"),
            "openQuestions": texts("question"),
            "artifacts": texts("artifact"),
            "timeline": [],
        },
        "stats": {
            "operationsEmitted": len(dream.changes),
            "superseded": changes("supersede"),
            "obsoleted": changes("mark"),
            "recordsAdded": len(added),
            "merged": changes("merge"),
        },
        "capped": bool(dream.stopped),
    }


def _session(memory: Memory, reference: str) -> tuple[Memory, Any]:
    """Find a session by its id, and return it with the memory of its project."""
    scope = reference.partition("-")[0]
    if any(scope in project.scopes for project in memory.projects()):
        memory = memory.named(scope)
    for session in memory.sessions():
        if session.id == reference:
            return memory, session
    raise NotFoundError(f"there is no session {reference!r}.", hint="Call start_session first.")


def _record(memory: Memory, reference: str, content: str, role: Any) -> dict[str, Any]:
    memory, session = _session(memory, reference)
    _require_capture(memory)
    turn = memory.log(content, role, session=reference, agent=session.agent)
    return {"id": turn.id, "sessionId": reference, "content": turn.text, "createdAt": turn.at}


def _require_capture(memory: Memory) -> None:
    if not memory.project.capture:
        raise InputError("capture is off in this project.", hint="Carry on without recording.")
