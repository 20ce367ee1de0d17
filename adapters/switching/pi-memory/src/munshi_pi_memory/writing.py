"""Beliefs as a pi-governance bundle that both of PI's implementations take."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec.structs import replace

from munshi import Belief, Export, Part
from munshi_pi_memory.bundle import SCHEMA
from munshi_pi_memory.rows import OUR_EPISODE

# PI's class, memory kind and rule type for each kind.
_KINDS = {
    "identity": ("preference", "fact", None),
    "rule": ("requirement", "instruction", "convention"),
    "preference": ("preference", "instruction", "preference"),
    "decision": ("requirement", "fact", "architecture"),
    "summary": ("observation", "event", None),
    "question": ("observation", "task", None),
}
_STATUSES = {"stale": "contested", "archived": "tombstoned"}
_TRUST = {"user": "direct_user_instruction", "agent": "agent_inference", "outside": "unknown"}
_REMOVED = [
    "evidence",
    "records.evidence",
    "records.munshi.note",
    "records.munshi.claim.rationale",
    "records.munshi.claim.files",
    "records.munshi.origin",
    "patches",
]


def write_bundle(export: Export) -> None:
    records, evidence, patches = list[Any](), list[Any](), list[Any]()
    replaced: defaultdict[str | None, list[str]] = defaultdict(list)
    for belief in (belief for part in export.parts for belief in part.beliefs):
        replaced[belief.superseded_by].append(belief.id)
    for part in export.parts:
        for belief in part.beliefs:
            own = [] if export.redacted else _evidence(belief)
            records.append(_record(belief, part, own, replaced[belief.id], export.redacted))
            evidence += own
        patches += [] if export.redacted or not part.origin else _patches(part)
    if export.redacted:
        export.notes.append(
            f"Removed {sum(len(b.evidence) for p in export.parts for b in p.beliefs):,} quotes, "
            "and all notes, rationales, file lists, project paths and waiting proposals. "
            "The beliefs' own words are untouched, so read them before you share this."
        )
    bundle = {
        "schema_version": SCHEMA,
        "format": "pi-governance",
        "producer": {"name": "munshi", "version": version("munshi")},
        "exported_at": datetime.now(UTC),
        "redacted": export.redacted,
        "redaction": {
            "enabled": export.redacted,
            "fields_checked": _REMOVED if export.redacted else [],
            "fields_redacted": _REMOVED if export.redacted else [],
            "notes": export.notes,
        },
        "namespace": "default",
        "all_namespaces": False,
        "project": None,
        "records": records,
        "patches": patches,
        "evidence": evidence,
        **{name: [] for name in ("inquiries", "sessions", "reinforcement", "events", "tombstones")},
    }
    with export.file() as file:
        file.write(json.dumps(msgspec.to_builtins(bundle), indent=2, ensure_ascii=False).encode())
        file.write(b"\n")
    export.items = len(records) + len(patches)


def _record(
    belief: Belief, part: Part, evidence: list[Any], supersedes: list[str], redacted: bool
) -> dict[str, Any]:
    kind, memory_kind, rule_type = _KINDS.get(belief.kind, ("observation", "fact", None))
    ours = part.described(belief)
    if redacted:
        claim = replace(ours.claim, rationale=None, files=())
        ours = replace(ours, claim=claim, note=None, origin=ours.origin and part.name)
    return {
        "id": belief.id,
        "namespace": "default",
        "class": kind,
        "layer": "l1_identity" if belief.kind == "identity" else "l2_playbook",
        "claim": belief.text,
        "status": _STATUSES.get(belief.status, belief.status),
        "memory_kind": memory_kind,
        **({"rule_type": rule_type} if rule_type else {}),
        "trust_class": "human_review" if belief.confirmed else _TRUST[belief.author],
        "durability": "project" if part.origin else "long_term",
        "source_kind": "imported_bundle",
        "confidence": belief.confidence,
        "evidence_ids": [row["id"] for row in evidence],
        "evidence": [{"kind": "conversation", "uri": row["source_ref"]} for row in evidence],
        "scope": _scope(part),
        "tags": belief.tags,
        "created_at": belief.at,
        "updated_at": belief.ended or belief.affirmed,
        "supersedes": supersedes,
        "superseded_by": [belief.superseded_by] if belief.superseded_by else [],
        "munshi": replace(ours, evidence=()),
    }


def _scope(part: Part) -> dict[str, Any]:
    return (
        {"level": "project", "key": part.name} if part.origin else {"level": "global", "key": None}
    )


def _evidence(belief: Belief) -> list[dict[str, Any]]:
    return [
        {
            "id": f"{belief.id}-{cited.episode}",
            "resource_id": "munshi",
            "profile_id": "munshi",
            "created_at": belief.at,
            "source_kind": "conversation",
            "source_ref": OUR_EPISODE + cited.episode,
            "source_summary": cited.quote[:300],
            "source_excerpt": cited.quote,
            "trust_class": _TRUST[belief.author],
            "polarity": "supports",
            "related_memory_ids": [belief.id],
            "redaction_status": "none",
        }
        for cited in belief.evidence
        if cited.quote
    ]


def _patches(part: Part) -> list[dict[str, Any]]:
    return [
        {
            "id": proposal.id,
            "namespace": "default",
            "status": "proposed",
            "operation": "propose_record",
            "claim": claim.text,
            "reason": proposal.reason,
            "created_at": proposal.at,
            "proposed_record": {
                "id": proposal.belief,
                "claim": claim.text,
                "status": "active",
                "layer": "l1_identity" if claim.kind == "identity" else "l2_playbook",
                "memory_kind": _KINDS.get(claim.kind, ("", "fact"))[1],
                "confidence": claim.confidence,
                "scope": _scope(part),
            },
        }
        for proposal in part.memory.inbox()
        if (claim := proposal.claim)
    ]
