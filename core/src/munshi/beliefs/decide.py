"""The decider: pure functions from a command and its context to the events that it comes to.

Nothing here reads the log, the clock or the disk. `handler` loads the context, and appends.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL, TRUST
from munshi.beliefs import events as e
from munshi.beliefs import policy, revisions
from munshi.beliefs.commands import (
    Accept,
    Close,
    Command,
    Context,
    Decision,
    Reconcile,
    Reject,
    Result,
    Revise,
    State,
    Undo,
)
from munshi.beliefs.model import LIVE_STATUSES, Belief, Relation
from munshi.beliefs.policy import Requester


def decide(command: Command, context: Context) -> Decision:
    """Work out what a command does to beliefs."""
    match command:
        case State():
            return _state(command, context)
        case Revise():
            return _revise(command, context)
        case Accept():
            return _accept(command, context)
        case Reject(proposal):
            rejected = e.ProposalResolved(accepted=False)
            return Decision("changed", changes=proposal.otherwise, resolution=rejected)
        case Close():
            return Decision("changed", resolution=e.ProposalResolved(accepted=True))
        case Reconcile():
            changes = tuple(_reconcile(command, context))
            return Decision("changed" if changes else "dropped", changes=changes)
        case Undo(batch):
            return Decision("changed", undone=e.BatchUndone(batch=batch))


def _state(said: State, context: Context) -> Decision:
    """Apply the table of what happens when two statements meet."""
    same = _related(said, context, Relation.SAME)
    if twin := next((old for old in same if _held_at(old, said.at)), None):
        return _repeat(said, twin)
    if any(_stays_ended(old, said) for old in same):
        return Decision("dropped")

    exclusive = _related(said, context, Relation.EXCLUSIVE)
    trust = TRUST[said.by.standing]
    later = [old for old in exclusive if old.affirmed > said.at and TRUST[old.trust] >= trust]
    changes, replaced = _take_its_place(said, exclusive, later)
    if said.only_as_change and not replaced:
        return Decision("dropped")
    unclear = [] if later else _related(said, context, Relation.UNCLEAR)
    rivals = [old for old in unclear if old.status in LIVE_STATUSES]
    yielding = [e.Change(old.id, old.scope, e.BeliefSuperseded(by=said.id)) for old in rivals]

    is_order = said.claim.text in context.orders
    reasons = [
        policy.why_adding_waits(said.claim, said.scope, said.by, context.review, is_order=is_order),
        *(policy.why_displacing_waits(old, said.by, context.review) for old in replaced + rivals),
    ]
    if reason := next(filter(None, reasons), None):
        return _propose(said, reason, [*changes, *yielding, *said.also_proposed], context)
    changes += _contest(said, rivals)
    question = _which_holds(said, yielding) if rivals else None
    return Decision("added", said.id, tuple(changes), question, replaced=tuple(replaced))


def _related(said: State, context: Context, relation: Relation) -> list[Belief]:
    """List the beliefs that stand in one relation to a statement.

    A project may differ from a global belief, and a global statement leaves each project's alone.
    Only where the user says that it is for all projects does it end this one's earlier value.
    """

    def in_reach(old: Belief) -> bool:
        repeats_global = relation is Relation.SAME and old.scope == GLOBAL and not old.ended
        overruled = said.by.everywhere and relation is Relation.EXCLUSIVE and not old.pinned
        if overruled and old.affirmed <= said.at:
            return True
        return repeats_global or (old.scope == GLOBAL) == (said.scope == GLOBAL)

    found = (old for old in context.beliefs.values() if context.relations.get(old.id) is relation)
    return [
        old if said.imported else _no_later(old, said.at, context.now)
        for old in filter(in_reach, found)
    ]


def _no_later(belief: Belief, said: datetime, now: datetime) -> Belief:
    """Count a date in the future as before the statement, since a wrong clock wrote it."""
    dates = {name: getattr(belief, name) for name in ("at", "affirmed", "ended")}
    return replace(belief, **{name: said for name, date in dates.items() if date and date > now})


def _held_at(belief: Belief, moment: datetime) -> bool:
    if belief.status == "superseded":
        return belief.ended is not None and moment < belief.ended
    return belief.status in LIVE_STATUSES


def _repeat(said: State, twin: Belief) -> Decision:
    counted = {evidence.episode for evidence in twin.evidence}
    news = tuple(evidence for evidence in said.evidence if evidence.episode not in counted)
    if not policy.counts_as_repeat(said.by) or ((said.evidence or said.imported) and not news):
        return Decision("dropped", twin.id)
    again = e.BeliefReinforced(author=said.by.standing, evidence=news)
    return Decision("reinforced", twin.id, (e.Change(twin.id, twin.scope, again, said.at),))


def _stays_ended(ended: Belief, said: State) -> bool:
    """Say whether an ended belief keeps the same words out. Only the user brings them back."""
    if said.by.standing != "user":
        return True
    afresh = not said.imported and (ended.ended is None or said.at >= ended.ended)
    return ended.status != "superseded" and not afresh


def _take_its_place(
    said: State, exclusive: Sequence[Belief], later: Sequence[Belief]
) -> tuple[list[e.Change], list[Belief]]:
    """Put a statement among the other values of its subject, and list those that it replaces."""
    replaced = [old for old in exclusive if old not in later and _held_at(old, said.at)]
    changes = [said.change]
    for old in replaced:
        at = max(said.at, old.affirmed)
        changes.append(e.Change(old.id, old.scope, e.BeliefSuperseded(by=said.id), at))
    if later:  # It arrived after what replaced it, so it goes straight into history.
        successor = min(later, key=lambda belief: (belief.affirmed, belief.id))
        at = successor.at if successor.at > said.at else successor.affirmed
        changes.append(e.Change(said.id, said.scope, e.BeliefSuperseded(by=successor.id), at))
    return changes, replaced


def _propose(said: State, reason: str, changes: Sequence[e.Change], context: Context) -> Decision:
    """Ask the user once. Only the user can raise again what they have rejected."""
    for earlier in context.proposals:
        if earlier.status == "waiting":
            return Decision("proposed", proposal=earlier)
        if earlier.status == "rejected" and (said.by.standing != "user" or said.imported):
            return Decision("dropped")
    return Decision("proposed", proposal=e.ProposalMade(reason=reason, changes=tuple(changes)))


def _contest(said: State, rivals: Sequence[Belief]) -> Iterator[e.Change]:
    for rival in rivals:
        at = max(said.at, rival.at)
        yield e.Change(rival.id, rival.scope, e.BeliefContested(rival=said.id), at)
        yield e.Change(said.id, said.scope, e.BeliefContested(rival=rival.id), at)


def _which_holds(said: State, yielding: Sequence[e.Change]) -> e.ProposalMade:
    lost = e.BeliefMarked(status="archived", note="rejected in review")
    return e.ProposalMade(
        reason="it may contradict an earlier belief",
        changes=(e.Change(said.id, said.scope, e.BeliefConfirmed()), *yielding),
        otherwise=(e.Change(said.id, said.scope, lost),),
    )


def _revise(command: Revise, context: Context) -> Decision:
    changes, by = tuple(command.changes), command.by
    if reason := next(filter(None, (_why_it_waits(c, by, context) for c in changes)), None):
        asked = (p for p in context.proposals if p.status == "waiting" and p.changes == changes)
        proposal = next(asked, None) or e.ProposalMade(reason=reason, changes=changes)
        return Decision("proposed", proposal=proposal)
    by_user = policy.is_user(by)
    changes = tuple(_signed(change, by_user=by_user) for change in changes)
    changes += tuple(_chosen_successors(changes, context)) if by_user else ()
    ending, replaced = _contradicted(changes, by, context)
    return Decision("changed", changes=(*changes, *ending), replaced=replaced)


def _contradicted(
    changes: Sequence[e.Change], by: Requester, context: Context
) -> tuple[list[e.Change], tuple[Belief, ...]]:
    """End the beliefs that an edit's new words contradict, or contest those that are pinned."""
    found, replaced = list[e.Change](), list[Belief]()
    for old in context.beliefs.values():
        if context.relations.get(old.id) is Relation.EXCLUSIVE and not old.ended:
            edit = changes[0]
            if old.id == edit.belief or (old.scope == GLOBAL) != (edit.scope == GLOBAL):
                continue
            if policy.why_displacing_waits(old, by, context.review):
                found.append(e.Change(old.id, old.scope, e.BeliefContested(rival=edit.belief)))
                found.append(e.Change(edit.belief, edit.scope, e.BeliefContested(rival=old.id)))
            else:
                found.append(e.Change(old.id, old.scope, e.BeliefSuperseded(by=edit.belief)))
                replaced.append(old)
    return found, tuple(replaced)


