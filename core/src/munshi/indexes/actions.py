"""Rebuilding projections, and keeping the vectors up with the log."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from munshi.base.errors import BusyError, MunshiError
from munshi.caller import Caller
from munshi.episodes import spool
from munshi.indexes.manifest import VectorFiles, vector_builds
from munshi.indexes.text import passage_count
from munshi.store.projections.view import Progress, quietly

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


VECTORS = "vectors"

# A read embeds what a few commands left behind, and leaves a larger backlog to the daemon.
_EMBEDDED_ON_READ = 256


def rebuild(caller: Caller, projection: str, *, progress: Progress = quietly) -> None:
    engine, store = caller.engine, caller.engine.store
    if projection != VECTORS:
        store.retry_if_replaced(lambda: store.view(projection).rebuild(store.timeout, progress))
    elif model_id(caller):
        store.retry_if_replaced(lambda: engine.indexes.rebuild(progress))
        finish_indexing(caller)


def finish_indexing(caller: Caller, *, progress: Progress = quietly) -> None:
    engine = caller.engine
    spool.drain(engine, engine.store)
    engine.store.catch_up()
    if model_id(caller):
        engine.store.retry_if_replaced(lambda: engine.indexes.complete(progress, 600, threads=2))


def missing_model(caller: Caller) -> str | None:
    embedder = caller.engine.embedder
    return embedder.missing() if embedder else None


def fetch_model(caller: Caller) -> None:
    if caller.engine.embedder and missing_model(caller):
        caller.engine.embedder.fetch()


def count_passages(caller: Caller) -> tuple[int, int]:
    engine, model = caller.engine, model_id(caller)

    def counts() -> tuple[int, int]:
        store = engine.store.pinned()
        with store.read("text") as rows:
            count = passage_count(rows)
            if not model:
                return count, 0
            builds = vector_builds(store.generation.folder, model, engine.diagnostics)
            return count, count - VectorFiles(builds.open(store.timeout)).usable(rows).count

    return engine.store.retry_if_replaced(counts)


def vectors_at(caller: Caller, positions: Sequence[int]) -> "NDArray[np.float32] | None":
    import numpy as np

    indexes = caller.engine.indexes
    try:
        vectors = indexes.vectors()
    except MunshiError:
        return None  # `status` names what is wrong with the model.
    if vectors is None:
        return None
    with caller.engine.store.pinned(indexes.generation).read("text") as rows:
        columns, matrix = indexes.columns.load(rows)[0], vectors.matrix(rows)
    embedded, wanted = columns.position[: len(matrix)], np.array(positions, np.int64)
    if not len(embedded):
        return np.zeros((len(wanted), 0), np.float32)
    numbers = embedded.searchsorted(wanted).clip(max=len(embedded) - 1)
    found: NDArray[np.float32] = matrix[numbers]
    found[embedded[numbers] != wanted] = 0
    return found


def model_id(caller: Caller) -> str | None:
    embedder = caller.engine.embedder
    return embedder.model() if embedder else None


def make_ready(caller: Caller) -> None:
    """Embed a small backlog before a search, and load the snapshots from the second search on."""
    indexes = caller.engine.indexes
    with caller.engine.diagnostics.guard("some passages have no vectors yet"):
        if vectors := indexes.vectors():
            try:
                if 0 < vectors.backlog() <= _EMBEDDED_ON_READ:
                    vectors.catch_up(quietly, timeout=2)
            except BusyError:
                return  # Another process is embedding them.
            if indexes.warm:  # A process that asks only once is quicker without snapshots.
                indexes.warm_up()
            indexes.warm = True
