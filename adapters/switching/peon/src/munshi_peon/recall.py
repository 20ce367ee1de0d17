"""The tools that recall and search."""

from collections import Counter
from typing import Any

from munshi import Belief, Hit, Memory, block
from munshi_peon.shapes import TYPES, as_json, record, type_of

_SECTIONS = {
    "summary": "Summary",
    "fact": "Memory",
    "decision": "Decisions",
    "preference": "Preferences",
    "open_question": "Open questions",
    "artifact": "Artifacts",
    "timeline": "Timeline",
}
_NOTHING = "No memory matches."


def get_context(
    memory: Memory, projectPath: str, query: str = "", maxChars: float = 24000, **_: Any
) -> str:
    """A project's memory as Markdown sections, with what matches the query first in each."""
    memory, room = memory.at(projectPath), min(max(int(maxChars), 4000), 50000)
    beliefs = _ranked(memory, query)
    share, sections = room // (len(_SECTIONS) + 2) - 20, []
    for kind, heading in _SECTIONS.items():
        text = block([_line(b) for b in beliefs if type_of(b) == kind], share)
        if kind == "timeline":  # What was said, which peon-mem's own timeline also holds.
            said = memory.recall(query.strip() or None, budget=min(2 * share, 4000), agent="tool")
            text = f"{text}\n{said.text}".strip()
        sections.append(f"## {heading}\n{text or '(none)'}")
    return "\n\n".join(sections)


def inspect_brain(
    memory: Memory, projectPath: str, query: str = "", maxChars: float = 6000, **_: Any
) -> str:
    """Count a project's beliefs by status, and preview what would be injected."""
    memory = memory.at(projectPath)
    beliefs = memory.beliefs(all=True)
    counts = Counter(record(belief)["status"] for belief in beliefs)
    statuses = ("active", "stale", "conflicted", "superseded", "archived")
    nodes = len(beliefs) + len({entity for belief in beliefs for entity in belief.entities})
    preview = memory.recall(query.strip() or None, budget=min(int(maxChars), 6000)).text
    return "\n".join(
        [
            f"Records: {len(beliefs)}",
            *(f"{status.capitalize()}: {counts[status]}" for status in statuses),
            f"Graph nodes: {nodes}",
            f"\nInjection preview:\n{preview or '(none)'}",
        ]
    )


def search_memory(
    memory: Memory,
    projectPath: str,
    query: str,
    limit: float = 50,
    maxChars: float = 4000,
    **_: Any,
) -> str:
    """Rank a project's beliefs and past turns against a query."""
    hits = _current(memory.at(projectPath).search(query, limit=_count(limit)))
    lines = [
        line
        for hit in hits
        for line in (
            f"- [{_type(hit)}] {hit.passage}",
            f"why: score {hit.score:.2f}, {hit.standing} text of {hit.at.date()}",
        )
    ]
    return block(lines, int(maxChars)) or _NOTHING


def query_projects(
    memory: Memory,
    query: str,
    projectPath: str = "",
    excludeProjectPath: str = "",
    limit: float = 12,
    **_: Any,
) -> str:
    """Search every project, or the one given, and name the project of each hit."""
    count = _count(limit)
    if projectPath:
        hits = memory.at(projectPath).search(query, limit=count)
    else:
        left_out = memory.at(excludeProjectPath).project.id if excludeProjectPath else None
        others = (memory.named(p.id) for p in memory.projects() if p.id != left_out)
        best = {hit.id: hit for other in others for hit in other.search(query, limit=6)}
        ranked = memory.search(query, limit=100 + count, all_projects=True)
        ranks = {hit.id: rank for rank, hit in enumerate(ranked)}
        hits = sorted(best.values(), key=lambda hit: ranks.get(hit.id, len(ranks)))
    lines = [f"- [{hit.project} · {_type(hit)}] {hit.passage}" for hit in _current(hits)[:count]]
    return block(lines, 8000) or _NOTHING


def build_injection(
    memory: Memory,
    projectPath: str,
    query: str = "",
    maxChars: float = 6000,
    includeInactive: bool = False,
    **_: Any,
) -> str:
    """The block that a prompt would get, with what was selected and left out, and why."""
    memory = memory.at(projectPath)
    recall = memory.recall(query.strip() or None, budget=int(maxChars))
    beliefs = {belief.id: record(belief) for belief in memory.beliefs(all=True)}
    turn = {"scope": "project", "type": "timeline", "status": "active", "source": {"kind": "hook"}}

    def about(id: str, score: float) -> dict[str, Any]:
        known = beliefs.get(id, turn)
        return {
            "id": id,
            **{key: known[key] for key in ("scope", "type", "status")},
            "score": score,
        }

    selected = [
        about(item.id, item.score)
        | {"whySelected": ", ".join(item.parts) or "briefing", "chars": len(item.text)}
        | {"source": beliefs.get(item.id, turn)["source"]}
        for item in recall.served
    ]
    over = (item for item in recall.rejected if item.verdict == "budget")
    omitted = [about(item.id, item.score) | {"reason": "max_chars"} for item in over]
    # A reversed decision is never injected, so `includeInactive` only lists those that ended.
    ended = (id for id, b in beliefs.items() if b["status"] in ("superseded", "archived"))
    omitted += [about(id, 0) | {"reason": "suppressed_status"} for id in ended if includeInactive]
    sizes = {"totalChars": len(recall.text), "maxChars": int(maxChars)}
    return as_json({"preview": recall.text, "selected": selected, "omitted": omitted, **sizes})


def _ranked(memory: Memory, query: str) -> list[Belief]:
    """List the beliefs: those that match the query first, then the pinned, then the newest."""
    hits = memory.search(query, limit=50, kind="belief") if query.strip() else []
    ranks = {hit.id: rank for rank, hit in enumerate(hits)}
    return sorted(
        memory.beliefs(),
        key=lambda b: (ranks.get(b.id, len(ranks)), not b.pinned, -b.affirmed.timestamp()),
    )


def _count(limit: float) -> int:
    return min(max(int(limit), 1), 1000)


def _line(belief: Belief) -> str:
    status = "" if belief.status == "active" else f"{belief.status}, "
    return f"- [{status}from {belief.author}] {belief.text}"


def _current(hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if not hit.outdated]


def _type(hit: Hit) -> str:
    return {"episode": "timeline", **TYPES}.get(hit.kind, hit.kind)
