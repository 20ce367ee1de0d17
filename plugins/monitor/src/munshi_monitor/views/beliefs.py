"""One belief as the inspector shows it, and the changes that a person can make to it."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from munshi import Episode, Memory
from munshi_monitor.actions import Done, apply, described
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.watch import Watch

_MAX_TURN_CHARS = 2000


class _Edit(Arguments):
    text: str
    seen: str | None = None


class _Forget(Arguments):
    ids: Annotated[list[str], msgspec.Meta(min_length=1)]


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


def edit(watch: Watch, id: str, text: str, seen: str | None) -> Done:
    return _change(watch, id, lambda memory: memory.edit(id, text=text, seen=seen))


def pin(watch: Watch, id: str, pinned: bool) -> Done:
    """Pin or unpin. A repeat, as from a second tab, writes nothing that Undo could mistake."""
    if watch.belief(id).pinned == pinned:
        return {"batch": None}
    return _change(watch, id, lambda memory: memory.pin(id, pinned))


def forget(watch: Watch, id: str) -> Done:
    return forget_all(watch, [id])


def forget_all(watch: Watch, ids: list[str]) -> Done:
    """Forget beliefs of any projects as one batch, which one Undo reverses."""
    return _change(watch, ids[0], lambda memory: memory.forget(*ids, all_projects=True))


def _change(watch: Watch, id: str, act: Callable[[Memory], object]) -> Done:
    return described(watch, apply(watch.memory_for_belief(id), id, act))


def _turn(episode: Episode) -> Json:
    return {
        "role": episode.role,
        "at": episode.at,
        "agent": episode.agent,
        "session": episode.session,
        "speaker": episode.speaker,
        "branch": episode.branch,
        "worktree": episode.worktree,
        "text": episode.text[:_MAX_TURN_CHARS],
        "cut": len(episode.text) > _MAX_TURN_CHARS,
    }


ENDPOINTS: Endpoints = {
    "GET beliefs/{id}": (belief, Arguments),
    "POST beliefs/{id}/edit": (edit, _Edit),
    "POST beliefs/{id}/pin": (pin, _Pin),
    "POST beliefs/{id}/forget": (forget, Arguments),
    "POST beliefs/forget": (forget_all, _Forget),
}
