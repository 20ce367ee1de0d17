"""Dreams, and what each one changed."""

from dataclasses import asdict
from itertools import islice

from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.watch import Watch

_MAX_DREAMS = 100
_MAX_EFFECTS = 50


def dreams(watch: Watch) -> list[Json]:
    """List dreams, the latest first, without the extractors' passes that found nothing."""
    projects = watch.memory().projects()
    names = {scope: project.name for project in projects for scope in project.scopes}
    with watch.activity() as activity:
        summaries = list(activity.dreams.values())
    found = list[Json]()
    with watch.chronicle() as chronicle:
        for dream in reversed(summaries):
            effects = chronicle.effects(dream.batch)
            first = [effect._asdict() for effect in islice(effects, _MAX_EFFECTS)]
            if first or dream.model or dream.failures:
                about = {
                    "projectName": names.get(dream.scope, dream.scope),
                    "effects": first,
                    "more": sum(1 for _ in effects),
                    "undoneBy": chronicle.undone_by(dream.batch),
                }
                found.append(asdict(dream) | about)
            if len(found) == _MAX_DREAMS:
                break
    return found


ENDPOINTS: Endpoints = {
    "GET dreams": (dreams, Arguments),
}
