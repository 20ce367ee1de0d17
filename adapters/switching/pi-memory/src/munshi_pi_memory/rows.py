"""What PI's folder and its bundles have in common, and what each becomes."""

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


class Proof(msgspec.Struct):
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
    id: str
    question: str
    status: str = "open"
    tags: tuple[str, ...] = ()
    profile_id: str | None = None
    first_seen: Stamp | None = None
    last_seen: Stamp | None = None
    answer_memory_id: str | None = None


class Tombstone(msgspec.Struct):
    deleted_record_id: str | None = None
    memory_id: str | None = None


class Reinforcement(msgspec.Struct):
    memory_id: str | None = None
    timestamp: Stamp | None = None
    outcome: str = ""


@dataclass
class Contents:
    records: list[SourceBelief]
    """The status "forgotten" is for one that was deleted."""
    candidates: list[SourceBelief]
    """By the id that each has or would have as a record, and "waiting" if it still does."""
    proofs: list[Proof]
    inquiries: list[Inquiry]
    tombstones: list[Tombstone]
    reinforcements: list[Reinforcement]
    project: str | None = None
    notes: list[Turn] = field(default_factory=list)

    @property
    def main(self) -> str | None:
        """The project for what names none, such as the scratchpad."""
        counts = Counter(each.origin for each in self.records if each.origin)
        return self.project or next((name for name, _ in counts.most_common(1)), None)

    @property
    def deleted(self) -> set[str]:
        buried = {each.deleted_record_id or each.memory_id or "" for each in self.tombstones}
        return buried | {each.id for each in self.records if each.status == "forgotten"}

    def items(self) -> Iterator[Item]:
        main, deleted, recorded = self.main, self.deleted, {each.id for each in self.records}
        yield from self._deletions(deleted)
        yield from (replace(note, origin=note.origin or main) for note in self.notes)
        yield from self._records(deleted)
        for each in self.candidates:
            if each.status == "waiting" and each.id not in deleted and each.id not in recorded:
                yield each if each.everywhere else replace(each, origin=each.origin or main)
        yield from (_question(q, main) for q in self.inquiries if q.question not in _PLACEHOLDERS)

    def _deletions(self, deleted: set[str]) -> Iterator[SourceDeletion]:
        """A purged record has lost its words, but its candidate still has them."""
        found: dict[str, SourceDeletion] = {}
        for each in (x for x in (*self.records, *self.candidates) if x.id in deleted):
            gone = SourceDeletion(id=each.id, origin=each.origin, everywhere=each.everywhere)
            if not found.setdefault(each.id, gone).text and each.claim.text not in _PLACEHOLDERS:
                found[each.id] = replace(found[each.id], text=each.claim.text)
        return iter(found.values())

    def _records(self, deleted: set[str]) -> Iterator[Item]:
        """With the evidence for them, as notes."""
        main, homes = self.main, {each.id: each.origin for each in self.records}
        cited: defaultdict[str, list[Evidence]] = defaultdict(list)
        for proof in self.proofs:
            about = [*proof.related_memory_ids, *filter(None, [proof.record_id])]
            words = (proof.source_excerpt, proof.source_summary)
            text = next((each for each in words if each and each not in _PLACEHOLDERS), "").strip()
            if text and proof.redaction_status != "deleted" and deleted.isdisjoint(about):
                origins = (*map(homes.get, about), project_of(proof.profile_id), main)
                yield _proof(proof, text, next(filter(None, origins), None))
                for each in about if proof.polarity == "supports" else ():
                    cited[each].append(Evidence(proof.id, text))
        again = sorted(
            (each.timestamp, each.memory_id)
            for each in self.reinforcements
            if each.timestamp and each.memory_id and each.outcome == "explicit_reinforcement"
        )
        affirmed = {belief: at for at, belief in again}
        for record in (each for each in self.records if each.id not in deleted):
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
    return re.sub("^cap_", "mem_", candidate)


def project_of(profile: str | None) -> str | None:
    return profile.removeprefix("project:") if profile and profile.startswith("project:") else None


def notes(day: datetime, paragraphs: Iterable[str], origin: str | None) -> Iterator[Turn]:
    """A day's log. An agent wrote it, and PI has taken what it wanted of it."""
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


def _proof(proof: Proof, text: str, origin: str | None) -> Turn:
    return Turn(
        text=text,
        role="note",
        standing="user" if proof.trust_class in USERS else "agent",
        session="evidence",
        id=proof.id,
        at=proof.created_at,
        origin=origin,
        dreamt=True,
        copy_of=(proof.source_ref or "").partition(OUR_EPISODE)[2],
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
