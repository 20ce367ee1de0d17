"""Folding a history into a belief or a proposal. The order in which steps arrived never matters."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from munshi.base.vocabulary import TRUST, Standing
from munshi.beliefs import events as e
from munshi.beliefs.model import LIVE_STATUSES, SET_ASIDE, Belief, Claim, Evidence

# Each repeat closes this share of the gap to certainty.
_REINFORCEMENT = 0.25
_SETTING_ASIDE = e.BeliefMarked(status="archived", note=SET_ASIDE)


class Proposal(msgspec.Struct, frozen=True, kw_only=True):
    """A change to beliefs that waits in the inbox for a person."""

    id: str
    scope: str
    at: datetime
    reason: str
    changes: tuple[e.Change, ...]
    otherwise: tuple[e.Change, ...] = ()
    status: Literal["waiting", "accepted", "rejected"] = "waiting"
    text: str = ""
    """The belief that it would add, or else the first that it would change."""
    effects: tuple[str, ...] = ()
    """The changes, in words."""
    evidence: tuple[Evidence, ...] = ()

    @property
    def belief(self) -> str:
        """The id of the belief that `text` is of."""
        return self.changes[0].belief

    @property
    def claim(self) -> Claim | None:
        """The claim that it would add, or None if it would only change existing beliefs."""
        return self.stated.claim if self.stated else None

    @property
    def author(self) -> Standing | None:
        """The standing of whoever made `claim`."""
        return self.stated.author if self.stated else None

    @property
    def stated(self) -> e.BeliefStated | None:
        first = self.changes[0].event
        return first if isinstance(first, e.BeliefStated) else None


def in_order(steps: Iterable[e.Step]) -> list[e.Step]:
    return sorted((step for step in steps if not step.undone), key=lambda s: (s.at, s.id))


History = Callable[[str], Sequence[e.Step]]
"""Gives the steps of a belief by its id, with those of undone batches marked."""


def fold_belief(subject: str, history: History, as_of: datetime | None = None) -> Belief | None:
    """Work out how a belief stands, or stood at `as_of`. It is None if it has not been stated."""
    ordered = _counted(subject, history, frozenset())
    first = next((step for step in ordered if isinstance(step.event, e.BeliefStated)), None)
    # A repeat that was imported later may have been said earlier.
    began = [s.at for s in ordered if isinstance(s.event, e.BeliefStated | e.BeliefReinforced)]
    if first is None or not isinstance(first.event, e.BeliefStated) or (as_of and began[0] > as_of):
        return None
    belief = Belief(
        **asdict(first.event.claim),
        id=subject,
        scope=first.scope,
        author=first.event.author,
        at=began[0],
        affirmed=min(first.at, as_of or first.at),
        evidence=first.event.evidence,
        version=first.id,
    )
    edited: set[str] = set()
    for step in ordered:
        if belief.status == "forgotten" or (as_of and step.at > as_of):
            break
        before, belief = belief, _evolve(belief, step)
        if isinstance(step.event, e.BeliefEdited):
            differs = belief.claim != before.claim
            if step.event.seen in edited and differs and belief.status in LIVE_STATUSES:
                belief = replace(belief, status="contested", note="it was edited twice at once")
            edited.add(step.event.seen)
    return belief


def with_contest_settled(
    belief: Belief | None, folded: Callable[[str], Belief | None]
) -> Belief | None:
    """Read a belief as active again once none of its rivals is contested."""
    if belief and belief.status == "contested" and belief.rivals:
        rivals = filter(None, map(folded, belief.rivals))
        if not any(rival.status == "contested" for rival in rivals):
            return replace(belief, status="active", rivals=())
    return belief


def to_refold(
    touched: Iterable[str], history: History, predecessors: Callable[[str], Iterable[str]]
) -> set[str]:
    """Add to some subjects the beliefs whose fold reads their history, as `_counted` does."""
    found, waiting = set[str](), list(touched)
    while waiting:
        if (subject := waiting.pop()) not in found:
            found.add(subject)
            if (earlier := list(predecessors(subject))) and _undone_statement(history(subject)):
                waiting += earlier
    return found


def _counted(subject: str, history: History, passed: frozenset[str]) -> list[e.Step]:
    """List the steps that count, in order. An undo spares what later steps have built on.

    A belief stays if the user has since said, edited, pinned or confirmed it. One that an undone
    belief replaced stays replaced, if that belief stays or has a successor of its own.
    """
    steps = history(subject)
    kept = [step for step in steps if not step.undone]
    if (statement := _undone_statement(steps)) and any(_adopts(step.event) for step in kept):
        kept.append(statement)
    if any(_by_hand(step.event) for step in kept):
        # Another machine may set a belief aside before it hears that the user wants it.
        kept = [step for step in kept if step.event != _SETTING_ASIDE]
    for step in steps:
        if step.undone and isinstance(step.event, e.BeliefSuperseded):
            successor = _lasting_successor(step.event.by, step, history, passed | {subject})
            kept += [successor] if successor else []
    return sorted(kept, key=lambda step: (step.at, step.id))


def _lasting_successor(
    successor: str, undone: e.Step, history: History, passed: frozenset[str]
) -> e.Step | None:
    """Find the step that ends a belief, now that the batch which brought `successor` is undone."""
    statement = _undone_statement(history(successor))
    if successor in passed or not statement or statement.batch != undone.batch:
        return None
    steps = _counted(successor, history, passed)
    if statement in steps:
        return undone
    for step in steps:
        if isinstance(step.event, e.BeliefSuperseded):
            return replace(step, event=replace(undone.event, by=step.event.by))
    return None


def _undone_statement(steps: Sequence[e.Step]) -> e.Step | None:
    stated = [step for step in steps if isinstance(step.event, e.BeliefStated)]
    return stated[0] if stated and all(step.undone for step in stated) else None


def _adopts(event: e.HistoryEvent) -> bool:
    match event:
        case e.BeliefReinforced(author="user") | e.BeliefEdited(by_user=True):
            return True
        case e.BeliefPinned(pinned=True) | e.BeliefConfirmed():
            return True
    return False


def _by_hand(event: e.HistoryEvent) -> bool:
    """Say whether the user adopted a belief on purpose, and did not merely say its words again."""
    return _adopts(event) and not (isinstance(event, e.BeliefReinforced) and event.evidence)


def _evolve(belief: Belief, step: e.Step) -> Belief:
    live, affirmed = belief.status in LIVE_STATUSES, max(belief.affirmed, step.at)
    match step.event:
        case e.BeliefReinforced(author=author, evidence=evidence):
            revived = belief.status == "stale" and author == "user"
            return replace(
                belief,
                evidence=_union(belief.evidence, evidence),
                confidence=round(belief.confidence + (1 - belief.confidence) * _REINFORCEMENT, 4),
                author=max(belief.author, author, key=TRUST.__getitem__),
                affirmed=affirmed,
                status="active" if revived else belief.status,
            )
        case e.BeliefEdited(claim=claim, evidence=evidence, by_user=by_user):
            belief = replace(belief, scope=step.scope, version=step.id, affirmed=affirmed)
            if claim.text != belief.text:
                author = "user" if by_user else belief.author
                belief = replace(belief, reworded=step.at, author=author)
                by_user = by_user is not False  # If nobody knows, the user may have written it.
            evidence = _union(belief.evidence, evidence)
            return replace(_vouched(belief, bool(by_user)), evidence=evidence, **asdict(claim))
        case e.BeliefSuperseded(by=by, merged=merged) if belief.status != "superseded":
            belief = replace(belief, merged=merged, note="merged" if merged else None)
            return replace(belief, status="superseded", superseded_by=by, ended=step.at)
        case e.BeliefContested(rival=rival, note=note) if live:
            rivals = (*belief.rivals, rival) if rival else belief.rivals
            return replace(belief, status="contested", rivals=rivals, note=note)
        case e.BeliefConfirmed() if belief.status != "superseded":
            cleared = replace(belief, status="active", rivals=(), note=None, ended=None)
            return replace(cleared, confirmed=True, affirmed=affirmed)
        case e.BeliefMarked(status=status, note=note) if live:
            ended = step.at if status == "archived" else None
            return replace(belief, status=status, note=note, ended=ended)
        case e.BeliefPinned(pinned=pinned):
            return replace(_vouched(belief, pinned), pinned=pinned)
        case e.BeliefForgotten():
            return replace(belief, status="forgotten", ended=step.at, pinned=False, merged=False)
    return belief


def _vouched(belief: Belief, by_user: bool) -> Belief:
    """Give a belief the user's trust, because what they edit or pin is theirs."""
    return replace(belief, confirmed=True) if by_user and belief.trust != "user" else belief


def _union(old: tuple[Evidence, ...], new: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(old + new))


def fold_proposal(subject: str, steps: Iterable[e.Step]) -> Proposal | None:
    proposal = None
    ordered = in_order(steps)
    for step in ordered:
        if isinstance(step.event, e.ProposalMade):
            proposal = Proposal(id=subject, scope=step.scope, at=step.at, **asdict(step.event))
    for step in ordered:
        if proposal and isinstance(step.event, e.ProposalResolved):
            return replace(proposal, status="accepted" if step.event.accepted else "rejected")
    return proposal
