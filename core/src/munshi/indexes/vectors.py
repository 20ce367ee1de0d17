"""One model's vectors, as a process reads them and keeps them up."""

import mmap
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from munshi.diagnostics import Diagnostics
from munshi.indexes import text
from munshi.indexes.embedder import Embedder
from munshi.indexes.filing import extend
from munshi.indexes.manifest import VectorFiles, vector_builds
from munshi.store.log.retirement import release_on_retirement
from munshi.store.projections.contract import Rows
from munshi.store.projections.view import Progress
from munshi.store.store import Store

Matrix = NDArray[np.float32]

_KEPT_BYTES = 32 << 20


class Vectors:
    """One model's vectors for the generation to which `store` is pinned."""

    def __init__(
        self, store: Store, embedder: Embedder, model: str, diagnostics: Diagnostics
    ) -> None:
        self.embedder = embedder
        self.model = model
        self.builds = vector_builds(store.generation.folder, model, diagnostics)
        self._store = store
        self._diagnostics = diagnostics
        self._files: VectorFiles | None = None
        self._mapped: tuple[VectorFiles, Matrix, mmap.mmap] | None = None

    def files(self) -> VectorFiles:
        """Return the build in use, checked once per process since damage would only misrank."""
        build = self._store.retry_if_replaced(lambda: self.builds.open(self._store.timeout))
        if self._files is None or self._files.build is not build:
            files = VectorFiles(build)
            if not files.sound():
                with self.builds.lock(self._store.timeout):
                    if not files.sound():
                        self._diagnostics.report("the vectors are filed anew", "some are damaged")
                        files.disown()
            self._files = files
        return self._files

    def matrix(self, index: Rows) -> Matrix:
        """Return a row for each embedded passage. The file is mapped, so processes share it."""
        files, mapped = self.files(), self._mapped
        manifest = files.usable(index)
        if not manifest.count:
            return np.empty((0, 0), np.float32)
        if mapped is None or mapped[0] is not files or len(mapped[1]) < manifest.count:
            with files.rows.open("rb") as file:
                pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            room = len(pages) // (4 * manifest.dimensions)
            rows = np.frombuffer(pages, np.float32, room * manifest.dimensions)
            mapped = self._mapped = (files, rows.reshape(room, -1), pages)
            release_on_retirement(files.rows, self._unmap)
        return mapped[1][: manifest.count]

    def release(self) -> None:
        """Hand a large file's pages back to the system's cache. The graph holds its own copy."""
        if sys.platform != "win32" and self._mapped and len(pages := self._mapped[2]) > _KEPT_BYTES:
            pages.madvise(mmap.MADV_DONTNEED)

    def _unmap(self) -> None:
        self._mapped = None

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Embed texts in batches, and return rows of unit length."""
        size = self.embedder.batch
        parts = [self.embedder.embed(texts[at : at + size]) for at in range(0, len(texts), size)]
        rows = np.concatenate(parts).astype(np.float32)
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return rows

    def backlog(self) -> int:
        """Count the passages that have no vector yet."""
        with self._store.read("text") as index:
            return text.passage_count(index) - self.files().usable(index).count

    def catch_up(self, progress: Progress, timeout: float, most: int | None = None) -> None:
        """Embed the passages that have no vector yet, stopping once `most` are done."""
        done = 0
        while most is None or done < most:
            files = self.files()
            with files.build.locked(timeout):
                added = extend(self._store, files, None, self.embed)
            if not added:
                return
            done += added
            progress(added)

    def rebuild(self, progress: Progress) -> None:
        """Make a new build. Rows are copied from the old one, unless they fail their checksum."""
        with self.builds.lock(self._store.timeout, "rebuild"):
            old, new = self.files(), VectorFiles(self.builds.start())
            try:
                while added := extend(self._store, new, old, self.embed):
                    progress(added)
                self.builds.publish(new.build)
            finally:
                self.builds.sweep()