def _why_it_waits(change: e.Change, by: Requester, context: Context) -> str | None:
    event, review = change.event, context.review
    is_order = isinstance(event, e.WORDINGS) and event.claim.text in context.orders
    if isinstance(event, e.BeliefStated):
        return policy.why_adding_waits(event.claim, change.scope, by, review, is_order=is_order)
    if (belief := context.beliefs.get(change.belief)) is None:
        return None  # The same command states it.
    history = context.histories.get(belief.id, ())
    return policy.why_changing_waits(change, belief, history, by, review, is_order=is_order)


def _signed(change: e.Change, *, by_user: bool) -> e.Change:
    """Note on an edit whether it is the user's, since no less trusted words displace those."""
    if isinstance(change.event, e.BeliefEdited):
        return replace(change, event=replace(change.event, by_user=by_user))
    return change


def _chosen_successors(changes: Sequence[e.Change], context: Context) -> Iterator[e.Change]:
    """Confirm each belief that the user puts in another's place, so that no undo loses both."""
    chosen = {c.event.by for c in changes if isinstance(c.event, e.BeliefSuperseded)}
    for kept in filter(None, map(context.beliefs.get, sorted(chosen))):
        if kept.status == "active" and not kept.confirmed:
            yield e.Change(kept.id, kept.scope, e.BeliefConfirmed())


