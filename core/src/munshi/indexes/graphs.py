"""HNSW snapshots of large shelves. What a snapshot does not cover is searched exactly.

A graph holds its own copy of each vector in memory, so a large one holds them shortened to their
principal axes. It only proposes candidates, which the caller scores with the whole vectors.

Without hnswlib every search is exact, and existing snapshots are left for an install that has it.
"""

import importlib.util
import os
import threading
from typing import Any

import msgspec
import numpy as np

from munshi.diagnostics import Diagnostics
from munshi.indexes.columns import Numbers, Shelf
from munshi.indexes.manifest import VectorFiles, checksum
from munshi.indexes.vectors import Matrix
from munshi.store.log.envelope import new_id
from munshi.store.projections.contract import Table

# Up to this many rows, exact search takes about as long as a walk through a graph.
MAX_TAIL = 2000
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 16, 200, 200
_LONERS, _SAMPLE, _CHUNK = 1000, 256, 10_000
_VECTOR_BYTES = 32 << 20  # A new graph's vectors are shortened to fit in this,
_FEWEST_AXES = 128  # but no further than to this length.


class _Snapshot(msgspec.Struct, frozen=True):
    file: str
    count: int  # It holds the shelf's first `count` passages,
    last: int  # of which this is the last.
    checksum: int
    loners: bytes  # The numbers of the passages least like any other, in 32 bits each.
    axes: bytes  # The matrix that shortens a vector, in 32-bit floats.
    fitted: int  # How many passages the shelf held when the axes were chosen.


_SNAPSHOTS = Table[_Snapshot]("graph", _Snapshot)  # By scope label and kind of shelf.


class _Graph:
    """A loaded snapshot: an HNSW graph, and its loners.

    A walk that enters a crowd of like passages, such as tool calls, seldom finds the way out to one
    that is like none of them. So those loners are compared with every query as well.
    """

    def __init__(self, files: VectorFiles, snapshot: _Snapshot, matrix: Matrix) -> None:
        self._index, self._axes = _read(files, snapshot, snapshot.count)
        self._loners = np.frombuffer(snapshot.loners, "<u4").astype(np.int64)
        self._rows = matrix[self._loners]

    def nearest(self, query: Matrix, count: int) -> Numbers:
        """Return candidates for the nearest `count`: all that the walk kept, and some loners."""
        kept = min(max(count, _SEARCH_BREADTH), self._index.element_count)
        short = np.einsum("d,da->a", query, self._axes)
        walked = self._index.knn_query(short, k=kept, num_threads=1)[0][0].astype(np.int64)
        order = np.argsort(-np.einsum("nd,d->n", self._rows, query))
        return np.concatenate([walked, self._loners[order[:count]]])


class Graphs:
    """The snapshots that this process has loaded, one for each large shelf."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._loaded: dict[tuple[int, bool], tuple[_Snapshot, _Graph | None]] = {}
        self._lock = threading.Lock()

    def search(self, shelf: Shelf, query: Matrix, count: int) -> tuple[Numbers, int]:
        """Return candidates for a shelf's nearest passages, and how many its snapshot covers."""
        snapshot, graph = self._loaded.get((shelf.scope, shelf.beliefs), (None, None))
        if graph is None or snapshot is None or not _fits(snapshot, shelf):
            return np.empty(0, np.int64), 0
        try:
            return graph.nearest(query, count), snapshot.count
        except RuntimeError:  # A crowd of equal vectors can cut a walk short of `count`.
            return np.empty(0, np.int64), 0

    def load(self, files: VectorFiles, shelf: Shelf, matrix: Matrix) -> None:
        """Load the shelf's newest snapshot. One that is damaged is dropped, to be made again."""
        if not _has_hnswlib():
            return
        key, snapshot = (shelf.scope, shelf.beliefs), _snapshot(files, shelf)
        with self._lock:
            if snapshot is None or self._loaded.get(key, (None,))[0] == snapshot:
                return
            if snapshot.last >= len(matrix):  # It was taken just now, and the next call loads it.
                return
            self._loaded.pop(key, None)
            graph = None
            with self._diagnostics.guard("a damaged search graph was set aside"):
                graph = _Graph(files, snapshot, matrix)
            self._loaded[key] = (snapshot, graph)
            if graph is None:
                (files.folder / snapshot.file).unlink(missing_ok=True)


def is_due(files: VectorFiles, shelf: Shelf, embedded: int) -> bool:
    """Say whether enough embedded passages lie past a shelf's snapshot to need a new one."""
    snapshot = _snapshot(files, shelf)
    tail = int(shelf.numbers.searchsorted(embedded)) - (snapshot.count if snapshot else 0)
    return tail > MAX_TAIL and _has_hnswlib()


def _has_hnswlib() -> bool:
    return importlib.util.find_spec("hnswlib") is not None


