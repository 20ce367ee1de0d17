"""PI's memory folder. Its applied patches, reports and rendered pages are not imported."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from munshi import Claim, Format, InputError, Item, SourceBelief, SourceTask, Stamp, Turn
from munshi_pi_memory import rows

_RECORDS = ("L1.identity.jsonl", "L2.playbooks.jsonl", "projects/*.jsonl")
_STATUSES: dict[str, Any] = {
    "deprecated": "archived",
    "promoted": "archived",
    "deleted": "forgotten",
}


class _Scope(msgspec.Struct, frozen=True):
    type: str = "global"
    project: str | None = None
    domains: tuple[str, ...] | None = None


class _Reference(msgspec.Struct):
    ref: str = ""
    note: str | None = None


class _Record(msgspec.Struct):
    id: str
    statement: str
    layer: str = "L2"
    scope: _Scope = _Scope()
    tags: tuple[str, ...] = ()
    evidence: tuple[_Reference, ...] = ()
    confidence: rows.Share = 0.7
    created_at: Stamp | None = None
    updated_at: Stamp | None = None
    status: Literal["active", "contested", "deprecated", "superseded", "promoted", "deleted"] = (
        "active"
    )
    superseded_by: tuple[str, ...] = ()
    rule_type: str | None = msgspec.field(name="ruleType", default=None)
    memory_kind: str | None = None
    applies_when: tuple[str, ...] = ()
    does_not_apply_when: tuple[str, ...] = ()
    known_exceptions: tuple[str, ...] = ()


class _Source(msgspec.Struct, frozen=True):
    ref: str = ""
    cwd: str | None = None


class _Candidate(msgspec.Struct):
    id: str
    text: str
    status: str = "new"
    source: _Source = _Source()
    tags: tuple[str, ...] = ()
    confidence: rows.Share = 0.7
    created_at: Stamp | None = None
    rule_type: str | None = msgspec.field(name="ruleType", default=None)
    memory_kind: str | None = None
    primary_trust_class: str | None = None


class _Step(msgspec.Struct):
    op: str
    candidate_id: str | None = None
    target_id: str | None = None
    record: _Record | None = None
    to_record: _Record | None = None


class _Patch(msgspec.Struct):
    status: str
    ops: list[Any] = []


class Folder(Format):
    """The importer for PI's memory folder."""

    name, title, order = "pi-memory", "PI", 10

    def recognises(self, path: Path) -> bool:
        return _root(path) is not None

    def places(self, project: Path) -> Iterator[Path]:
        yield Path(
            os.environ.get("PI_MEMORY_ROOT") or Path.home() / ".pi/agent/pi-memory"
        ).expanduser()
        if (file := project / ".pi/settings.json").exists():
            ours = self.parsed(self.text(file), dict[str, Any], file).get(
                "pi-persistent-intelligence"
            )
            if isinstance(ours, dict) and ours.get("localPath"):
                yield project / Path(ours["localPath"]).expanduser()

    def read(self, path: Path) -> Iterator[Item]:
        if not (root := _root(path)):
            raise InputError(f"{path} is no memory folder of PI's.", hint="Name `pi-memory`.")
        memory = root / "memory"
        files = (file for pattern in _RECORDS for file in sorted(memory.glob(pattern)))
        records = [record for file in files for record in self.rows(file, _Record)]
        candidates = list(self.rows(root / "inbox/captured.jsonl", _Candidate))
        contents = rows.Contents(
            records=list(map(_record, records)),
            candidates=list(map(_candidate, candidates)),
            evidence=list(self.rows(memory / "evidence.jsonl", rows.EvidenceRow)),
            inquiries=list(self.rows(memory / "inquiries.jsonl", rows.Inquiry)),
            tombstones=list(self.rows(memory / "tombstones.jsonl", rows.Tombstone)),
            reinforcements=list(self.rows(memory / "reinforcement.jsonl", rows.Reinforcement)),
            notes=list(self._daily(root, candidates)),
        )
        for file in sorted(root.glob("patches/*.json")):
            try:
                contents.candidates += self._proposed(file, contents)
            except InputError as error:
                self.skip(error)
        yield from contents.items()
        if (scratchpad := root / "scratchpad.md").exists():
            for mark, text in re.findall(r"(?m)^\s*[-*] \[([ xX])\] +(.+)", self.text(scratchpad)):
                yield SourceTask(text=text, done=mark != " ", origin=contents.main_project)

    def _proposed(self, file: Path, contents: rows.Contents) -> list[SourceBelief]:
        """List what a waiting patch would add, beyond the candidates that the inbox has."""
        patch = self.parsed(self.text(file), _Patch, file)
        if patch.status != "proposed":
            return []
        in_inbox, deleted, proposed = {c.id for c in contents.candidates}, contents.deleted, []
        for number, row in enumerate(patch.ops, 1):
            for step in self.shaped([row], _Step, place := f"{file}: step {number}"):
                if rows.record_id(step.candidate_id or "") in in_inbox or step.target_id in deleted:
                    continue
                if record := step.record or step.to_record:
                    belief = _record(record)
                    proposed.append(
                        replace(belief, status="waiting", author="agent", note=rows.WAITED)
                    )
                else:
                    problem = f"{place}, a {step.op}, proposes no belief."
                    self.skip(InputError(problem, hint="Settle it in PI, and import again."))
        return proposed

    def _daily(self, root: Path, candidates: list[_Candidate]) -> Iterator[Turn]:
        """Yield the daily logs as notes.

        One log serves all projects. A day goes to its candidates' project, if they share one.
        """
        for file in sorted(root.glob("daily/*.md")):
            try:
                day = datetime.fromisoformat(file.stem)
            except ValueError:
                self.skip(InputError(f"{file} is not named for a day.", hint="Rename a copy."))
                continue
            projects = {_project(c) for c in candidates if c.source.ref == f"daily/{file.name}"}
            paragraphs = re.split(r"\n\s*\n", self.text(file))
            yield from rows.notes(day, paragraphs, projects.pop() if len(projects) == 1 else None)


