"""The models that can be fetched, each at one commit, so that every machine gets the same."""

from typing import NamedTuple


class HubModel(NamedTuple):
    """A model on the Hugging Face hub, and the embedder that runs it."""

    embedder: str
    setting: str
    """The `[onnx]` setting that names a folder to use in its place."""
    repository: str
    revision: str
    weights: str
    megabytes: int
    floor: float


ENGLISH = HubModel(
    embedder="onnx",
    setting="folder",
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    weights="onnx/model_quantized.onnx",
    megabytes=23,
    floor=0.4,
)
MULTILINGUAL = HubModel(
    embedder="multilingual",
    setting="multilingual",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    weights="onnx/model_quint8_avx2.onnx",  # It is tuned for AVX2, and runs on any processor.
    megabytes=128,
    floor=0.36,  # One unrelated pair in a hundred reaches it, in eval/languages.py.
)
MODELS = (ENGLISH, MULTILINGUAL)
