"""Finding, fetching and running the model."""

import threading
import zlib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from munshi import Embedder, InputError, MunshiError, Section
from munshi_onnx.models import ENGLISH, MULTILINGUAL, HubModel

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from munshi_onnx.runtime import Model

TOKENIZER = "tokenizer.json"
WEIGHTS = (
    ENGLISH.weights,
    "model_quantized.onnx",
    MULTILINGUAL.weights,
    "onnx/model.onnx",
    "model.onnx",
)


class OnnxSettings(Section, frozen=True):
    """The `[onnx]` settings: where the local models are."""

    table = "onnx"
    agents_may_set = ("folder", "multilingual", "reranker")

    folder: str = ""
    """A folder with tokenizer.json and the weights. If it is set, nothing is ever fetched."""
    multilingual: str = ""
    """Such a folder for the `multilingual` embedder."""
    reranker: str = ""
    """Such a folder for a cross-encoder, which the `rerank` stage needs."""


def find_weights(folder: Path) -> Path | None:
    found = (folder / name for name in WEIGHTS if (folder / name).is_file())
    return next(found, None) if (folder / TOKENIZER).is_file() else None


def no_model(folder: Path | str, setting: str) -> InputError:
    return InputError(
        f"there is no model in {str(folder)!r}.",
        hint=f"Set `{setting}` to a folder with {TOKENIZER} and one of: {', '.join(WEIGHTS)}.",
    )


class OnnxEmbedder(Embedder):
    """A local embedder. It loads its model on first use."""

    def __init__(self, settings: OnnxSettings, source: HubModel = ENGLISH) -> None:
        self.name, self.floor = source.embedder, source.floor
        self._source, self._setting = source, f"onnx.{source.setting}"
        folder = getattr(settings, source.setting)
        self._configured = Path(folder).expanduser() if folder else None
        self._id: str | None = None
        self._model: Model | None = None
        self._loading = threading.Lock()

    def model(self) -> str | None:
        if self._id is None and (weights := self._weights()) and find_spec("onnxruntime"):
            checksum = 0
            with weights.open("rb") as file:
                while chunk := file.read(1 << 16):  # A third of the time of reading it whole.
                    checksum = zlib.crc32(chunk, checksum)
            self._id = f"{self.name}-{checksum:08x}"
        return self._id

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        from munshi_onnx.runtime import Model

        with self._loading:
            if self._model is None:
                self._model = Model(self._weights() or Path(), self._folder() / TOKENIZER)
        return self._model.embed(texts)

    def missing(self) -> str | None:
        if not find_spec("onnxruntime"):
            return "onnxruntime, which runs the embedding model"
        if self._configured or self._weights():
            return None
        name, size = self._source.repository, self._source.megabytes
        return f"the embedding model {name} ({size} MB) from the Hugging Face hub"

    def fetch(self) -> None:
        from huggingface_hub import hf_hub_download

        if not find_spec("onnxruntime"):
            raise MunshiError(
                "onnxruntime is not installed, so recall is by keywords alone.",
                hint="It has no build for Python 3.14 on an Intel Mac or macOS 13. "
                "Install Munshi again with `uv tool install --python 3.13 .`",
            )
        source, folder = self._source, self._folder()
        try:
            for name in (TOKENIZER, source.weights):
                hf_hub_download(
                    source.repository, name, revision=source.revision, local_dir=folder, token=False
                )
        except Exception as error:  # Its errors share no base with those of its HTTP library.
            raise MunshiError(
                f"cannot fetch {source.repository}, so search uses keywords only for now: {error}",
                hint="Run `munshi rebuild vectors` once online, "
                f"or set `{self._setting}` to a copy.",
            ) from error

    def _folder(self) -> Path:
        import platformdirs

        cache = platformdirs.user_cache_path("munshi", appauthor=False)
        return self._configured or cache / "models" / self._source.repository.partition("/")[2]

    def _weights(self) -> Path | None:
        weights = find_weights(self._folder())
        if self._configured and not weights:
            raise no_model(self._configured, self._setting)
        return weights
