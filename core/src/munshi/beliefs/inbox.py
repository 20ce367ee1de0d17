"""Which proposals wait for a person, and what each would do, in words."""

from msgspec.structs import replace

from munshi.base.errors import only
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs.fold import Proposal
from munshi.beliefs.model import LIVE_STATUSES
from munshi.beliefs.reader import BeliefReader


def waiting(reader: BeliefReader) -> list[Proposal]:
    """The inbox, less the proposals that events have overtaken."""
    proposals = reader.proposals()
    latest = {_aim(each): each.id for each in proposals}
    pending = (each for each in proposals if each.status == "waiting")
    current = (each for each in pending if latest[_aim(each)] == each.id)
    return [described(each, reader) for each in current if not _moot(each, reader)]


def _aim(proposal: Proposal) -> tuple[str, ...]:
    """A second edit of one version, asked for in the same way, takes the place of the first."""
    match proposal.changes:
        case [e.Change(belief, scope, e.BeliefEdited(seen=seen))]:
            return belief, scope, seen, proposal.reason
    return (proposal.id,)


def _moot(proposal: Proposal, reader: BeliefReader) -> bool:
    if proposal.stated:
        return False
    targets = [reader.get(change.belief) for change in proposal.changes]
    if proposal.otherwise:
        return not (targets[0] and targets[0].status == "contested")
    return not any(target and target.status in LIVE_STATUSES for target in targets)


def described(proposal: Proposal, reader: BeliefReader) -> Proposal:
    new = {c.belief: c.event.claim for c in proposal.changes if isinstance(c.event, e.BeliefStated)}

    def wording(change: e.Change) -> str:
        claim = new.get(change.belief) or reader.get(change.belief)
        return claim.text if claim else change.belief

    def effect(change: e.Change) -> str:
        event, text = change.event, wording(change)
        if isinstance(event, e.BeliefEdited) and event.claim.text == text:
            return describe(event, change.scope)  # It quotes the text already.
        return f"{describe(event, change.scope)}: {text}"

    effects = tuple(map(effect, proposal.changes))
    basis = proposal.stated or reader.get(proposal.changes[0].belief)
    evidence = basis.evidence if basis else ()
    return replace(proposal, text=wording(proposal.changes[0]), effects=effects, evidence=evidence)


def describe(event: e.HistoryEvent, scope: str) -> str:
    """What an event does, in a few words."""
    reach = "global " if scope == GLOBAL else ""
    match event:
        case e.BeliefStated():
            return f"add {reach}{event.claim.kind}"
        case e.BeliefEdited():
            return f'make it the {reach}{event.claim.kind} "{event.claim.text}"'
        case e.BeliefSuperseded():
            return f"{'merge into' if event.merged else 'supersede by'} {event.by[:8]}"
        case e.BeliefContested():
            return f"contest with {event.rival[:8]}" if event.rival else "contest"
        case e.BeliefMarked():
            return f"mark {event.status}" + (f" ({event.note})" if event.note else "")
        case e.BeliefPinned():
            return "pin" if event.pinned else "unpin"
    verbs = {
        e.BeliefReinforced: "reinforce",
        e.BeliefConfirmed: "confirm",
        e.BeliefForgotten: "forget",
    }
    return verbs.get(type(event), "review")


def require_proposal(reader: BeliefReader, reference: str) -> Proposal:
    start = reference.strip().lower()
    found = [each for each in waiting(reader) if start and each.id.startswith(start)]
    return only(found, "waiting proposal", reference, "inbox")
