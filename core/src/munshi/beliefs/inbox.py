"""Which proposals wait for a person, and what each would do, in words."""

from msgspec.structs import asdict, replace

from munshi.base.errors import only
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs.differences import differences, in_words
from munshi.beliefs.fold import Proposal
from munshi.beliefs.model import LIVE_STATUSES, Belief
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.model import MAX_CHARS

IN_DOUBT = "in doubt: a correction waits for the user's review"


def waiting(reader: BeliefReader) -> list[Proposal]:
    """List the waiting proposals, less those that later events have overtaken."""
    return [described(proposal, reader) for proposal in _undecided(reader.proposals(), reader)]


def is_waiting(proposal: Proposal, reader: BeliefReader) -> bool:
    """Say whether the inbox lists a proposal."""
    return proposal in _undecided(reader.proposals_changing(proposal.belief), reader)


def with_doubt(belief: Belief, reader: BeliefReader) -> Belief:
    """Return a belief as it is served, with a note if a correction of it waits.

    It stays active, so that an agent cannot lift a rule by asking to. Outside text casts no doubt.
    """
    if belief.status != "active" or reader.as_of:
        return belief
    for proposal in _undecided(reader.proposals_changing(belief.id), reader):
        events = (change.event for change in proposal.changes if change.belief == belief.id)
        if proposal.author != "outside" and any(_corrects(event, belief) for event in events):
            return replace(belief, note=IN_DOUBT)
    return belief


def _corrects(event: e.BeliefEvent, belief: Belief) -> bool:
    if isinstance(event, e.BeliefEdited):
        return event.seen == belief.version and event.claim.text != belief.text
    if isinstance(event, e.BeliefSuperseded):
        return not event.merged
    return isinstance(event, e.BeliefForgotten | e.BeliefMarked)


def _undecided(proposals: list[Proposal], reader: BeliefReader) -> list[Proposal]:
    latest = {_aim(proposal): proposal.id for proposal in proposals}
    pending = (proposal for proposal in proposals if proposal.status == "waiting")
    current = (proposal for proposal in pending if latest[_aim(proposal)] == proposal.id)
    return [proposal for proposal in current if not _is_moot(proposal, reader)]


def _aim(proposal: Proposal) -> tuple[str, ...]:
    """Return a key that is shared by proposals of which only the latest counts.

    A second edit of one version, held for the same reason, takes the place of the first.
    """
    match proposal.changes:
        case [e.Change(belief, scope, e.BeliefEdited(seen=seen))]:
            return belief, scope, seen, proposal.reason
    return (proposal.id,)


def _is_moot(proposal: Proposal, reader: BeliefReader) -> bool:
    """Say whether a proposal has nothing left to decide, as when its beliefs have ended."""
    if proposal.stated:
        return False
    targets = [reader.get(change.belief) for change in proposal.changes]
    if proposal.otherwise:
        return not (targets[0] and targets[0].status == "contested")
    return not any(target and target.status in LIVE_STATUSES for target in targets)


def described(proposal: Proposal, reader: BeliefReader) -> Proposal:
    """Return a proposal with its text, effects and evidence filled in, for showing."""
    new = {c.belief: c.event.claim for c in proposal.changes if isinstance(c.event, e.BeliefStated)}

    def wording(belief_id: str) -> str:
        claim = new.get(belief_id) or reader.get(belief_id)
        return claim.text if claim else belief_id

    def effect(change: e.Change) -> str:
        event, text = change.event, wording(change.belief)
        if isinstance(event, e.BeliefSuperseded):
            return replacement(event, text, wording(event.by))
        if isinstance(event, e.BeliefEdited) and (old := reader.get(change.belief)):
            edited = replace(old, scope=change.scope, **asdict(event.claim))
            if found := differences([old.id], reader.get, {old.id: edited}.get):
                said = in_words(found).sentence(MAX_CHARS, len(found[0].rows))
                return said[0].lower() + said[1:]
        return f"{describe(event, change.scope)}: {text}"

    effects = tuple(map(effect, proposal.changes))
    basis = proposal.stated or reader.get(proposal.changes[0].belief)
    evidence = basis.evidence if basis else ()
    return replace(proposal, text=wording(proposal.belief), effects=effects, evidence=evidence)


def replacement(event: e.BeliefSuperseded, old: str, new: str) -> str:
    """Quote both sides of a replacement or a merge, so that it is plain which one stays."""
    return f'merge "{old}" into "{new}"' if event.merged else f'replace "{old}" with "{new}"'


def describe(event: e.HistoryEvent, scope: str) -> str:
    """Say in a few words what an event does."""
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
    """Find the one waiting proposal whose id starts with `reference`, or raise."""
    start = reference.strip().lower()
    undecided = _undecided(reader.proposals(), reader)
    found = [proposal for proposal in undecided if start and proposal.id.startswith(start)]
    return described(only(found, "waiting proposal", reference, "inbox"), reader)