def take_snapshot(files: VectorFiles, shelf: Shelf, matrix: Matrix, threads: int) -> None:
    """Add the shelf's tail to its snapshot. The caller holds the lock on the vectors."""
    import hnswlib

    numbers = shelf.numbers[: shelf.numbers.searchsorted(len(matrix))]
    old = _snapshot(files, shelf)
    # Talk moves on to new subjects, so the axes are chosen again whenever the shelf has doubled.
    if old and len(numbers) < 2 * old.fitted and checksum(files.folder / old.file) == old.checksum:
        (graph, axes), done, fitted = _read(files, old, len(numbers)), old.count, old.fitted
    else:
        axes, done, fitted = _principal_axes(numbers, matrix), 0, len(numbers)
        graph = hnswlib.Index(space="ip", dim=axes.shape[1])
        graph.init_index(len(numbers), M=_LINKS, ef_construction=_BUILD_BREADTH)
    # Shuffled, since talk comes in runs on one topic, and a graph built in that order has corners
    # that no walk reaches.
    new = np.random.default_rng(0).permutation(numbers[done:])
    for start in range(0, len(new), _CHUNK):
        chunk = new[start : start + _CHUNK]
        graph.add_items(matrix[chunk] @ axes, chunk, num_threads=threads)

    path = files.folder / f"{new_id()}.hnsw"
    path.touch(0o600)
    graph.save_index(os.fsencode(path))
    if path.stat().st_size != graph.index_file_size():  # hnswlib does not report a full disk.
        path.unlink()
        raise OSError(f"could not write all of {path}")
    snapshot = _Snapshot(
        file=path.name,
        count=len(numbers),
        last=int(numbers[-1]),
        checksum=checksum(path) or 0,
        loners=_loners(numbers, matrix).astype("<u4").tobytes(),
        axes=axes.astype("<f4").tobytes(),
        fitted=fitted,
    )
    with files.build.rows(write=True) as rows:
        rows.put(_SNAPSHOTS, (shelf.scope, shelf.beliefs), snapshot)
        wanted = {kept.file for kept in rows.scan(_SNAPSHOTS)}
    for other in files.folder.glob("*.hnsw"):
        if other.name not in wanted:
            other.unlink()


def _principal_axes(numbers: Numbers, matrix: Matrix) -> Matrix:
    """Return as columns the directions that best keep these passages' inner products."""
    chunks = (matrix[numbers[at : at + _CHUNK]] for at in range(0, len(numbers), _CHUNK))
    _, directions = np.linalg.eigh(sum(rows.T @ rows for rows in chunks))  # The weakest is first.
    count = max(_FEWEST_AXES, _VECTOR_BYTES // (4 * len(numbers)))
    return np.ascontiguousarray(directions[:, -count:], np.float32)


def _loners(numbers: Numbers, matrix: Matrix) -> Numbers:
    """Return the passages that are least like any in a sample.

    The second closest match counts, since a passage may be in the sample itself.
    """
    sample = matrix[np.random.default_rng(0).permutation(numbers)[:_SAMPLE]].T
    likeness = np.empty(len(numbers), np.float32)
    for start in range(0, len(numbers), _CHUNK):
        cosines = matrix[numbers[start : start + _CHUNK]] @ sample
        likeness[start : start + _CHUNK] = np.partition(cosines, -2)[:, -2]
    return numbers[np.argsort(likeness)[:_LONERS]]


def _snapshot(files: VectorFiles, shelf: Shelf) -> _Snapshot | None:
    with files.build.rows() as rows:
        snapshot = rows.get(_SNAPSHOTS, shelf.scope, shelf.beliefs)
    if snapshot and _fits(snapshot, shelf) and (files.folder / snapshot.file).exists():
        return snapshot
    return None


def _fits(snapshot: _Snapshot, shelf: Shelf) -> bool:
    """Say whether a snapshot still covers the start of this shelf."""
    return snapshot.last in shelf.numbers[snapshot.count - 1 : snapshot.count]


def _read(files: VectorFiles, snapshot: _Snapshot, room: int) -> tuple[Any, Matrix]:
    """Load a snapshot's graph with room for some passages, and return it with its axes."""
    import hnswlib

    path = files.folder / snapshot.file
    if checksum(path) != snapshot.checksum:  # hnswlib would crash on it, or answer nonsense.
        raise OSError(f"{path} fails its checksum")
    axes = np.frombuffer(snapshot.axes, "<f4").reshape(files.manifest().dimensions, -1)
    graph = hnswlib.Index(space="ip", dim=axes.shape[1])
    graph.load_index(os.fsencode(path), max_elements=room)
    graph.set_ef(_SEARCH_BREADTH)  # Not saved with the graph.
    return graph, axes


def drop_damaged(files: VectorFiles) -> list[str]:
    """Remove the snapshots that fail their checksum, and return their names."""
    with files.build.rows() as rows:
        paths = {files.folder / saved.file: saved.checksum for saved in rows.scan(_SNAPSHOTS)}
    damaged = [path for path, expected in paths.items() if checksum(path) not in (expected, None)]
    for path in damaged:
        path.unlink(missing_ok=True)
    return [path.name for path in damaged]
