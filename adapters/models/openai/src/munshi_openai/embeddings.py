"""Embeddings from a server. Every prompt and passage is sent to it, redacted."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from munshi import Embedder, InputError, ProviderError, Section
from munshi_openai.chat import SERVERS
from munshi_openai.connection import connect, explained

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from openai import OpenAI


class EmbeddingSettings(Section, frozen=True):
    """The `[embeddings]` settings: which server and model to ask."""

    table = "embeddings"

    model: str = ""
    base_url: str = SERVERS["openai"]
    key: str = ""
    timeout: float = 30
    floor: float = 0.4


class Embeddings(Embedder):
    """The embedder for any server that speaks OpenAI's API."""

    name = "openai"
    batch = 64

    def __init__(self, settings: EmbeddingSettings) -> None:
        self._settings = settings
        self.floor = settings.floor

    def model(self) -> str:
        if not self._settings.model:
            raise InputError(
                "the openai embedder has no model.",
                hint="Run `munshi config set embeddings.model NAME`.",
            )
        return f"openai-{self._settings.model}"

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        import numpy as np

        with explained("the embeddings server"):
            response = self._client.embeddings.create(
                model=self._settings.model,
                input=[text.strip() or "." for text in texts],  # An empty one is refused.
                encoding_format="float",
            )
        if len(response.data) != len(texts):
            raise ProviderError("the embeddings server", None, "it left some texts out.")
        rows = sorted(response.data, key=lambda row: row.index)
        return np.array([row.embedding for row in rows], np.float32)

    @cached_property
    def _client(self) -> "OpenAI":
        return connect(self._settings.base_url, self._settings.key, self._settings.timeout)
