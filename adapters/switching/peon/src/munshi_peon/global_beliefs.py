"""The tools for global beliefs."""

from typing import Any

from munshi import Belief, InputError, Memory, Reply
from munshi_peon.shapes import KINDS, as_json, how_to_accept, record


def remember_global(
    store: Memory, memory: dict[str, Any], source: object = None, **_: Any
) -> Reply:
    """Propose a belief for every project. It holds once the user accepts it."""
    details = {
        key: memory[key] for key in ("importance", "confidence", "entities") if key in memory
    }
    tags = ["timeline"] if memory["type"] == "timeline" else []
    outcome = store.remember(
        memory["content"], kind=KINDS[memory["type"]], everywhere=True, tags=tags, **details
    )
    if outcome.belief:
        return Reply(as_json(record(outcome.belief)))
    if not ((proposal := outcome.proposal) and (claim := proposal.claim)):
        raise InputError(
            "this was forgotten or rejected before.", hint="The user can state it afresh."
        )
    about: dict[str, Any] = {"id": proposal.belief, "scope": "global"}
    about |= {"author": proposal.author, "at": proposal.at, "affirmed": proposal.at}
    belief = record(Belief(**{f: getattr(claim, f) for f in claim.__struct_fields__}, **about))
    return Reply(
        as_json(belief | {"status": "pending"} | how_to_accept(store, proposal)),
        [proposal],
        store.project.id,
        settled=lambda accepted: as_json(belief | {"status": "active" if accepted else "archived"}),
    )


def search_global_memory(
    memory: Memory, query: str = "", type: str = "", status: str = "", **_: Any
) -> str:
    """Find beliefs that hold in every project."""
    records = {belief.id: record(belief) for belief in memory.beliefs(only_global=True)}
    if query.strip():
        hits = memory.search(query, limit=1000, kind="belief", mode="keyword")
        records = {hit.id: records[hit.id] for hit in hits if hit.id in records}
    return as_json(
        [r for r in records.values() if type in ("", r["type"]) and status in ("", r["status"])]
    )


def import_global_memory(memory: Memory, projectPath: str, **_: Any) -> str:
    """List the global beliefs. Every project sees them, so nothing needs copying."""
    return as_json([record(belief) for belief in memory.at(projectPath).beliefs(only_global=True)])
