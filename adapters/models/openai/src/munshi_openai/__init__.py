"""Chat and embeddings from OpenAI, or from any server that speaks its API."""

from collections.abc import Sequence

from munshi import Embedder, Provider, Section, Settings, hookimpl
from munshi_openai.chat import SERVERS, Chat
from munshi_openai.embeddings import Embeddings, EmbeddingSettings
from munshi_openai.local import Ollama

munshi_api = 1


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [EmbeddingSettings]


@hookimpl
def munshi_providers() -> Sequence[Provider]:
    return [*map(Chat, SERVERS), Ollama()]


@hookimpl
def munshi_embedders(settings: Settings) -> Sequence[Embedder]:
    return [Embeddings(settings.get(EmbeddingSettings))]
