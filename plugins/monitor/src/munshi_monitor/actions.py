"""What a person can do on the page. Each answer names the batch that `undo` would reverse."""

from collections.abc import Callable

from munshi import Memory
from munshi_monitor.api import Arguments, Endpoints
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

Done = dict[str, str | None]


def undo(watch: Watch, batch: str) -> Done:
    """Undo a batch. It is named by its id, so any project's memory will do."""
    return {"batch": watch.memory_for_scope(GLOBAL).undo(batch)[0]}


def apply(memory: Memory, subject: str, act: Callable[[Memory], object]) -> Done:
    """Run an action, and return the batch that it wrote, or None if nothing changed."""
    before = memory.head()
    act(memory)
    written = (event.batch for event in memory.replay(after=before) if event.subject == subject)
    return {"batch": next(written, None)}


ENDPOINTS: Endpoints = {"POST undo/{batch}": (undo, Arguments)}
