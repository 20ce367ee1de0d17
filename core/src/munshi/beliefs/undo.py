"""Choosing what an undo reverses. The fold then leaves out the steps of those batches."""

from collections.abc import Callable, Iterator

from munshi.base.errors import InputError, NotFoundError, only
from munshi.base.sight import Sight
from munshi.beliefs import projection as p
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.batches import is_undone


def batch_to_undo(beliefs: BeliefReader, reference: str | None) -> p.Batch:
    """Find the batch that is named, or else the latest here that is neither undone nor an undo."""
    rows = beliefs.rows
    if reference:
        found = list(rows.scan(p.BATCHES, starting=reference.strip().lower()))
        batch = only(found, "change", reference, "why ID")
        if is_undone(rows, batch.id):
            raise InputError(
                f"change {batch.id[:8]} is undone already.", hint="Undo the undo to restore it."
            )
        return batch
    ours = {*beliefs.scopes} - Sight.of(beliefs.scopes).borrowed
    # A change to a borrowed belief may have been made here. An import or a joining was not.
    here = [
        b
        for b in rows.scan(p.BATCHES)
        if not b.undoes
        and {*b.scopes} & ({*beliefs.scopes} if b.subjects and b.imports is None else ours)
    ]
    if not (live := [batch for batch in here if not is_undone(rows, batch.id)]):
        raise NotFoundError(
            "there is nothing to undo in this project.",
            hint="For another project, give `--project DIR`.",
        )
    return max(live, key=lambda batch: batch.last)


def dreams_of(
    beliefs: BeliefReader, imported: p.Batch, batch_of: Callable[[str], str]
) -> Iterator[p.Batch]:
    """Yield each later batch that cites the episodes of an import, and no others."""
    for later in list(beliefs.rows.scan(p.BATCHES)):
        if later.last > imported.last and later.imports is None:
            steps = (step for subject in later.subjects for step in beliefs.history(subject))
            events = (step.event for step in steps if step.batch == later.id and not step.undone)
            cited = {evidence.episode for event in events for evidence in p.evidence_in(event)}
            if cited and all(batch_of(episode) == imported.id for episode in cited):
                yield later
