"""RemAgent's three tools. `agent_id` names a project, and `db_path` is ignored."""

import json
from datetime import UTC, datetime
from typing import Any

from munshi import Belief, BusyError, InputError, Memory, Tool, Toolset

_HERE = "claude_code"
_DEFAULTS = (_HERE, "default_agent")
_CHARS_PER_TOKEN = 3.8
_GUIDELINES = ("rule", "preference")
_CATEGORIES = (
    "user_preference",
    "coding_standard",
    "architecture_heuristic",
    "operational_directive",
    "domain_constraint",
)
_ROLES: dict[str, Any] = {
    "user": "user",
    "assistant": "assistant",
    "system": "tool",
    "tool": "tool",
}


def remagent_recall(
    memory: Memory, query_context: str = "", max_tokens: int = 6000, agent_id: str = _HERE, **_: Any
) -> str:
    """Recall the rules and facts that hold, and a block for the prompt within max_tokens."""
    memory = _project(memory, agent_id)
    room = int(min(max(max_tokens, 0), 10**6) * _CHARS_PER_TOKEN)
    query = query_context.strip()
    matching = memory.recall(query, budget=room // 2, agent="tool").text if query else ""
    briefing = memory.recall(budget=room - len(matching) - 1, agent="tool").text
    active = [belief for belief in memory.beliefs() if belief.status == "active"]
    rules = [_rule(belief) for belief in active if belief.kind in _GUIDELINES]
    facts = [_fact(belief) for belief in active if belief.kind not in _GUIDELINES]
    dreams = [event.at for event in memory.replay(types=["dream.completed"], only_project=True)]
    return _json(
        status="success",
        agent_id=agent_id,
        query_context=query_context,
        prompt_injection=f"{briefing}\n{matching}".strip(),
        facts=facts,
        rules=rules,
        total_active_facts=len(facts),
        total_active_rules=len(rules),
        last_dream_at=max(dreams, default=None),
    )


def remagent_log(
    memory: Memory,
    role: str,
    content: str,
    session_id: str = _HERE,
    agent_id: str = _HERE,
    **_: Any,
) -> str:
    """Record one turn. Its role is user, assistant, system or tool."""
    if role not in _ROLES:
        raise InputError(f"{role!r} is not a role.", hint=f"Choose from: {', '.join(_ROLES)}.")
    memory = _project(memory, agent_id)
    if not memory.would_record(content):
        return _json(status="skipped", message="Capture is off, or there is nothing to keep.")
    turn = memory.log(content, _ROLES[role], session=session_id)
    return _json(
        status="logged", turn_id=turn.id, session_id=session_id, role=role, timestamp=turn.at
    )


def remagent_dream(memory: Memory, agent_id: str = _HERE, **_: Any) -> str:
    """Consolidate the turns that are new into facts and rules."""
    memory = _project(memory, agent_id)
    before = {belief.version for belief in memory.beliefs()}
    try:
        dream = memory.dream()
    except BusyError as error:
        return _json(status="busy", message=str(error))
    if dream.failed:
        raise InputError(dream.stopped or dream.parked[0], hint="See `munshi status`.")
    if not dream.episodes:
        return _json(status="skipped", message=dream.stopped or "No turns are new.")
    new = [belief for belief in memory.beliefs() if belief.version not in before]
    rules = sum(belief.kind in _GUIDELINES for belief in new)
    waiting = [f"{count} wait in `munshi inbox`."] if (count := len(memory.inbox())) else []
    return _json(
        status="consolidated",
        run_id=dream.id,
        added_facts_count=len(new) - rules,
        updated_rules_count=rules,
        pruned_noise_count=dream.noise,
        estimated_token_savings=dream.tokens_saved,
        reasoning_summary=" ".join([*dream.reasoning, f"Read {dream.episodes} turns.", *waiting]),
        timestamp=datetime.now(UTC),
    )


def _project(memory: Memory, agent_id: str) -> Memory:
    return memory if agent_id in _DEFAULTS else memory.named(agent_id, new=True)


def _fact(belief: Belief) -> dict[str, Any]:
    slotted = belief.entity and belief.attribute and belief.value
    return {
        "id": belief.id,
        "entity": belief.entity if slotted else "project",
        "attribute": belief.attribute if slotted else belief.kind,
        "value": belief.value if slotted else belief.text,
        "confidence": belief.confidence,
        "timestamp": belief.affirmed,
        "source_turn_ids": [evidence.episode for evidence in belief.evidence],
        "superseded_by": None,
        "is_active": True,
    }


def _rule(belief: Belief) -> dict[str, Any]:
    usual = "user_preference" if belief.kind == "preference" else "operational_directive"
    return {
        "id": belief.id,
        "category": belief.category if belief.category in _CATEGORIES else usual,
        "rule": belief.text,
        "rationale": belief.rationale or "",
        "priority": belief.priority,
        "is_active": True,
        "updated_at": belief.affirmed,
    }


def _json(**fields: Any) -> str:
    """Encode fields with `<` escaped, so that stored text holds no tag for a host to read."""
    text = json.dumps(fields, ensure_ascii=False, default=datetime.isoformat)
    return text.replace("<", "\\u003c")


def _text(default: str | None = None) -> dict[str, str]:
    return {"type": "string"} if default is None else {"type": "string", "default": default}


_WHERE = {"agent_id": _text(_HERE), "db_path": _text("remagent_memory.db")}
_TOKENS = {"type": "integer", "default": 6000}

TOOLS = Toolset(
    "remagent",
    [
        Tool(
            remagent_recall,
            {"query_context": _text(""), "max_tokens": _TOKENS, **_WHERE},
            read_only=True,
        ),
        Tool(
            remagent_log,
            {"role": _text(), "content": _text(), "session_id": _text(_HERE), **_WHERE},
        ),
        Tool(remagent_dream, _WHERE),
    ],
    "Call remagent_recall before a task, remagent_log for each turn, and remagent_dream last.",
    structured=True,
    project_argument="agent_id",
    here=_DEFAULTS,
)
