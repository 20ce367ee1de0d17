"""Answering the inbox, and undoing changes."""

from functools import partial

from msgspec.structs import replace

from munshi.beliefs import inbox
from munshi.beliefs.commands import Accept, Reject, Undo
from munshi.beliefs.fold import Proposal
from munshi.beliefs.model import Belief
from munshi.beliefs.projection import BATCHES, reach
from munshi.beliefs.reader import BeliefReader
from munshi.beliefs.undo import batch_to_undo, dreams_of
from munshi.caller import Caller
from munshi.episodes.projection import find_episode
from munshi.store.log.envelope import new_id


def list_inbox(caller: Caller) -> list[Proposal]:
    with caller.rows("beliefs") as rows:
        return inbox.waiting(BeliefReader(rows, caller.project.sees))


def accept(caller: Caller, reference: str) -> Proposal:
    caller.require_person("accept a proposal", verb="accept ID")
    with caller.handling() as handler:
        proposal = inbox.require_proposal(handler.beliefs, reference)
        belief = handler.handle(Accept(proposal, new_id())).belief
        if proposal.stated and belief and belief.superseded_by:
            later = handler.beliefs.get(belief.superseded_by)
            reason = f'you have said or pinned "{later.text}"' if later else "it has been replaced"
            proposal = replace(proposal, effects=(f"keep as history, as {reason}: {belief.text}",))
    return replace(proposal, status="accepted")


def reject(caller: Caller, reference: str) -> Proposal:
    caller.require_person("reject a proposal", verb="reject ID")
    with caller.handling() as handler:
        proposal = inbox.require_proposal(handler.beliefs, reference)
        handler.handle(Reject(proposal))
    return replace(proposal, status="rejected")


def undo(caller: Caller, batch: str | None = None) -> tuple[str, list[Belief]]:
    caller.require_person("undo", verb="undo ID" if batch else "undo")
    with caller.handling() as handler:
        beliefs, undo_batch = handler.beliefs, handler.writer.batch
        batches = [undone := batch_to_undo(beliefs, batch)]
        if undone.imports is not None:
            batches += dreams_of(beliefs, undone, partial(_batch_of, caller))
        for reverted in batches:
            handler.handle(Undo(reverted.id, reverted.scopes[0]))
        lookup = partial(beliefs.rows.get, BATCHES)
        subjects = dict.fromkeys(s for b in batches for s in reach(b.id, lookup))
        before = list(filter(None, map(beliefs.get, subjects)))
    live = {belief.id for belief in before if not belief.ended}
    _reconcile_revived(caller, [s for s in subjects if s not in live], undone.last, undo_batch)
    return undo_batch, before


def _reconcile_revived(caller: Caller, subjects: list[str], since: str, batch: str) -> None:
    """Weigh what an undo has brought back against the beliefs stated in its absence."""
    sights = {scope: project.sees for project in caller.projects() for scope in project.scopes}
    with caller.handling(batch) as handler:
        beliefs = handler.beliefs

        def stated_meanwhile(revived: Belief, other: Belief) -> bool:
            first = min(step.id for step in beliefs.history(other.id))
            return not other.ended and first > since

        for belief in map(beliefs.get, subjects):
            if belief and not belief.ended:
                its_own = handler.for_project(sights.get(belief.scope, beliefs.scopes))
                its_own.reconcile(belief.id, stated_meanwhile)


def _batch_of(caller: Caller, episode_id: str) -> str:
    return episode.batch if (episode := find_episode(caller.engine.store, episode_id)) else ""
