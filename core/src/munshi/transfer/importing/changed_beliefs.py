"""Following what a source has done to a belief since the last import.

Only what the source changed is changed here, so a person's own edit or pin outlasts the rest.
"""

from collections.abc import Iterator
from dataclasses import replace

from munshi.beliefs import events as e
from munshi.beliefs.claims import ClaimPreparer, redacted
from munshi.beliefs.commands import Accept, Reject, Revise
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.store.log.envelope import new_id
from munshi.transfer.importing.history import ImportHistory, ImportSteps
from munshi.transfer.importing.lineage import is_live
from munshi.transfer.importing.status import requester_of, status_event
from munshi.transfer.items import SourceBelief


def follow(
    item: SourceBelief,
    successor: str | None,
    trail: ImportSteps,
    marks: ImportHistory,
    handler: BeliefHandler,
    claims: ClaimPreparer,
) -> None:
    run, last, now = marks.run, trail.marks[-1], marks.state(item)
    proposal = handler.beliefs.proposal(last.event.proposal or "")
    if proposal and proposal.status == "waiting":
        if run.trusted and not is_live(item):
            handler.handle(Reject(proposal))
        elif not now.waits and is_live(item):
            handler.handle(Accept(proposal, new_id()))
    belief = handler.beliefs.get(last.belief)
    if not belief or belief.ended:
        return
    if successor and _leads_to(belief.id, successor, handler.beliefs):
        successor = None  # Here it has replaced its successor, and neither would lead anywhere.
    was = last.event.state
    events: list[e.BeliefEvent] = []
    if now.wording != was.wording and is_live(item):
        events += _rewording(item, belief, claims)
    if was.pinned != now.pinned != belief.pinned and item.status != "forgotten":
        events.append(e.BeliefPinned(pinned=item.pinned))
    if now.status != was.status:
        events += _new_status(item, belief, successor)
    if events:
        changes = [e.Change(belief.id, belief.scope, each) for each in events]
        handler.handle(Revise(changes, replace(requester_of(item, run), hold=None)))


def has_returned(item: SourceBelief, trail: ImportSteps, beliefs: BeliefReader) -> bool:
    """Whether the source holds again what an earlier import ended. What it deleted stays so."""
    belief = beliefs.get(trail.marks[-1].belief)
    if not (is_live(item) and belief and belief.status in ("superseded", "archived")):
        return False
    imports = {each.batch for each in trail.marks}
    endings = (step for step in beliefs.history(belief.id) if step.at == belief.ended)
    return any(step.batch in imports and _ends(step) for step in endings)


def _ends(step: e.Step) -> bool:
    return isinstance(step.event, e.BeliefSuperseded | e.BeliefMarked) and not step.undone


def _rewording(
    item: SourceBelief, belief: Belief, claims: ClaimPreparer
) -> Iterator[e.BeliefEvent]:
    if redacted(item.claim).text != belief.text:
        claim = claims.edited(belief, text=item.claim.text)
        yield e.BeliefEdited(claim=claim, seen=belief.version)


def _new_status(
    item: SourceBelief, belief: Belief, successor: str | None
) -> Iterator[e.BeliefEvent]:
    if event := status_event(item, successor):
        yield event
    elif item.status == "active" and belief.status != "active" and not belief.rivals:
        yield e.BeliefConfirmed()


def _leads_to(goal: str, start: str | None, beliefs: BeliefReader) -> bool:
    passed = set[str]()
    while start and start not in passed:
        passed.add(start)
        belief = beliefs.get(start)
        start = belief.superseded_by if belief else None
    return goal in passed
