"""What every projection must do."""

import copy
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from munshi.memory import Memory
from munshi.store.log.envelope import Entry, Erased, tag_of
from munshi.store.projections.contract import Projection, Rows, Table
from munshi.store.projections.view import View, quietly
from munshi.testing.temporary import assert_untroubled, offering, temporary_memory

_CHECKPOINT = Table[object]("", object).prefix


def _held(rows: Rows) -> dict[bytes, bytes]:
    return {key: value for key, value in rows.scan_raw(b"") if not key.startswith(_CHECKPOINT)}


class ProjectionContract:
    """The tests for a projection.

    Subclass it as `TestSomething`, set `projection`, and write `live`. `plugins` declare its events
    and their upcasters, if they are not installed.
    """

    projection: Projection
    plugins: Sequence[object] = ()

    def live(self, memory: Memory) -> None:
        """Write events that it follows, among them several that change the same row."""
        pytest.fail("a ProjectionContract needs `live`")

    @pytest.fixture
    def memory(self) -> Iterator[Memory]:
        """A memory that has the projection, and what `live` wrote."""
        ours = offering("munshi_projections", self.projection)
        with temporary_memory(*self.plugins, ours) as memory:
            self.live(memory)
            yield memory

    def _rows(self, memory: Memory) -> dict[bytes, bytes]:
        with memory.rows(self.projection.name) as rows:
            held = _held(rows)
        assert_untroubled(memory)
        assert held, "`live` led to no rows. Does a plugin declare its event types?"
        return held

    def test_its_events_have_versioned_tags(self) -> None:
        assert (tags := [tag_of(kind) for kind in self.projection.follows if kind is not Erased])
        assert [tag for tag in tags if not re.fullmatch(r".+\.v\d+", tag)] == []

    def test_a_rebuild_gives_the_same_rows(self, memory: Memory) -> None:
        before = self._rows(memory)
        memory.rebuild(self.projection.name)
        assert self._rows(memory) == before

    def test_events_give_the_same_rows_one_by_one_as_all_at_once(
        self, memory: Memory, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        def one_by_one(entries: Sequence[Entry], rows: Rows) -> None:
            for entry in entries:
                self.projection.apply([entry], rows)

        engine = memory._caller.engine
        store, slow = engine.store, copy.copy(self.projection)
        monkeypatch.setattr(slow, "apply", one_by_one)
        folder = Path(tempfile.mkdtemp(dir=memory.home))
        view = View(slow, folder, store.log, store.codec, engine.diagnostics)
        view.rebuild(store.timeout, quietly)
        memory.rebuild(self.projection.name)
        with view.build(store.timeout).rows() as rows:
            assert _held(rows) == self._rows(memory)
