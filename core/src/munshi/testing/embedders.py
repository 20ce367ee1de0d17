"""What every embedder must do."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from munshi.indexes.embedder import Embedder
from munshi.testing.temporary import assert_untroubled, offering, temporary_memory

_TEXTS = (
    "The cat sleeps on the sofa.",
    "Invoices are sent every month.",
    "The build fails when the disk is full.",
)
_ASKED = "Which sofa does the cat sleep on?"
_SAME = 0.97  # A quantised model's vectors shift a little with the rest of the batch.


class EmbedderContract:
    """The tests for an embedder.

    Subclass it as `TestSomething`, and set `embedder` to one whose model is at hand.
    """

    embedder: Embedder

    def _directions(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = self.embedder.embed(texts)
        unit: NDArray[np.float32] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return unit

    def test_the_model_keeps_its_id_and_needs_no_download(self) -> None:
        assert (before := self.embedder.model())
        self.embedder.embed(_TEXTS)
        assert (self.embedder.model(), self.embedder.missing()) == (before, None)

    def test_any_text_gets_one_finite_row(self) -> None:
        texts = ["", " \n", "Đóng gói 📦 发布", "word " * 5000]
        rows, width = self.embedder.embed(texts), self.embedder.embed(["one"]).shape[1]
        assert (rows.shape, rows.dtype.name) == ((len(texts), width), "float32")
        assert np.isfinite(rows).all()

    def test_a_row_depends_on_its_text_and_not_on_the_batch_or_thread(self) -> None:
        with ThreadPoolExecutor(len(_TEXTS)) as pool:
            alone = np.vstack(list(pool.map(self._directions, [[text] for text in _TEXTS])))
        assert (alone * self._directions(_TEXTS)).sum(axis=1).min() > _SAME

    def test_the_floor_parts_what_is_alike_from_what_is_not(self) -> None:
        alike, *unlike = self._directions(_TEXTS) @ self._directions([_ASKED])[0]
        assert max(unlike) < self.embedder.floor < alike

    def test_a_memory_searches_by_it(self) -> None:
        plugin = offering("munshi_embedders", self.embedder)
        self.embedder.embed(_TEXTS)  # A model that is kept under the home folder loads now.
        with temporary_memory(plugin, settings={"embedder": self.embedder.name}) as memory:
            for text in _TEXTS:
                memory.log(text, "assistant")
            assert memory.search(_ASKED, mode="semantic")[0].text == _TEXTS[0]
            assert_untroubled(memory)
