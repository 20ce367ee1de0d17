"""What a person can do on the page.

Each answer names the `batch` that `undo` would reverse, and may have the notice's words as `said`.
"""

from collections.abc import Callable

from munshi import Memory
from munshi_monitor.api import Arguments, Endpoints
from munshi_monitor.notices import Snapshot, differences, sentences
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

Done = dict[str, str | None]


class _Undo(Arguments):
    redo: bool = False


def undo(watch: Watch, batch: str, redo: bool) -> Done:
    """Undo a batch, and say what came of it. Any project's memory can find it by its id."""
    before = Snapshot.take(watch)
    undoing, _ = watch.memory_for_scope(GLOBAL).undo(batch)
    outcome = sentences(differences(before, Snapshot.take(watch))) or "No belief changed."
    return {"batch": undoing, "said": f"{'Redone' if redo else 'Undone'}. {outcome}"}


def apply(memory: Memory, subject: str, act: Callable[[Memory], object]) -> Done:
    """Run an action, and return the batch that it wrote, or None if nothing changed."""
    before = memory.head()
    act(memory)
    written = (event.batch for event in memory.replay(after=before) if event.subject == subject)
    return {"batch": next(written, None)}


ENDPOINTS: Endpoints = {"POST undo/{batch}": (undo, _Undo)}
