"""What sessions cost with memory, and without it."""

from typing import Any

from munshi import HostSession, Memory, Reported

_WITH, _WITHOUT, _BEFORE = "with memory", "without", "before Munshi"
_NOTHING = "No agent has left a transcript with token counts for this project yet."
_CAUTION = (
    "These are different tasks, so the figures show no cause. For a fair comparison, run like "
    "tasks with and without MUNSHI_DISABLED=1."
)


def tokens(memory: Memory) -> Reported:
    """Compare sessions' token use. One with no recall in the log counts as without memory."""
    served, first = set[str](), None
    for event in memory.replay(types=["recall.served"]):
        served.add(str((event.body or {}).get("audience")).partition("/")[0])
        first = first or event.at
    groups: dict[str, list[HostSession]] = {_WITH: [], _WITHOUT: [], _BEFORE: []}
    for session in memory.host_sessions():
        unserved = _WITHOUT if first and session.started >= first else _BEFORE
        groups[_WITH if session.id in served else unserved].append(session)
    data = {name: _summary(sessions) for name, sessions in groups.items()}
    columns = list(data[_WITH])
    lines = [
        " " * 14 + "".join(f"{column.replace('_', ' '):>19}" for column in columns),
        *(f"{name:<14}" + "".join(f"{n:>19,}" for n in row.values()) for name, row in data.items()),
    ]
    return Reported(data, [*lines, _CAUTION] if any(groups.values()) else [_NOTHING])


def _summary(sessions: list[HostSession]) -> dict[str, Any]:
    prompts = sum(session.prompts for session in sessions)
    totals = {
        "input_per_prompt": sum(session.input_tokens for session in sessions),
        "cached_per_prompt": sum(session.cached_tokens for session in sessions),
        "output_per_prompt": sum(session.output_tokens for session in sessions),
    }
    means = {name: round(total / max(1, prompts)) for name, total in totals.items()}
    return {"sessions": len(sessions), "prompts": prompts, **means}
