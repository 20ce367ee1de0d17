"""What is known of each passage, held in arrays so that ranking needs no loop."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from munshi.indexes import text
from munshi.store.projections.contract import Rows

Numbers = NDArray[np.int64]
"""Passage numbers."""
Scores = NDArray[np.floating[Any]]
"""One figure for each passage."""
Mask = NDArray[np.bool_]
"""A yes or no for each passage."""

_ROW = np.dtype([(name, f"<{code}") for name, code in text.FIELDS.items()])


@dataclass(frozen=True)
class Columns:
    """What is known of each passage, as arrays that are indexed by passage number."""

    position: Numbers
    """Where its event lies in the log. The values ascend, and `Ranking.numbers_at` inverts them."""
    start: Numbers
    end: Numbers
    at: Numbers
    """When it was said, in seconds since 1970."""
    role: Numbers
    asks: Mask
    """Whether it holds a question mark."""
    length: Numbers
    previous: Numbers
    """The passage before it in its conversation, or -1. Tool calls are passed over."""
    following: Numbers
    scope: Numbers
    session: Numbers
    """A number that the passages of one session share, or 0 for those of none."""
    speaker: Numbers
    agent: Numbers


@dataclass(frozen=True)
class Shelf:
    """The passages of one scope's episodes, or of its beliefs. `terms` is their total length."""

    scope: int
    beliefs: bool
    numbers: Numbers
    terms: int


class _GrowingArray:
    """An array with room to append to. Slices handed out earlier stay valid."""

    def __init__(self, kind: Any) -> None:
        self._buffer: NDArray[Any] = np.empty(64, kind)
        self.values = self._buffer[:0]

    def extend(self, more: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(more)
        if needed > len(self._buffer):
            self._buffer = np.resize(self.values, needed + needed // 4)
        self._buffer[used:needed] = more
        self.values = self._buffer[:needed]


class ColumnCache:
    """The text index as arrays, with each row read once for all the threads of a process.

    Each thread reads its own snapshot of the index, which may be older than the cache.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reset("")

    def load(self, rows: Rows) -> tuple[Columns, list[Shelf]]:
        """Return columns and shelves that cover exactly these rows, and that never change."""
        count = text.passage_count(rows)
        with self._lock:
            if rows.build != self._build:
                self._reset(rows.build)
            self._read(rows, count)
            columns = {name: array.values[:count] for name, array in self._columns.items()}
            following = self._following
            shelves = [
                Shelf(*key, numbers.values[:size], int(terms.values[size - 1]))
                for key, (numbers, terms) in self._shelves.items()
                if (size := numbers.values.searchsorted(count))
            ]
        if count < len(following):
            following = np.where(following[:count] < count, following[:count], -1)
        return Columns(**columns, following=following), shelves

    def _reset(self, build: str) -> None:
        self._build = build
        self._columns = {name: _GrowingArray(_ROW[name]) for name in text.FIELDS}
        self._following: Numbers = np.empty(0, _ROW["previous"])
        # Each shelf's passages, and the running total of their lengths.
        self._shelves: dict[tuple[int, bool], tuple[_GrowingArray, _GrowingArray]] = {}

    def _read(self, rows: Rows, count: int) -> None:
        known = len(self._following)
        if count <= known:
            return
        blocks = range(known // text.ROWS_PER_BLOCK, (count - 1) // text.ROWS_PER_BLOCK + 1)
        raw = b"".join(rows.get_raw(text.PASSAGES.key((n,))) or b"" for n in blocks)
        new = np.frombuffer(raw, _ROW)[known % text.ROWS_PER_BLOCK :]
        numbers = np.arange(known, count)
        for name in text.FIELDS:
            self._columns[name].extend(new[name])
        # A new passage changes an earlier entry, so this makes a copy. Others are reading the old.
        self._following = np.append(self._following, np.full(len(new), -1, _ROW["previous"]))
        chained = new["previous"] >= 0
        self._following[new["previous"][chained]] = numbers[chained]

        shelf_ids = new["scope"].astype(np.int64) * 2 + (new["role"] == text.BELIEF)
        for shelf_id in set(shelf_ids.tolist()):
            key, here = (shelf_id // 2, bool(shelf_id % 2)), shelf_ids == shelf_id
            shelf, terms = self._shelves.setdefault(
                key, (_GrowingArray(np.int64), _GrowingArray(np.int64))
            )
            shelf.extend(numbers[here])
            terms.extend(terms.values[-1:].sum() + new["length"][here].cumsum(dtype=np.int64))
