"""Stand-ins for time and for models, which do the same on every run."""

import json
import zlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from munshi.dream.provider import ChatReply, ChatRequest, Provider, ProviderSettings
from munshi.indexes.embedder import Embedder
from munshi.plugins.hookspecs import hookimpl
from munshi.text.words import terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_DIMENSIONS = 256


class Clock:
    """A clock that moves a second each time that it is read, and further when told to."""

    def __init__(self, now: datetime = datetime(2026, 9, 1, 12, tzinfo=UTC)) -> None:
        self.now = now

    def __call__(self) -> datetime:
        self.now += timedelta(seconds=1)
        return self.now

    def advance(self, **span: float) -> None:
        """Move on by what `timedelta` takes, as in `advance(days=30)`."""
        self.now += timedelta(**span)


class ScriptedProvider(Provider):
    """A chat model that takes each answer from `script`, and a plugin that offers it.

    A step is a JSON value, a raw text, an error to raise, or a function from the request's data to
    a value or a text. When the script runs out it answers `otherwise`, which finds nothing.
    `requests` holds what it was asked.
    """

    munshi_api = 1
    name = "scripted"

    def __init__(self, *script: object) -> None:
        self.script = list(script)
        self.otherwise: object = {"beliefs": []}
        self.requests: list[ChatRequest] = []

    @hookimpl
    def munshi_providers(self) -> Sequence[Provider]:
        """Offer itself."""
        return [self]

    def finds(self, *beliefs: str | Mapping[str, Any], **more: object) -> None:
        """Add an answer with these beliefs. A plain text is a fact that quotes itself."""
        found = [{"text": b, "quotes": [b]} if isinstance(b, str) else b for b in beliefs]
        self.script.append({"beliefs": found, **more})

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        """Answer with the script's next step."""
        self.requests.append(request)
        step = self.script.pop(0) if self.script else self.otherwise
        if isinstance(step, BaseException):
            raise step
        if callable(step):
            step = step(json.loads(request.prompt))
        text = step if isinstance(step, str) else json.dumps(step)
        return ChatReply(text, len(request.system + request.prompt + text) // 4)


class ScriptedEmbedder(Embedder):
    """An embedder with no model, and a plugin that offers it. Texts that share words are near.

    Each of `synonyms` lists words that mean the same, as in `ScriptedEmbedder("cat kitten")`.
    """

    munshi_api = 1
    name = "scripted"

    def __init__(self, *synonyms: str) -> None:
        groups = [list(terms(words)) for words in synonyms]
        self._meanings = {term: group[0] for group in groups for term in group}

    @hookimpl
    def munshi_embedders(self) -> Sequence[Embedder]:
        """Offer itself."""
        return [self]

    def model(self) -> str:
        """Return an id that changes with the synonyms."""
        return f"scripted-{zlib.crc32(repr(self._meanings).encode()):08x}"

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """Count each text's words, into columns chosen by a hash."""
        import numpy as np

        rows = np.zeros((len(texts), _DIMENSIONS), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for term in list(terms(text)) or [""]:
                row[zlib.crc32(self._meanings.get(term, term).encode()) % _DIMENSIONS] += 1
            row /= np.linalg.norm(row)
        return rows
