"""The decider for a statement: is it news, a repeat, a replacement, or a matter for a person?"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from munshi.beliefs import events as e
from munshi.beliefs.fold import Proposal
from munshi.beliefs.ledger import Draft
from munshi.beliefs.model import STANDING, Belief, Claim, Evidence, Relation
from munshi.beliefs.policy import Review, why_adding_waits, why_changing_waits
from munshi.beliefs.projection import plain
from munshi.episodes.model import TRUST
from munshi.log.envelope import GLOBAL, new_id
from munshi.vocabulary import Standing

Relate = Callable[[Claim, Claim], Relation]


@dataclass(frozen=True, kw_only=True)
class Statement:
    """Somebody made a claim."""

    claim: Claim
    scope: str
    author: Standing
    at: datetime
    evidence: tuple[Evidence, ...] = ()
    id: str = field(default_factory=new_id)
    typed: bool = False  # By a person, as a command.
    approved: bool = False  # By a person, from the inbox.
    imported: bool = False
    relations: dict[str, Relation] = field(default_factory=dict)  # To beliefs, where known.
    hold: str | None = None  # A reason to wait, beyond those of the policy.
    also: tuple[e.Change, ...] = ()  # More for its proposal: its pin, or the beliefs before it.

    @property
    def change(self) -> e.Change:
        stated = e.BeliefStated(claim=self.claim, author=self.author, evidence=self.evidence)
        return e.Change(self.id, self.scope, stated, self.at)


@dataclass(frozen=True)
class Outcome:
    """What became of a statement or a change."""

    result: Literal["added", "reinforced", "changed", "proposed", "dropped"]
    belief: Belief | None = None
    """As it now stands. None if a new one was dropped, or waits in `proposal`."""
    proposal: Proposal | None = None
    replaced: tuple[Belief, ...] = ()
    """The beliefs that it superseded."""


def compare(old: Claim, new: Claim) -> Relation | None:
    """What can be told in any language, or None if that is nothing."""
    if plain(old.text) == plain(new.text):
        return Relation.SAME
    slots = [(plain(c.entity or ""), plain(c.attribute or "")) for c in (old, new)]
    if old.value and new.value and all(slots[0]) and slots[0] == slots[1]:
        return Relation.SAME if plain(old.value) == plain(new.value) else Relation.EXCLUSIVE
    return None


def reconcile(said: Statement, draft: Draft, relate: Relate, review: Review) -> Outcome:
    related: dict[Relation, list[Belief]] = {relation: [] for relation in Relation}
    named, now = filter(None, map(draft.get, said.relations)), draft.writer.now
    for old in {belief.id: belief for belief in [*draft.near(said.claim), *named]}.values():
        relation = said.relations.get(old.id) or relate(old, said.claim)
        # A project may differ from a global belief, and a global one leaves each project's alone.
        if (old.scope == GLOBAL) == (said.scope == GLOBAL) or (
            relation is Relation.SAME and old.scope == GLOBAL and old.status in STANDING
        ):
            related[relation].append(old if said.imported else _no_later(old, said.at, now))

    same = related[Relation.SAME]
    if twin := next((old for old in same if _held_at(old, said.at)), None):
        return _repeat(said, twin, draft)
    if any(old.status in ("forgotten", "archived") and not _afresh(said, old) for old in same):
        return Outcome("dropped")
    if said.author != "user" and not said.approved and any(b.superseded_by for b in same):
        return Outcome("dropped")  # An agent that quotes a reversed decision does not restore it.
    return _add(said, related[Relation.EXCLUSIVE], related[Relation.UNCLEAR], draft, relate, review)


def _no_later(belief: Belief, said: datetime, now: datetime) -> Belief:
    """Count a date in the future as before the statement, since a wrong clock wrote it."""
    dates = {"at": belief.at, "affirmed": belief.affirmed, "ended": belief.ended}
    return replace(belief, **{name: said for name, date in dates.items() if date and date > now})


def _held_at(belief: Belief, moment: datetime) -> bool:
    if belief.status == "superseded":
        return belief.ended is not None and moment < belief.ended
    return belief.status in STANDING


def _afresh(said: Statement, ended: Belief) -> bool:
    later = ended.ended is None or said.at >= ended.ended
    return said.approved or (said.author == "user" and not said.imported and later)


def _repeat(said: Statement, twin: Belief, draft: Draft) -> Outcome:
    """Only a person's repeat counts: an agent's may be an echo of what it was told."""
    counted = {each.episode for each in twin.evidence}
    news = tuple(each for each in said.evidence if each.episode not in counted)
    if said.author != "user" or said.hold or ((said.evidence or said.imported) and not news):
        return Outcome("dropped", twin)
    again = e.BeliefReinforced(author=said.author, evidence=news)
    draft.apply([e.Change(twin.id, twin.scope, again, said.at)])
    return Outcome("reinforced", draft.get(twin.id))


def _add(
    said: Statement,
    exclusive: list[Belief],
    unclear: list[Belief],
    draft: Draft,
    relate: Relate,
    review: Review,
) -> Outcome:
    changes = [said.change]
    trust = TRUST["user" if said.approved else said.author]
    later = [b for b in exclusive if b.affirmed > said.at and TRUST[b.trust] >= trust]
    replaced = [b for b in exclusive if b not in later and _held_at(b, said.at)]
    for old in replaced:
        at = max(said.at, old.affirmed)
        changes.append(e.Change(old.id, old.scope, e.BeliefSuperseded(by=said.id), at))
    if later:  # It arrived after what replaced it, so it goes straight into history.
        successor = min(later, key=lambda belief: (belief.affirmed, belief.id))
        at = successor.at if successor.at > said.at else successor.affirmed
        changes.append(e.Change(said.id, said.scope, e.BeliefSuperseded(by=successor.id), at))
    rivals = [] if later or said.approved else [b for b in unclear if b.status in STANDING]
    yielding = [e.Change(b.id, b.scope, e.BeliefSuperseded(by=said.id)) for b in rivals]

    reasons = [
        said.hold,
        why_adding_waits(said.claim.kind, said.author, review, typed=said.typed),
        *(why_changing_waits(old, said.author) for old in replaced + rivals),
    ]
    if not said.approved and (reason := next(filter(None, reasons), None)):
        return _propose(said, reason, [*changes, *yielding, *said.also], draft, relate)

    draft.apply(changes)
    proposal = _contest(said, rivals, yielding, draft) if rivals else None
    return Outcome("added", draft.get(said.id), proposal, tuple(replaced))


def _propose(
    said: Statement, reason: str, changes: list[e.Change], draft: Draft, relate: Relate
) -> Outcome:
    for earlier in draft.proposals_near(said.claim):
        if not earlier.stated or relate(earlier.stated.claim, said.claim) is not Relation.SAME:
            continue
        if earlier.status == "waiting":
            return Outcome("proposed", proposal=earlier)
        if earlier.status == "rejected" and (said.author != "user" or said.imported):
            return Outcome("dropped")
    return Outcome("proposed", proposal=draft.propose(reason, changes))


def _contest(
    said: Statement, rivals: list[Belief], yielding: list[e.Change], draft: Draft
) -> Proposal:
    for rival in rivals:
        at = max(said.at, rival.at)
        draft.apply(
            [
                e.Change(rival.id, rival.scope, e.BeliefContested(rival=said.id), at),
                e.Change(said.id, said.scope, e.BeliefContested(rival=rival.id), at),
            ]
        )
    lost = e.BeliefMarked(status="archived", note="rejected in review")
    return draft.propose(
        "it may contradict an earlier belief",
        [e.Change(said.id, said.scope, e.BeliefConfirmed()), *yielding],
        otherwise=[e.Change(said.id, said.scope, lost)],
    )
