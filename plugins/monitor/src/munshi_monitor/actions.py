"""What a person can do on the page. Each answer names the batch that `undo` would reverse."""

from collections.abc import Callable

from munshi import Memory
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

Done = dict[str, str | None]


def edit(watch: Watch, id: str, text: str) -> Done:
    return _apply(watch.memory_for_belief(id), id, lambda memory: memory.edit(id, text=text))


def pin(watch: Watch, id: str, pinned: bool) -> Done:
    return _apply(watch.memory_for_belief(id), id, lambda memory: memory.pin(id, pinned))


def forget(watch: Watch, id: str) -> Done:
    return _apply(watch.memory_for_belief(id), id, lambda memory: memory.forget(id))


def accept(watch: Watch, project: str, id: str) -> Done:
    return _apply(watch.memory_for_scope(project), id, lambda memory: memory.accept(id))


def reject(watch: Watch, project: str, id: str) -> Done:
    return _apply(watch.memory_for_scope(project), id, lambda memory: memory.reject(id))


def undo(watch: Watch, batch: str) -> Done:
    """Undo a batch. It is named by its id, so any project's memory will do."""
    return {"batch": watch.memory_for_scope(GLOBAL).undo(batch)[0]}


def _apply(memory: Memory, subject: str, act: Callable[[Memory], object]) -> Done:
    """Run an action, and return the batch that it wrote, or None if nothing changed."""
    before = memory.head()
    act(memory)
    written = (event.batch for event in memory.replay(after=before) if event.subject == subject)
    return {"batch": next(written, None)}
