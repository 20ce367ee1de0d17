"""The one way to change beliefs: load a command's context, decide, and append."""

import copy
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs import policy, revisions
from munshi.beliefs.commands import (
    Accept,
    Close,
    Command,
    Context,
    Reconcile,
    Reject,
    Result,
    Revise,
    State,
    Undo,
)
from munshi.beliefs.decide import decide
from munshi.beliefs.extractors import Extractors
from munshi.beliefs.fold import Proposal
from munshi.beliefs.model import GUIDELINES, Belief, Claim, Relation
from munshi.beliefs.policy import Requester, Review
from munshi.beliefs.postings import Postings
from munshi.beliefs.projection import BATCHES
from munshi.beliefs.reader import BeliefReader
from munshi.beliefs.transaction import BeliefTransaction
from munshi.store.log.envelope import new_id
from munshi.store.log.log import Writer
from munshi.store.projections.contract import Rows


@dataclass(frozen=True)
class Outcome:
    """What became of a statement or a change."""

    result: Result
    belief: Belief | None = None
    """The belief as it now stands. It is None if a new one was dropped, or waits in `proposal`."""
    proposal: Proposal | None = None
    replaced: tuple[Belief, ...] = ()
    """The beliefs that it superseded."""


class BeliefHandler:
    """Carries out commands on one project's beliefs, inside one commit.

    The write lock is held meanwhile, so a claim must already have been through `claims.prepare`.
    """

    def __init__(
        self,
        rows: Rows,
        scopes: Sequence[str],
        writer: Writer,
        extractors: Extractors,
        review: Review,
        postings: Postings | None = None,
    ) -> None:
        self.writer = writer
        self._transaction = BeliefTransaction(rows, scopes, writer, postings)
        self._extractors, self._review = extractors, review

    @property
    def beliefs(self) -> BeliefReader:
        """The beliefs as they stand, with this commit's changes."""
        return self._transaction

    @property
    def scope(self) -> str:
        """The project's own scope."""
        return self._transaction.scopes[0]

    @property
    def now(self) -> datetime:
        return self.writer.now

    def for_project(self, scopes: Sequence[str]) -> "BeliefHandler":
        """Return a handler for another project's beliefs, in the same commit."""
        other = copy.copy(self)
        other._transaction = copy.copy(self._transaction)  # The two share what was appended.
        other._transaction.scopes = scopes
        return other

    def handle(
        self, command: Command, *, proposal_id: str | None = None, settled: Container[str] = ()
    ) -> Outcome:
        """Decide a command and append its events.

        Give `proposal_id` where another machine may be making the very same proposal. `settled`
        holds the ids of beliefs that stood beside the claim in its source, and may go on doing so.
        """
        decision = decide(command, self._context(command, settled))
        transaction, proposal = self._transaction, decision.proposal
        for change in decision.changes:
            transaction.append_change(change)
        if isinstance(proposal, e.ProposalMade):
            # A proposal about a global belief waits where it arose, in sight of whoever caused it.
            proposal = transaction.append_to_proposal(proposal_id or new_id(), self.scope, proposal)
        if decision.resolution and isinstance(command, Accept | Reject | Close):
            asked = command.proposal
            transaction.append_to_proposal(asked.id, asked.scope, decision.resolution)
        if decision.undone and isinstance(command, Undo):
            self.writer.append(decision.undone, command.scope)
        belief = transaction.get(decision.belief) if decision.belief else None
        return Outcome(decision.result, belief, proposal, decision.replaced)

    def state(self, said: State, *, everywhere: bool = False) -> Outcome:
        """Handle a statement. If it sounds meant for `everywhere`, also ask to make it global."""
        outcome = self.handle(said)
        belief = outcome.belief
        is_new = belief and outcome.result == "added" and belief.status == "active"
        if everywhere and belief and is_new and belief.scope != GLOBAL:
            self.handle(Revise(revisions.edit(belief, belief.claim, GLOBAL), said.by))
        return outcome

    def reconcile(self, belief_id: str, formed_apart: Callable[[Belief, Belief], bool]) -> None:
        """Weigh a belief against each neighbour that it has never been weighed against."""
        belief = self.beliefs.get(belief_id)
        for neighbour in self.beliefs.near(belief.claim) if belief else ():
            if not belief or (neighbour.scope == GLOBAL) != (belief.scope == GLOBAL):
                continue
            if neighbour.id != belief.id and formed_apart(belief, neighbour):
                first, second = sorted((belief, neighbour), key=lambda x: (x.at, x.id))
                self.handle(Reconcile(first.id, second.id))

    def _context(self, command: Command, settled: Container[str]) -> Context:
        context = Context(now=self.now, review=self._review)
        match command:
            case State(claim=claim, relations=known):
                if command.by.standing != "user":  # It may bring back what the user reworded.
                    corrected = self.beliefs.reworded_from(claim)
                    known = {**{old.id: Relation.EXCLUSIVE for old in corrected}, **known}
                context = self._with_neighbours(context, claim, known, settled)
                similar = self.beliefs.proposals_near(claim)
                return replace(
                    context,
                    relations={**context.relations, **known},
                    proposals=[x for x in similar if self._repeats(x, claim)],
                    orders=self._orders([claim] if command.by.source == "agent" else []),
                )
            case Revise(changes, by) if changes:
                worded = [c.event.claim for c in changes if isinstance(c.event, e.WORDINGS)]
                if reworded := self._new_words(changes[0], by):
                    context = self._with_neighbours(context, reworded, (), ())
                named = [change.belief for change in changes]
                named += [c.event.by for c in changes if isinstance(c.event, e.BeliefSuperseded)]
                return replace(
                    self._with_named(context, [*context.beliefs, *named]),
                    proposals=self.beliefs.proposals_about(changes[0].belief),
                    orders=self._orders(worded if by.standing != "user" else []),
                )
            case Accept(proposal) if proposal.claim:
                context = self._with_neighbours(
                    context, proposal.claim, (), self._fellows(proposal)
                )
                named = [change.belief for change in proposal.changes]
                return self._with_named(context, [*context.beliefs, *named])
            case Reconcile(first, second):
                context = self._with_named(context, (first, second))
                claims = (context.beliefs[first].claim, context.beliefs[second].claim)
                return replace(context, relations={first: self._extractors.relate(*claims)})
        return context

    def _new_words(self, change: e.Change, by: Requester) -> Claim | None:
        """Return the claim if the user is rewording a belief, as it may now contradict another."""
        if isinstance(change.event, e.BeliefEdited) and policy.is_user(by):
            belief = self.beliefs.get(change.belief)
            return change.event.claim if belief and belief.text != change.event.claim.text else None
        return None

    def _with_named(self, context: Context, ids: Iterable[str]) -> Context:
        histories = {belief_id: self.beliefs.history(belief_id) for belief_id in ids}
        found = filter(None, map(self.beliefs.get, histories))
        return replace(context, beliefs={x.id: x for x in found}, histories=histories)

    def _with_neighbours(
        self, context: Context, claim: Claim, named: Iterable[str], settled: Container[str]
    ) -> Context:
        near, relations = self.beliefs.near(claim, settled), {}
        for old in near:
            relation = self._extractors.relate(old, claim)
            if old.id not in settled or (relation is Relation.SAME and not old.ended):
                relations[old.id] = relation
        found = [*near, *filter(None, map(self.beliefs.get, named))]
        return replace(context, beliefs={x.id: x for x in found}, relations=relations)

    def _repeats(self, proposal: Proposal, claim: Claim) -> bool:
        proposed = proposal.claim
        return proposed is not None and self._extractors.relate(proposed, claim) is Relation.SAME

    def _orders(self, claims: Iterable[Claim]) -> set[str]:
        return {x.text for x in claims if self._extractors.classify(x.text) in GUIDELINES}

    def _fellows(self, proposal: Proposal) -> set[str]:
        """Find the beliefs that the same import proposed. They stood side by side in its source."""
        batch = self.beliefs.rows.get(BATCHES, self.beliefs.history(proposal.id)[0].batch)
        subjects = batch.subjects if batch and batch.imports is not None else []
        fellows = filter(None, map(self.beliefs.proposal, subjects))
        return {fellow.belief for fellow in fellows if fellow.stated}