def _root(path: Path) -> Path | None:
    marks = (*(f"memory/{pattern}" for pattern in _RECORDS), "inbox/captured.jsonl")
    folders = (path, path / "pi-memory", path.parent if path.name == "memory" else path)
    return next((root for root in folders if any(any(root.glob(mark)) for mark in marks)), None)


def _project(candidate: _Candidate) -> str | None:
    return PureWindowsPath(candidate.source.cwd or "").name or None


def _record(record: _Record) -> SourceBelief:
    doubts = [e.note for e in record.evidence if e.ref.startswith("patch_") and e.note]
    notes = {"contested": doubts[-1] if doubts else None, "active": None}
    return SourceBelief(
        id=record.id,
        claim=Claim(
            text=record.statement,
            kind=rows.kind_of(record.layer == "L1", record.rule_type, record.memory_kind),
            confidence=record.confidence,
            category=record.rule_type,
            tags=record.tags,
            when=(*record.applies_when, *(record.scope.domains or ())),
            unless=(*record.does_not_apply_when, *record.known_exceptions),
        ),
        origin=record.scope.project if record.scope.type == "project" else None,
        everywhere=record.scope.type != "project",
        status=_STATUSES.get(record.status, record.status),
        author="user",  # PI's records have all been through its review.
        at=record.created_at,
        updated=record.updated_at,
        superseded_by=next(iter(record.superseded_by), None),
        note=notes.get(record.status, f"{record.status} in PI"),
    )


def _candidate(candidate: _Candidate) -> SourceBelief:
    return SourceBelief(
        id=rows.record_id(candidate.id),
        claim=Claim(
            text=candidate.text,
            kind=rows.kind_of(False, candidate.rule_type, candidate.memory_kind),
            confidence=candidate.confidence,
            category=candidate.rule_type,
            tags=candidate.tags,
        ),
        origin=_project(candidate),
        status="waiting" if candidate.status == "new" else "archived",
        author="user" if candidate.primary_trust_class in rows.USERS else "agent",
        at=candidate.created_at,
        note=rows.WAITED,
    )
