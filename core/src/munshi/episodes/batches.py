"""Undoing a batch. Its beliefs go back, and if it was an import, its episodes and tasks go too."""

from collections.abc import Callable, Iterable

from munshi.store.log.envelope import Event, Record
from munshi.store.projections.contract import Rows, Table


class BatchUndone(Event, frozen=True, kw_only=True, tag="batch.undone.v1"):
    """The batch's changes to beliefs and proposals no longer count, nor what it imported."""

    batch: str

    def without_words(self) -> Event:
        return self


class ImportBegan(Event, frozen=True, kw_only=True, tag="import.began.v1"):
    """This batch is an import that a person asked for, and adds to this scope."""

    format: str

    def without_words(self) -> Event:
        return ImportBegan(format="")


UNDOERS = Table[str]("undoer", str)  # Batches, by the batch that they undo and their own id.


def note_undoing(rows: Rows, record: Record, event: BatchUndone) -> None:
    rows.put(UNDOERS, (event.batch, record.batch), record.batch)


def is_undone(rows: Rows, batch: str) -> bool:
    """Say whether a batch is undone, by the rows of a projection that calls `note_undoing`."""
    return undone_by(batch, lambda undone: list(rows.scan(UNDOERS, undone))) is not None


def undone_by(batch: str, undoers: Callable[[str], Iterable[str]]) -> str | None:
    """Find the undo that stands against a batch, if any. An undo can itself be undone."""
    return next((undo for undo in undoers(batch) if not undone_by(undo, undoers)), None)
