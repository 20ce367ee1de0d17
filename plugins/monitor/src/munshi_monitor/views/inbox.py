"""The proposals that wait for a person."""

from collections.abc import Callable

from munshi import Memory, Proposal
from munshi_monitor.actions import Done, apply
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.names import project_names
from munshi_monitor.watch import Watch

_MAX_PROPOSALS = 100
_NOTICE_CHARS = 120


def inbox(watch: Watch) -> Json:
    """List the oldest proposals of every project, and count them all. A global one counts once."""
    memory, waiting = watch.memory(), dict[str, tuple[Proposal, Memory]]()
    for project in memory.projects():
        within = memory.named(project.id)
        waiting |= {proposal.id: (proposal, within) for proposal in within.inbox()}
    oldest = sorted(waiting.values(), key=lambda pair: pair[0].at)[:_MAX_PROPOSALS]
    names = project_names(memory)
    cards = [
        {
            "id": proposal.id,
            "project": within.project.id,
            "projectName": names.get(proposal.scope, proposal.scope),
            "at": proposal.at,
            "reason": proposal.reason,
            "description": within.describe_proposal(proposal),
            "quotes": [cited.quote for cited in proposal.evidence if cited.quote],
        }
        for proposal, within in oldest
    ]
    return {"proposals": cards, "total": len(waiting)}


def accept(watch: Watch, project: str, id: str) -> Done:
    return _answer(watch.memory_for_scope(project), id, Memory.accept)


def reject(watch: Watch, project: str, id: str) -> Done:
    return _answer(watch.memory_for_scope(project), id, Memory.reject)


def _answer(memory: Memory, id: str, answer: Callable[[Memory, str], Proposal]) -> Done:
    """Answer a proposal, and say how that came out, which may not be what its card foresaw."""
    answered = list[Proposal]()
    done = apply(memory, id, lambda _: answered.append(answer(memory, id)))
    (proposal,) = answered
    outcome = memory.describe_proposal(proposal).sentence(_NOTICE_CHARS)
    return done | {"said": f"{proposal.status.capitalize()}. {outcome}"}


ENDPOINTS: Endpoints = {
    "GET inbox": (inbox, Arguments),
    "POST inbox/{project}/{id}/accept": (accept, Arguments),
    "POST inbox/{project}/{id}/reject": (reject, Arguments),
}
