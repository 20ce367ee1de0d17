"""The tools that judge a project's memory."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from munshi import Memory, terms
from munshi_peon.shapes import as_json, record

_MATCH = 0.6  # The share of an expected statement's terms that a belief must hold.


def quality_report(memory: Memory, projectPath: str, staleAfterDays: float = 120, **_: Any) -> str:
    """Report a project's duplicate, conflicting and stale beliefs. It changes nothing."""
    beliefs = memory.at(projectPath).beliefs()
    kept, duplicates = dict[str, dict[str, Any]](), []
    for row in map(record, beliefs):
        key = f"{row['type']}:{row['normalized']}"
        if kept.setdefault(key, row) is not row:
            duplicates.append({"duplicateId": row["id"], "keptId": kept[key]["id"], "key": key})
    conflicts = [
        {"entity": b.entity or "", "leftId": b.id, "rightId": rival, "reason": "contested"}
        for b in beliefs
        for rival in b.rivals
        if b.status == "contested" and b.id < rival
    ]
    old = datetime.now(UTC) - timedelta(days=min(max(staleAfterDays, 0), 36500))
    return as_json(
        {
            "inputCount": len(beliefs),
            "outputCount": len(kept),
            "records": list(kept.values()),
            "duplicates": duplicates,
            "conflicts": conflicts,
            "staleIds": [b.id for b in beliefs if b.status == "stale" or b.affirmed < old],
            "promotedIds": [b.id for b in beliefs if b.scope == "global"],
        }
    )


def evaluate_project(
    memory: Memory, projectPath: str, expectedMemories: Sequence[Any] = (), **_: Any
) -> str:
    """Check which of some expected statements a project's beliefs hold."""
    memory = memory.at(projectPath)
    observed = [{"id": belief.id, "content": belief.text} for belief in memory.beliefs()]
    expected = [
        {"id": f"expected-{number}"} | (item if isinstance(item, dict) else {"content": item})
        for number, item in enumerate(expectedMemories, 1)
    ]
    words, matches = {item["id"]: set(terms(item["content"])) for item in observed}, []
    for item in expected:
        wanted = set(terms(item["content"]))
        shares = ((len(wanted & held) / max(1, len(wanted)), id) for id, held in words.items())
        score, best = max(shares, default=(0, ""))
        if score >= _MATCH:
            matches.append({"expectedId": item["id"], "observedId": best, "score": score})
    found, used = ({match[key] for match in matches} for key in ("expectedId", "observedId"))
    return as_json(
        {
            "expectedCount": len(expected),
            "observedItemCount": len(observed),
            "matchedExpectedCount": len(matches),
            "matchedObservedItemCount": len(used),
            "recall": len(matches) / len(expected) if expected else 1,
            "coverage": len(used) / len(observed) if observed else 1,
            "missingExpectedItems": [item for item in expected if item["id"] not in found],
            "unexpectedNoisyItems": [item for item in observed if item["id"] not in used],
            "matches": matches,
            "costSummary": {"tokensToday": memory.status().tokens_today},
        }
    )
