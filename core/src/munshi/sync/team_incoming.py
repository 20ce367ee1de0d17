"""What a teammate shares, and what becomes of it here."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from munshi.base.errors import InputError
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs.claims import ClaimPreparer, redacted
from munshi.beliefs.commands import Close, Reject, Revise, State
from munshi.beliefs.fold import Proposal
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import Belief, Claim
from munshi.beliefs.policy import Requester, from_teammate
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.episodes.projection import POSITIONS
from munshi.projects.model import Project
from munshi.text.block import one_line
from munshi.text.redaction import redact

_Id = Annotated[str, msgspec.Meta(pattern=r"^[a-f][0-9a-f]{15}\Z")]
_MAX_TEXT_CHARS, _MAX_LABEL_CHARS, _MAX_LABELS = 20_000, 500, 50
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # Any time zone can show it.

UNSHARED = ("identity", "preference", "summary")
"""The kinds of belief that are never sent to a team, or accepted from one."""


class Shared(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A belief as a team's remote holds it. With no claim, it has ended."""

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
        """Every text in the claim and its quotes."""
        claim = asdict(self.claim) if self.claim else {}
        fields = (value for name, value in claim.items() if name != "kind")
        parts = (value if isinstance(value, tuple) else (value,) for value in fields)
        return [part for part in chain(*parts, self.quotes) if isinstance(part, str)]


def receive(engine: Engine, projects: Sequence[Project], news: list[Shared], trusted: bool) -> int:
    """Apply teammates' beliefs, and count those that changed anything here.

    Each can touch only the beliefs in its own teammate's name.
    """
    store, count, tombstones = engine.store, 0, engine.tombstones(engine.store)
    for shared in sorted(news, key=lambda item: item.claim is None):  # Successors come first.
        with store.read_head("episodes") as rows:
            episode = rows.get(POSITIONS, shared.id)
        if episode or shared.id in tombstones.subjects or any(map(tombstones.holds, shared.words)):
            continue
        for project in projects:
            if shared.claim and {*project.fingerprints}.isdisjoint(shared.project):
                continue
            with (
                store.writing("beliefs") as writer,
                engine.handler(store, writer, (*project.scopes, GLOBAL)) as handler,
            ):
                _receive_one(shared, handler, engine.claims(""), trusted)
                count += bool(writer.entries)
    return count


def _receive_one(
    shared: Shared, handler: BeliefHandler, claims: ClaimPreparer, trusted: bool
) -> None:
    """State or revise one teammate's belief, closing any proposal that it makes out of date."""
    beliefs, name = handler.beliefs, one_line(shared.teammate, 80) or "unnamed"
    by = Requester("outside", "trusted teammate" if trusted else "teammate", teammate=name)
    claim = _claim(shared, name)
    # Each of the user's machines reads the same line. With one id, they ask only once.
    proposal_id = "f" + hashlib.sha256(msgspec.json.encode((shared, trusted))).hexdigest()[:15]
    if beliefs.history(proposal_id):
        return
    for proposal in _waiting(beliefs, shared.id, name):
        asked = getattr(proposal.changes[0].event, "claim", None)
        if (asked and asked.text) != (claim and claim.text):
            handler.handle(Reject(proposal))  # Its author has thought again.
        elif trusted and proposal.reason == from_teammate(name):
            handler.handle(Close(proposal))  # It is weighed afresh below.
        else:
            return
    belief = beliefs.get(shared.id)
    if belief and belief.teammate == name and belief.scope in beliefs.scopes and not belief.ended:
        changes = _changes_to_match(belief, claim, shared, beliefs)
        handler.handle(Revise(changes, by), proposal_id=proposal_id)
    elif claim and not beliefs.history(shared.id):
        said = State(
            id=shared.id,
            claim=claims.prepare(claim),
            scope=handler.scope,
            at=shared.at if shared.at and _EARLIEST < shared.at < handler.now else handler.now,
            by=by,
            imported=True,
        )
        handler.handle(said, proposal_id=proposal_id)


def _waiting(beliefs: BeliefReader, belief_id: str, name: str) -> list[Proposal]:
    """List what this teammate has already asked about a belief."""
    return [
        asked
        for asked in beliefs.proposals_about(belief_id)
        if asked.status == "waiting"
        if asked.reason == from_teammate(name) or (asked.claim and asked.claim.teammate == name)
    ]


def _claim(shared: Shared, name: str) -> Claim | None:
    """Return a teammate's claim, redacted and cut to size, or None if none of it can be kept."""
    if not (claim := shared.claim) or claim.kind in UNSHARED:
        return None
    quoted = [f"“{quote}”" for quote in shared.quotes]
    rationale = " ".join(filter(None, [claim.rationale, *quoted]))
    fields = {field: _label(value) for field, value in asdict(claim).items()}
    fields |= {"text": _prose(claim.text), "rationale": _prose(rationale) or None, "teammate": name}
    try:
        return redacted(Claim(**fields))
    except InputError:
        return None


def _prose(text: str) -> str:
    return _CONTROL.sub(" ", redact(text, _MAX_TEXT_CHARS))


def _label(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_label, value[:_MAX_LABELS]))
    return one_line(value, _MAX_LABEL_CHARS) if isinstance(value, str) else value


def _changes_to_match(
    belief: Belief, claim: Claim | None, shared: Shared, beliefs: BeliefReader
) -> list[e.Change]:
    """List the changes that make the copy here follow a teammate's edit or withdrawal."""
    event: e.BeliefEvent = e.BeliefMarked(status="archived", note=f"{belief.teammate} withdrew it")
    if claim and claim.text == belief.text:
        return []
    if claim:
        event = e.BeliefEdited(claim=claim, seen=belief.version)
    elif (
        (successor := beliefs.get(shared.superseded_by or ""))
        and not successor.ended
        and successor.id != belief.id
    ):
        event = e.BeliefSuperseded(by=successor.id)
    return [e.Change(belief.id, belief.scope, event)]
