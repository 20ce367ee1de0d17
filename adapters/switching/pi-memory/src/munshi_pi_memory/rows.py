"""The rows that PI's folder and its bundles have in common, and what each is imported as."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from munshi import Claim, Evidence, Item, Kind, SourceBelief, SourceDeletion, Stamp, Turn

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

OUR_EPISODE = "munshi:episode/"
WAITED = "it was waiting in PI's inbox"
_PLACEHOLDERS = ("", "redacted", "[redacted]", "[deleted]")
_OWN_HEADINGS = ("## Session ended", "## Consolidation")  # PI's bookkeeping, in the daily log.
USERS = ("direct_user_instruction", "user_correction", "repeated_user_preference", "human_review")


class EvidenceRow(msgspec.Struct):
    """A quote or summary that bears on some records. It becomes a note."""

    id: str
    created_at: Stamp | None = None
    profile_id: str | None = None
    source_ref: str | None = None
    source_summary: str | None = None
    source_excerpt: str | None = None
    trust_class: str | None = None
    polarity: str = "supports"
    related_memory_ids: tuple[str, ...] = ()
    record_id: str | None = None
    redaction_status: str = "none"


class Inquiry(msgspec.Struct):
    """A question that PI keeps track of. It becomes a belief of the kind `question`."""

    id: str
    question: str
    status: str = "open"
    tags: tuple[str, ...] = ()
    profile_id: str | None = None
    first_seen: Stamp | None = None
    last_seen: Stamp | None = None
    answer_memory_id: str | None = None


class Tombstone(msgspec.Struct):
    """The mark that a record was deleted."""

    deleted_record_id: str | None = None
    memory_id: str | None = None


class Reinforcement(msgspec.Struct):
    """An outcome of using a record. An explicit reinforcement counts as an update of it."""

    memory_id: str | None = None
    timestamp: Stamp | None = None
    outcome: str = ""


@dataclass
class Contents:
    """Everything that was read from a folder or a bundle."""

    records: list[SourceBelief]
    """PI's records. One that was deleted has the status "forgotten"."""
    candidates: list[SourceBelief]
    """PI's inbox, under the ids that they have or would have as records. Some are "waiting"."""
    evidence: list[EvidenceRow]
    inquiries: list[Inquiry]
    tombstones: list[Tombstone]
    reinforcements: list[Reinforcement]
    project: str | None = None
    notes: list[Turn] = field(default_factory=list)

    @property
    def main_project(self) -> str | None:
        """The project for items that name none, such as the scratchpad's."""
        counts = Counter(record.origin for record in self.records if record.origin)
        return self.project or next((name for name, _ in counts.most_common(1)), None)

    @property
    def deleted(self) -> set[str]:
        tombstoned = {row.deleted_record_id or row.memory_id or "" for row in self.tombstones}
        return tombstoned | {record.id for record in self.records if record.status == "forgotten"}

    def items(self) -> Iterator[Item]:
        main, deleted = self.main_project, self.deleted
        decided = deleted | {record.id for record in self.records}
        yield from self._deletions(deleted)
        yield from (replace(note, origin=note.origin or main) for note in self.notes)
        yield from self._records(deleted)
        for belief in self.candidates:
            if belief.status == "waiting" and belief.id not in decided:
                yield belief if belief.everywhere else replace(belief, origin=belief.origin or main)
        yield from (_question(q, main) for q in self.inquiries if q.question not in _PLACEHOLDERS)

    def _deletions(self, deleted: set[str]) -> Iterator[SourceDeletion]:
        """Yield the deletions. A purged record has lost its words, but its candidate has them."""
        found: dict[str, SourceDeletion] = {}
        for item in (item for item in (*self.records, *self.candidates) if item.id in deleted):
            gone = SourceDeletion(id=item.id, origin=item.origin, everywhere=item.everywhere)
            if not found.setdefault(item.id, gone).text and item.claim.text not in _PLACEHOLDERS:
                found[item.id] = replace(found[item.id], text=item.claim.text)
        return iter(found.values())

    def _records(self, deleted: set[str]) -> Iterator[Item]:
        """Yield the evidence as notes, and then the records that cite it."""
        main, origin_of = self.main_project, {record.id: record.origin for record in self.records}
        cited: defaultdict[str, list[Evidence]] = defaultdict(list)
        for row in self.evidence:
            about = [*row.related_memory_ids, *filter(None, [row.record_id])]
            words = (row.source_excerpt, row.source_summary)
            text = next((w for w in words if w and w not in _PLACEHOLDERS), "").strip()
            if text and row.redaction_status != "deleted" and deleted.isdisjoint(about):
                origins = (*map(origin_of.get, about), project_of(row.profile_id), main)
                yield _evidence_note(row, text, next(filter(None, origins), None))
                for belief in about if row.polarity == "supports" else ():
                    cited[belief].append(Evidence(row.id, text))
        reinforced = sorted(
            (row.timestamp, row.memory_id)
            for row in self.reinforcements
            if row.timestamp and row.memory_id and row.outcome == "explicit_reinforcement"
        )
        affirmed = {belief: at for at, belief in reinforced}
        for record in (record for record in self.records if record.id not in deleted):
            later = affirmed.get(record.id) if record.status == "active" else None
            updated = max(filter(None, [record.updated, later]), default=None)
            yield replace(record, evidence=tuple(cited[record.id]), updated=updated)


