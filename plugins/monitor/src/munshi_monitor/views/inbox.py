"""The proposals that wait for a person."""

from munshi_monitor.actions import Done, apply
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch


def inbox(watch: Watch) -> list[Json]:
    """List every project's proposals, oldest first. A global one is listed only once."""
    memory, waiting = watch.memory(), dict[str, Json]()
    for project in memory.projects():
        for proposal in memory.named(project.id).inbox():
            waiting[proposal.id] = {
                "id": proposal.id,
                "project": project.id,
                "projectName": GLOBAL if proposal.scope == GLOBAL else project.name,
                "at": proposal.at,
                "text": proposal.text,
                "reason": proposal.reason,
                "effects": proposal.effects,
                "quotes": [cited.quote for cited in proposal.evidence if cited.quote],
            }
    return sorted(waiting.values(), key=lambda row: row["at"])


def accept(watch: Watch, project: str, id: str) -> Done:
    return apply(watch.memory_for_scope(project), id, lambda memory: memory.accept(id))


def reject(watch: Watch, project: str, id: str) -> Done:
    return apply(watch.memory_for_scope(project), id, lambda memory: memory.reject(id))


ENDPOINTS: Endpoints = {
    "GET inbox": (inbox, Arguments),
    "POST inbox/{project}/{id}/accept": (accept, Arguments),
    "POST inbox/{project}/{id}/reject": (reject, Arguments),
}
