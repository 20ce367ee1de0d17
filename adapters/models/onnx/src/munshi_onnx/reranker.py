"""Reranking by a cross-encoder, which reads query and passage together: slower, but more exact."""

from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from munshi_onnx.embedder import TOKENIZER, find_weights, no_model

if TYPE_CHECKING:
    from munshi import Ranking
    from munshi_onnx.runtime import Model

_RERANKED = 30


class Reranker:
    """The `rerank` stage, which runs for searches only."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __call__(self, ranking: "Ranking") -> None:
        """Add the model's scores to the best candidates', scaled to have the same spread."""
        import numpy as np

        if ranking.query.purpose != "search":
            return
        passages = list(islice(ranking.best(), _RERANKED))
        if len(passages) < 2:
            return
        texts = [
            f"{getattr(p.source, 'speaker', None) or ''}: {p.text}".lstrip(": ") for p in passages
        ]
        logits = np.array([self._model.run((ranking.query.text, text))[0] for text in texts])
        places = ranking.numbers.searchsorted([passage.number for passage in passages])
        gains = np.zeros(len(ranking.numbers))
        gains[places] = (
            (logits - logits.min()) / (logits.std() + 1e-9) * ranking.scores[places].std()
        )
        ranking.add(gains)

    @cached_property
    def _model(self) -> "Model":
        from munshi_onnx.runtime import Model

        folder = Path(self._folder).expanduser()
        if not (self._folder and (weights := find_weights(folder))):
            raise no_model(self._folder, "onnx.reranker")
        return Model(weights, folder / TOKENIZER)
