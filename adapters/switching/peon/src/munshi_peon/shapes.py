"""Munshi's beliefs in peon-mem's words."""

import json
import re
import shlex
from datetime import datetime
from typing import Any

from munshi import Belief, Kind, Memory, Proposal

KINDS: dict[str, Kind] = {
    "summary": "summary",
    "decision": "decision",
    "preference": "preference",
    "open_question": "question",
    "artifact": "artifact",
    "timeline": "summary",
    "fact": "fact",
}
TYPES = {"identity": "fact", "rule": "preference", "question": "open_question"}
_STATUSES = {"contested": "conflicted", "forgotten": "archived"}


def type_of(belief: Belief) -> str:
    return "timeline" if "timeline" in belief.tags else TYPES.get(belief.kind, belief.kind)


def normalized(text: str) -> str:
    return " ".join(re.sub(r"""["'`()\[\]{}.,;:!?]""", "", text.lower()).split())


def record(belief: Belief) -> dict[str, Any]:
    """Return a belief in the shape of a peon-mem record."""
    return {
        "id": belief.id,
        "type": type_of(belief),
        "content": belief.text,
        "normalized": normalized(belief.text),
        "scope": "global" if belief.scope == "global" else "project",
        "status": _STATUSES.get(belief.status, belief.status),
        "score": {"importance": belief.importance, "confidence": belief.confidence},
        "source": {
            "kind": "hook" if belief.evidence else "manual",
            "reason": f"stated by: {belief.author}",
        },
        "entities": belief.entities,
        "createdAt": belief.at,
        "updatedAt": belief.affirmed,
    }


def as_json(value: object) -> str:
    """Encode a value with `<` escaped, so that stored text holds no tag for a host to read."""
    text = json.dumps(value, ensure_ascii=False, indent=1, default=datetime.isoformat)
    return text.replace("<", "\\u003c")


def how_to_accept(memory: Memory, proposal: Proposal) -> dict[str, str]:
    place = f" --project {shlex.quote(root)}" if (root := memory.project.root) else ""
    return {"note": f"This waits. The user can run: munshi accept {proposal.id[:8]}{place}"}