def kind_of(identity: bool, rule_type: str | None, memory_kind: str | None) -> Kind:
    if identity:
        return "identity"
    if rule_type in ("preference", "prefer_pattern"):
        return "preference"
    if rule_type == "architecture":
        return "decision"
    return "fact" if not rule_type and memory_kind in ("fact", "event") else "rule"


def record_id(candidate: str) -> str:
    """Return the id that a candidate gets when it becomes a record."""
    return re.sub("^cap_", "mem_", candidate)


def project_of(profile: str | None) -> str | None:
    return profile.removeprefix("project:") if profile and profile.startswith("project:") else None


def notes(day: datetime, paragraphs: Iterable[str], origin: str | None) -> Iterator[Turn]:
    """Yield a day's log as notes. They count as dreamt, since PI has already distilled them."""
    for paragraph in paragraphs:
        stamp = re.match(r"\s*<!-- (\d{4}-\d\d-\d\dT[\d:.]+Z) -->", paragraph)
        text = paragraph[stamp.end() if stamp else 0 :].strip()
        if text and not text.startswith(_OWN_HEADINGS):
            yield Turn(
                text=text.removeprefix("## Memory-worth daily-only\n- "),
                role="note",
                standing="agent",
                session=f"daily-{day:%Y-%m-%d}",
                agent="pi",
                at=Stamp.of(stamp[1] if stamp else f"{day:%Y-%m-%d}"),
                origin=origin,
                dreamt=True,
            )


def _evidence_note(row: EvidenceRow, text: str, origin: str | None) -> Turn:
    return Turn(
        text=text,
        role="note",
        standing="user" if row.trust_class in USERS else "agent",
        session="evidence",
        id=row.id,
        at=row.created_at,
        origin=origin,
        dreamt=True,
        copy_of=(row.source_ref or "").partition(OUR_EPISODE)[2],
    )


def _question(inquiry: Inquiry, main: str | None) -> SourceBelief:
    status: Any = {"open": "active", "stale": "stale"}.get(inquiry.status, "archived")
    return SourceBelief(
        id=inquiry.id,
        claim=Claim(text=inquiry.question, kind="question", tags=inquiry.tags),
        origin=project_of(inquiry.profile_id) or main,
        status=status,
        at=inquiry.first_seen,
        updated=inquiry.last_seen,
        superseded_by=inquiry.answer_memory_id,
        note=None if status == "active" else f"{inquiry.status} in PI",
    )
