"""What a teammate shares, and what becomes of it here."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from munshi.beliefs import events as e
from munshi.beliefs.fold import Proposal
from munshi.beliefs.ledger import Draft
from munshi.beliefs.model import Belief, Claim
from munshi.beliefs.reconcile import Statement
from munshi.dream.scribe import Scribe, checked
from munshi.engine import Engine
from munshi.episodes.projection import POSITIONS
from munshi.episodes.projects import Project
from munshi.errors import InputError
from munshi.text.block import one_line
from munshi.text.redaction import redact

_Id = Annotated[str, msgspec.Meta(pattern=r"^[a-f][0-9a-f]{15}\Z")]
_LONGEST, _LONGEST_LABEL, _MOST_LABELS = 20_000, 500, 50
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # Any time zone can show it.

UNSHARED = ("identity", "preference", "summary")


class Shared(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A belief as it now stands. With no claim, it has ended."""

    id: _Id
    teammate: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
    project: tuple[str, ...] = ()
    claim: Claim | None = None
    at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    quotes: tuple[str, ...] = ()
    superseded_by: _Id | None = None
    stamp: int = 0
    """When it was sent, which orders what one person sends from several stores."""

    @property
    def words(self) -> list[str]:
        claim = asdict(self.claim) if self.claim else {}
        fields = (value for name, value in claim.items() if name != "kind")
        parts = (each if isinstance(each, tuple) else (each,) for each in fields)
        return [each for each in chain(*parts, self.quotes) if isinstance(each, str)]


def hear(engine: Engine, projects: Sequence[Project], news: list[Shared], trusted: bool) -> int:
    """Returns how many changed anything. Each touches only beliefs in its teammate's name."""
    store, count, stones = engine.store, 0, engine.tombstones(engine.store)
    for shared in sorted(news, key=lambda each: each.claim is None):  # Successors come first.
        with store.read_head("episodes") as rows:
            episode = rows.get(POSITIONS, shared.id)
        if episode or shared.id in stones.subjects or any(map(stones.holds, shared.words)):
            continue
        for project in projects:
            if shared.claim and {*project.fingerprints}.isdisjoint(shared.project):
                continue
            with (
                store.writing("beliefs") as writer,
                engine.scribe(store, writer, project, "") as scribe,
            ):
                _hear(shared, scribe, trusted)
                count += bool(writer.entries)
    return count


def _hear(shared: Shared, scribe: Scribe, trusted: bool) -> None:
    draft, name = scribe.draft, one_line(shared.teammate, 80) or "unnamed"
    reason, claim = f"it comes from your teammate {name}", _claim(shared, name)
    # Each of the user's machines hears the same line, and between them they ask once.
    draft.next_proposal = (
        "f" + hashlib.sha256(msgspec.json.encode((shared, trusted))).hexdigest()[:15]
    )
    if draft.history(draft.next_proposal):
        return
    for proposal in _waiting(draft, shared.id, name, reason):
        asked = getattr(proposal.changes[0].event, "claim", None)
        if (asked and asked.text) != (claim and claim.text):
            draft.resolve(proposal, accepted=False)  # Its author has thought again.
        elif trusted and proposal.reason == reason:
            draft.resolve(proposal, accepted=True)  # It is weighed afresh below.
        else:
            return
    belief = draft.get(shared.id)
    if belief and belief.teammate == name and belief.scope in draft.scopes and not belief.ended:
        if changes := _following(belief, claim, shared, scribe):
            hold = None if trusted and not _adopted(belief, claim, draft) else reason
            scribe.carry_out(changes, "outside", typed=True, hold=hold)
    elif claim and not draft.history(shared.id):
        now = draft.writer.now
        said = Statement(
            claim=claim,
            scope=scribe.scope,
            author="outside",
            at=shared.at if shared.at and _EARLIEST < shared.at < now else now,
            id=shared.id,
            typed=trusted,
            imported=True,
            hold=None if trusted else reason,
        )
        scribe.state(said)


def _waiting(draft: Draft, belief_id: str, name: str, reason: str) -> list[Proposal]:
    """What this teammate has already asked about the belief."""
    return [
        each
        for each in draft.proposals()
        if each.status == "waiting" and each.changes[0].belief == belief_id
        if each.reason == reason or (each.stated and each.stated.claim.teammate == name)
    ]


def _adopted(belief: Belief, claim: Claim | None, draft: Draft) -> bool:
    """Whether the user has pinned it or said the same, or may have edited these words away."""
    events = [step.event for step in draft.history(belief.id) if not step.undone]
    wordings = {x.claim.text for x in events if isinstance(x, e.BeliefStated | e.BeliefEdited)}
    repeated = any(isinstance(each, e.BeliefReinforced) for each in events)
    return belief.pinned or repeated or bool(claim and claim.text in wordings)


def _claim(shared: Shared, name: str) -> Claim | None:
    """Cut to size. None if nothing of it can be kept."""
    if not (claim := shared.claim) or claim.kind in UNSHARED:
        return None
    quoted = [f"“{each}”" for each in shared.quotes]
    rationale = " ".join(filter(None, [claim.rationale, *quoted]))
    fields = {field: _label(value) for field, value in asdict(claim).items()}
    fields |= {"text": _prose(claim.text), "rationale": _prose(rationale) or None, "teammate": name}
    try:
        return checked(Claim(**fields))
    except InputError:
        return None


def _prose(text: str) -> str:
    return _CONTROL.sub(" ", redact(text, _LONGEST))


def _label(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_label, value[:_MOST_LABELS]))
    return one_line(value, _LONGEST_LABEL) if isinstance(value, str) else value


def _following(
    belief: Belief, claim: Claim | None, shared: Shared, scribe: Scribe
) -> list[e.Change]:
    event: e.BeliefEvent = e.BeliefMarked(status="archived", note=f"{belief.teammate} withdrew it")
    if claim and claim.text == belief.text:
        return []
    if claim:
        event = e.BeliefEdited(claim=claim, seen=belief.version)
    elif (
        (heir := scribe.draft.get(shared.superseded_by or ""))
        and not heir.ended
        and heir.id != belief.id
    ):
        event = e.BeliefSuperseded(by=heir.id)
    return [e.Change(belief.id, belief.scope, event)]
