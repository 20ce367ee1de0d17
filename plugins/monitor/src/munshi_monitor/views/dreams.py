"""Dreams, and what each one changed."""

from dataclasses import asdict
from itertools import islice

from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.names import project_names
from munshi_monitor.watch import Watch

_MAX_DREAMS = 100
_MAX_CHANGES = 50


def dreams(watch: Watch) -> list[Json]:
    """List dreams, the latest first, without the extractors' passes that found nothing."""
    with watch.activity() as activity:
        summaries = list(activity.dreams.values())
    with watch.chronicle() as chronicle:
        eventful = (
            (dream, chronicle.undone_by(dream.batch))
            for dream in reversed(summaries)
            if dream.model or dream.failures or any(chronicle.effects(dream.batch))
        )
        latest = list(islice(eventful, _MAX_DREAMS))
    memory, found = watch.memory(), list[Json]()
    names = project_names(memory)
    for dream, undone_by in latest:
        changes = memory.describe_batch(dream.batch)
        about = {
            "projectName": names.get(dream.scope, dream.scope),
            "changes": changes[:_MAX_CHANGES],
            "total": len(changes),
            "undoneBy": undone_by,
        }
        found.append(asdict(dream) | about)
    return found


ENDPOINTS: Endpoints = {
    "GET dreams": (dreams, Arguments),
}
