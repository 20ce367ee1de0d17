"""Pure functions that build the changes for an edit, a confirmation or a replacement."""

from collections.abc import Sequence

from msgspec.structs import replace

from munshi.base.errors import InputError
from munshi.beliefs import events as e
from munshi.beliefs.model import LIVE_STATUSES, Belief, Claim


def change(belief: Belief, event: e.BeliefEvent, scope: str | None = None) -> list[e.Change]:
    """Build the change that applies an event to a belief, or raise if its status forbids that."""
    allowed: tuple[str, ...] = LIVE_STATUSES
    if isinstance(event, e.BeliefForgotten):
        allowed = (*LIVE_STATUSES, "archived", "superseded")
    elif isinstance(event, e.BeliefConfirmed):
        allowed = (*LIVE_STATUSES, "archived")
    if belief.status not in allowed:
        raise InputError(
            f"belief {belief.id[:8]} is {belief.status}.",
            hint="State it afresh, or undo what ended it: see `munshi why`.",
        )
    return [] if _is_so(belief, event) else [e.Change(belief.id, scope or belief.scope, event)]


def _is_so(belief: Belief, event: e.BeliefEvent) -> bool:
    """Say whether an event would change nothing. If it were logged, an undo would seem to fail."""
    match event:
        case e.BeliefPinned(pinned=pinned):
            return belief.pinned == pinned
        case e.BeliefMarked(status=status, note=None):
            return belief.status == status
        case e.BeliefContested(rival=None, note=None):
            return belief.status == "contested" and not belief.rivals
    return False


def edit(belief: Belief, claim: Claim, scope: str | None = None) -> list[e.Change]:
    """Give a belief a new claim or scope. If neither differs, there is no change."""
    if claim == belief.claim and scope in (None, belief.scope):
        return []
    return change(belief, e.BeliefEdited(claim=claim, seen=belief.version), scope)


def confirm(belief: Belief, rivals: Sequence[Belief], missing: Sequence[str]) -> list[e.Change]:
    """Vouch for a belief. It beats its rivals, and no longer depends on its missing files."""
    files = tuple(file for file in belief.files if file not in missing)
    changes = change(belief, e.BeliefConfirmed())
    changes += edit(replace(belief, status="active"), replace(belief.claim, files=files))
    for rival in rivals:
        changes += supersede(rival, belief) if rival.status == "contested" else []
    return changes


def supersede(old: Belief, new: Belief, *, merged: bool = False) -> list[e.Change]:
    """End one belief in favour of another. If `merged`, the new one gains its evidence and pin."""
    if old.id == new.id or new.status not in LIVE_STATUSES:
        raise InputError(
            f"belief {new.id[:8]} cannot take the place of {old.id[:8]}.",
            hint="Name two different beliefs. The one that stays must still be in use.",
        )
    changes = change(old, e.BeliefSuperseded(by=new.id, merged=merged))
    if merged:
        changes += change(new, e.BeliefReinforced(author=new.author, evidence=old.evidence))
        changes += change(new, e.BeliefPinned(pinned=True)) if old.pinned else []
    return changes
