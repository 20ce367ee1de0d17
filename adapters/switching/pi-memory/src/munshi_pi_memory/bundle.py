"""A pi-governance bundle, as PI's extension writes it or as pi-governance-rs does."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from munshi import Claim, Export, Format, InputError, Item, SourceBelief, Stamp
from munshi_pi_memory import rows

SCHEMA = 1


class _Scope(msgspec.Struct, frozen=True):
    level: str = "global"
    key: str | None = None


class _Record(msgspec.Struct):
    id: str
    claim: str
    status: Literal["active", "contested", "superseded", "deleted", "tombstoned"] = "active"
    kind: str = msgspec.field(name="class", default="workflow")
    layer: str | None = None
    memory_kind: str | None = None
    rule_type: str | None = None
    confidence: rows.Share = 0.7
    scope: _Scope = _Scope()
    project: str | None = None
    tags: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] | None = None  # Only the extension writes it.
    created_at: Stamp | None = None
    updated_at: Stamp | None = None
    munshi: SourceBelief | None = None  # All that Munshi knew of it, if Munshi wrote the bundle.


class _Patch(msgspec.Struct):
    id: str
    status: str
    operation: str = "propose_record"
    claim: str | None = None
    candidate_id: str | None = None
    layer: str | None = None
    memory_kind: str | None = None
    rule_type: str | None = None
    tags: tuple[str, ...] = ()
    proposed_record: _Record | None = None
    created_at: Stamp | None = None


class _Session(msgspec.Struct):
    text: str
    created_at: Stamp
    profile_id: str | None = None


class _Bundle(msgspec.Struct):
    schema_version: int
    records: list[Any]
    project: str | None = None
    patches: list[Any] = []
    evidence: list[Any] = []
    inquiries: list[Any] = []
    sessions: list[Any] = []
    reinforcement: list[Any] = []
    tombstones: list[Any] = []


class Bundle(Format):
    """The importer and exporter of pi-governance bundles."""

    name, title, order = "pi-governance", "PI", 10
    foreign = redacts = True

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(1 << 16)
        return bool(re.search(rb'"format":\s*"pi-governance"|"all_namespaces":', start))

    def write(self, export: Export) -> None:
        from munshi_pi_memory.writing import write_bundle

        write_bundle(export)

    def read(self, path: Path) -> Iterator[Item]:
        bundle = self.parsed(self.text(path), _Bundle, path)
        if bundle.schema_version > SCHEMA:
            raise InputError(
                f"{path} has schema {bundle.schema_version}, and Munshi reads {SCHEMA}.",
                hint="Upgrade Munshi.",
            )

        def listed(name: str, shape: Any) -> list[Any]:
            return list(self.shaped(getattr(bundle, name), shape, f"{path}, item {{n}} of {name}"))

        records: list[_Record] = listed("records", _Record)
        successors = {old: record.id for record in records for old in record.supersedes}
        sessions: list[_Session] = listed("sessions", _Session)
        return rows.Contents(
            records=[_record(record, successors.get(record.id)) for record in records],
            candidates=[c for p in listed("patches", _Patch) for c in self._patch(p, path)],
            evidence=listed("evidence", rows.EvidenceRow),
            inquiries=listed("inquiries", rows.Inquiry),
            tombstones=listed("tombstones", rows.Tombstone),
            reinforcements=listed("reinforcement", rows.Reinforcement),
            project=bundle.project,
            notes=[
                note
                for session in sessions
                for note in rows.notes(
                    session.created_at, [session.text], rows.project_of(session.profile_id)
                )
            ],
        ).items()

    def _patch(self, patch: _Patch, path: Path) -> Iterator[SourceBelief]:
        waits = patch.status in ("proposed", "deferred")
        if record := patch.proposed_record:
            belief = _record(record, None)
        elif patch.claim:
            kind = rows.kind_of(patch.layer == "l1_identity", patch.rule_type, patch.memory_kind)
            claim = Claim(text=patch.claim, kind=kind, category=patch.rule_type, tags=patch.tags)
            name = rows.record_id(patch.candidate_id or patch.id)
            belief = SourceBelief(id=name, claim=claim, at=patch.created_at)
        else:
            if waits:
                problem = f"{path}: patch {patch.id}, a {patch.operation}, proposes no belief."
                self.skip(InputError(problem, hint="Settle it in PI, and export again."))
            return
        yield replace(belief, status="waiting" if waits else "archived", note=rows.WAITED)


def _record(record: _Record, successor: str | None) -> SourceBelief:
    scope, status = record.scope, str(record.status)
    if record.munshi and record.munshi.claim.text == record.claim:
        return record.munshi
    if status == "tombstoned":  # Deprecated to the extension, but deleted to pi-governance-rs.
        status = "deleted" if record.superseded_by is None else "archived"
    identity = record.layer == "l1_identity" or record.kind == "identity_rule"
    observed = record.kind in ("observation", "project_state", "evidence_note")
    rule_type = record.rule_type or ("preference" if record.kind == "preference" else None)
    known: Any = "forgotten" if status == "deleted" else status
    return SourceBelief(
        id=record.id,
        claim=Claim(
            text=record.claim,
            kind=rows.kind_of(
                identity, rule_type, record.memory_kind or ("fact" if observed else None)
            ),
            confidence=record.confidence,
            category=record.rule_type,
            tags=record.tags,
            when=(scope.key,) if scope.level == "domain" and scope.key else (),
        ),
        origin=scope.key or record.project if scope.level == "project" else record.project,
        everywhere=scope.level in ("global", "domain"),
        status=known,
        author="user",
        at=record.created_at,
        updated=record.updated_at,
        superseded_by=next(iter(record.superseded_by or ()), successor),
        note="deprecated in PI" if status == "archived" else None,
    )
