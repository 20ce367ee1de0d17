"""Undoing a batch. Its beliefs go back, and if it was an import, its episodes and tasks go too."""

from collections.abc import Callable, Iterable

from munshi.episodes.batch_events import BatchUndone
from munshi.store.log.envelope import Record
from munshi.store.projections.contract import Rows, Table

UNDOERS = Table[str]("undoer", str)  # Batches, by the batch that they undo and their own id.


def record_undo(rows: Rows, record: Record, event: BatchUndone) -> None:
    """Store an undo in a projection's rows, for `is_undone` to read."""
    rows.put(UNDOERS, (event.batch, record.batch), record.batch)


def is_undone(rows: Rows, batch: str) -> bool:
    """Say whether a batch is undone, by the rows of a projection that calls `record_undo`."""
    return undone_by(batch, lambda undone: list(rows.scan(UNDOERS, undone))) is not None


def undone_by(batch: str, undoers: Callable[[str], Iterable[str]]) -> str | None:
    """Find the undo that stands against a batch, if any. An undo can itself be undone."""
    return next((undo for undo in undoers(batch) if not undone_by(undo, undoers)), None)
