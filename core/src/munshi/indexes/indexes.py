"""The text index and the vectors as one process holds them."""

import threading
from collections.abc import Iterator

from munshi.diagnostics import Diagnostics
from munshi.indexes.columns import ColumnCache, Shelf
from munshi.indexes.embedder import Embedder
from munshi.indexes.graphs import MAX_TAIL, Graphs, is_due, take_snapshot
from munshi.indexes.vectors import Matrix, Vectors
from munshi.store.projections.view import Progress
from munshi.store.store import Store


class Indexes:
    """The columns, vectors and graphs of one generation, to which `store` is pinned."""

    def __init__(self, store: Store, embedder: Embedder | None, diagnostics: Diagnostics) -> None:
        self.generation = store.generation
        self.columns = ColumnCache()
        self.graphs = Graphs(diagnostics)
        self.warm = False
        """Whether the model has been run, so that running it again is quick."""
        self._store, self._embedder, self._diagnostics = store, embedder, diagnostics
        self._vectors: Vectors | None = None
        self._loader = threading.Thread(target=self._load_model, daemon=True)
        self._starting = threading.Lock()

    def vectors(self) -> Vectors | None:
        """Return the embedder's vectors, or None while there is no model."""
        if self._vectors is None and self._embedder and (model := self._embedder.model()):
            self._vectors = Vectors(self._store, self._embedder, model, self._diagnostics)
        return self._vectors

    def load_model(self, seconds: float) -> bool:
        """Start loading the model if need be, and say whether it is ready within some seconds."""
        if not self.warm:
            with self._starting:
                if self._loader.ident is None:
                    self._loader.start()
            self._loader.join(max(0, seconds))
        return self.warm

    def _load_model(self) -> None:
        with self._diagnostics.guard("recall fell back to keywords"):
            if vectors := self.vectors():
                vectors.embed(["warm"])
                self.warm = True

    def warm_up(self) -> None:
        """Load the model and the snapshots. That costs more than one exact search does."""
        if vectors := self.vectors():
            if not self.warm:
                vectors.embed(["warm"])
                self.warm = True
            for shelf, matrix in self._large_shelves(vectors):
                self.graphs.load(vectors.files(), shelf, matrix)

    def snapshots_due(self) -> bool:
        vectors = self.vectors()
        return vectors is not None and any(
            is_due(vectors.files(), shelf, len(matrix))
            for shelf, matrix in self._large_shelves(vectors)
        )

    def complete(self, progress: Progress, timeout: float, threads: int = 1) -> None:
        """Embed every passage, and bring the snapshots up to date."""
        if vectors := self.vectors():
            vectors.catch_up(progress, timeout)
            for shelf, matrix in self._large_shelves(vectors):
                with vectors.builds.lock(timeout, "snapshot"):
                    if is_due(vectors.files(), shelf, len(matrix)):
                        take_snapshot(vectors.files(), shelf, matrix, threads)

    def rebuild(self, progress: Progress) -> None:
        if vectors := self.vectors():
            vectors.rebuild(progress)

    def _large_shelves(self, vectors: Vectors) -> Iterator[tuple[Shelf, Matrix]]:
        with self._store.read("text") as rows:
            shelves, matrix = self.columns.load(rows)[1], vectors.matrix(rows)
        return ((shelf, matrix) for shelf in shelves if len(shelf.numbers) > MAX_TAIL)
