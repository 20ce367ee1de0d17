"""Local embeddings: an English and a multilingual MiniLM in int8, on ONNX Runtime."""

from collections.abc import Sequence

from munshi import Embedder, Section, Settings, Stage, hookimpl
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings
from munshi_onnx.models import MODELS
from munshi_onnx.reranker import Reranker

munshi_api = 1


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [OnnxSettings]


@hookimpl
def munshi_embedders(settings: Settings) -> Sequence[Embedder]:
    return [OnnxEmbedder(settings.get(OnnxSettings), model) for model in MODELS]


@hookimpl
def munshi_retrieval_stages(settings: Settings) -> Sequence[Stage]:
    reranker = Reranker(settings.get(OnnxSettings).reranker)
    return [Stage("rerank", "score", reranker, order=90, default=False)]
