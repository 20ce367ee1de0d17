"""What a person can do on the page.

Each answer names the `batch` that `undo` would reverse, and may have the notice's words as `said`.
"""

from collections.abc import Callable

from munshi import Memory
from munshi_monitor.api import Arguments, Endpoints
from munshi_monitor.notices import belief_outcomes, list_outcomes, read_lists, sentences
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

Done = dict[str, str | None]


class _Undo(Arguments):
    redo: bool = False


def undo(watch: Watch, batch: str, redo: bool) -> Done:
    """Undo a batch, and say what came of it."""
    before = read_lists(watch.memory())
    undoing, _ = watch.memory_for_scope(_scope_of(watch, batch)).undo(batch)
    with watch.chronicle() as chronicle:
        outcomes = list(belief_outcomes(chronicle, undoing))
    outcomes += list_outcomes(before, read_lists(watch.memory()))
    said = sentences(outcomes) or "No belief changed."
    return {"batch": undoing, "said": f"{'Redone' if redo else 'Undone'}. {said}"}


def apply(memory: Memory, subject: str, act: Callable[[Memory], object]) -> Done:
    """Run an action, and return the batch that it wrote, or None if nothing changed."""
    before = memory.head()
    act(memory)
    written = (event.batch for event in memory.replay(after=before) if event.subject == subject)
    return {"batch": next(written, None)}


def described(watch: Watch, done: Done) -> Done:
    """Add to an action's answer how each belief that it changed came out."""
    with watch.chronicle() as chronicle:
        outcomes = list(belief_outcomes(chronicle, done["batch"])) if done["batch"] else []
    return done | {"said": sentences(outcomes) or None}


def _scope_of(watch: Watch, batch: str) -> str:
    """Find where a batch changed beliefs, since what an undo revives is weighed only there."""
    with watch.chronicle() as chronicle:
        versions = (version for versions in chronicle.lives.values() for version in versions)
        scopes = (each.belief.scope for each in versions if each.belief and each.batch == batch)
        return next((scope for scope in scopes if scope != GLOBAL), GLOBAL)


ENDPOINTS: Endpoints = {"POST undo/{batch}": (undo, _Undo)}
