"""One belief as the inspector shows it, and the changes that a person can make to it."""

import msgspec

from munshi import Episode
from munshi_monitor.actions import Done, apply
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.watch import Watch

_MAX_TURN_CHARS = 2000


class _Edit(Arguments):
    text: str


class _Pin(Arguments):
    pinned: bool


def belief(watch: Watch, id: str) -> Json:
    """Return a belief with its sources, its history and how often it was served."""
    explanation = watch.memory_for_belief(id).why(id)
    with watch.chronicle() as chronicle:
        history = [
            msgspec.structs.asdict(step)
            | {"alone": all(effect.belief == id for effect in chronicle.effects(step.batch))}
            for step in explanation.history
        ]
    return {
        "belief": explanation.belief,
        "sources": {episode.id: _turn(episode) for episode in explanation.episodes},
        "replaced": [old.id for old in explanation.replaced],
        "history": history,
        "served": len(explanation.served),
        "lastServed": explanation.served[-1] if explanation.served else None,
    }


def edit(watch: Watch, id: str, text: str) -> Done:
    return apply(watch.memory_for_belief(id), id, lambda memory: memory.edit(id, text=text))


def pin(watch: Watch, id: str, pinned: bool) -> Done:
    return apply(watch.memory_for_belief(id), id, lambda memory: memory.pin(id, pinned))


def forget(watch: Watch, id: str) -> Done:
    return apply(watch.memory_for_belief(id), id, lambda memory: memory.forget(id))


def _turn(episode: Episode) -> Json:
    return {
        "role": episode.role,
        "at": episode.at,
        "agent": episode.agent,
        "session": episode.session,
        "text": episode.text[:_MAX_TURN_CHARS],
        "cut": len(episode.text) > _MAX_TURN_CHARS,
    }


ENDPOINTS: Endpoints = {
    "GET beliefs/{id}": (belief, Arguments),
    "POST beliefs/{id}/edit": (edit, _Edit),
    "POST beliefs/{id}/pin": (pin, _Pin),
    "POST beliefs/{id}/forget": (forget, Arguments),
}