def _accept(command: Accept, context: Context) -> Decision:
    """Make a proposal's changes. A new belief is weighed again, as others may have come since."""
    proposal, accepted = command.proposal, e.ProposalResolved(accepted=True)
    first, *rest = proposal.changes
    if not (stated := proposal.stated):
        changes = [_signed(change, by_user=True) for change in proposal.changes]
        return Decision("changed", first.belief, tuple(changes), resolution=accepted)

    said = State(
        id=command.spare_id if context.histories.get(first.belief) else first.belief,
        claim=stated.claim,
        scope=first.scope,
        at=first.at or proposal.at,
        by=Requester(stated.author, "command"),
        evidence=stated.evidence,
    )
    same, replaced = _related(said, context, Relation.SAME), list[Belief]()
    if twin := next((old for old in same if _held_at(old, said.at)), None):
        kept, changes = twin.id, list(_repeat(said, twin).changes)
    else:
        # Accepting is the user's latest word, unless they have said otherwise while it waited.
        # Nor does it end a pinned belief that the proposal did not name.
        exclusive = _related(said, context, Relation.EXCLUSIVE)
        shown = {change.belief for change in rest}
        later = [
            old
            for old in exclusive
            if _user_said_since(old, said.at, context) or (old.pinned and old.id not in shown)
        ]
        kept, (changes, replaced) = said.id, _take_its_place(said, exclusive, later)
    changes.append(e.Change(kept, first.scope, e.BeliefConfirmed()))
    settled = {kept, first.belief, *(old.id for old in replaced)}
    changes += _rest_of_proposal(rest, first.belief, kept, settled, context)
    result: Result = "reinforced" if twin else "added"
    return Decision(result, kept, tuple(changes), resolution=accepted, replaced=tuple(replaced))


def _user_said_since(belief: Belief, moment: datetime, context: Context) -> bool:
    """Say whether the user has stated, repeated, edited or pinned a belief since a moment."""
    for step in context.histories.get(belief.id, ()):
        match step.event:
            case (
                e.BeliefStated(author="user")
                | e.BeliefReinforced(author="user")
                | e.BeliefEdited(by_user=True)
                | e.BeliefPinned(pinned=True)
            ) if moment < step.at <= context.now and not step.undone:
                return True
    return False


def _rest_of_proposal(
    rest: Sequence[e.Change], proposed: str, kept: str, settled: set[str], context: Context
) -> Iterator[e.Change]:
    """Yield what a proposal does beyond adding its belief, for which `kept` now stands."""
    stated = {change.belief for change in rest if isinstance(change.event, e.BeliefStated)}
    brought = stated - context.beliefs.keys()
    for change in rest:
        event, old = change.event, context.beliefs.get(change.belief)
        if not isinstance(event, e.BeliefSuperseded):
            if change.belief == proposed:
                yield e.Change(kept, change.scope, event)
            elif change.belief in brought:
                yield change
        elif change.belief in brought:
            yield replace(change, event=replace(event, by=kept))
        elif old and old.id not in settled and not old.ended:
            yield e.Change(old.id, old.scope, replace(event, by=kept))


def _reconcile(command: Reconcile, context: Context) -> list[e.Change]:
    """Settle a pair by the pair alone, since two machines may each do so before they next meet."""
    first, second = context.beliefs[command.first], context.beliefs[command.second]
    relation = context.relations.get(first.id)
    live = [belief for belief in (first, second) if belief.status in LIVE_STATUSES]
    if relation is Relation.SAME and len(live) == 1:
        # One that was said before its twin was forgotten goes with it.
        (left,), gone = live, second if live[0] is first else first
        forgotten = gone.status == "forgotten" and gone.ended and left.affirmed < gone.ended
        return revisions.change(left, e.BeliefForgotten()) if forgotten and not left.pinned else []
    if len(live) < 2:
        return []
    if relation is Relation.SAME:
        keep, repeat = sorted(live, key=lambda belief: -TRUST[belief.trust])
        return revisions.supersede(repeat, keep, merged=True)
    if relation is not Relation.EXCLUSIVE or second.id in first.rivals:
        return []
    old, new = sorted(live, key=lambda belief: (belief.affirmed, belief.id))
    if policy.why_displacing_waits(old, Requester(new.trust, "turn"), context.review):
        pairs = ((old, new), (new, old))
        return [e.Change(a.id, a.scope, e.BeliefContested(rival=b.id)) for a, b in pairs]
    return revisions.supersede(old, new)
