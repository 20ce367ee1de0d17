"""The chat model that a dream may ask."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from munshi.base.errors import MunshiError
from munshi.settings import Section
from munshi.text.redaction import MASK


class ProviderSettings(Section, frozen=True):
    """Which model to ask. With no `name`, none is, whatever keys the environment holds."""

    table = "provider"

    name: str = ""
    model: str = ""
    key: str = ""
    base_url: str = ""
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 120


@dataclass(frozen=True)
class ChatRequest:
    """There is no field for tools: the model can only answer."""

    system: str
    prompt: str
    schema: dict[str, Any]
    """The JSON Schema of the answer."""
    max_tokens: int


@dataclass(frozen=True)
class ChatReply:
    """A model's answer, and why it ended."""

    text: str
    tokens: int | None = None
    """In and out together, if the server says."""
    ending: Literal["complete", "cut off", "refused"] = "complete"


class ProviderError(MunshiError):
    """A model gave no answer. `status` is the HTTP status, or None if none came."""

    def __init__(self, provider: str, status: int | None, detail: str) -> None:
        hints = {
            None: "Check `provider.base_url` and the network, or raise `provider.timeout`.",
            401: "Set a valid key with `munshi config set provider.key`.",
            403: "Check that the key may use this model.",
            404: "Check `provider.model` and `provider.base_url`.",
            429: "The quota or rate limit is reached. Munshi waits before it tries again.",
        }
        fallback = "Check the provider's status page and `provider.model`, then dream again."
        answer = f"answered {status}" if status else "did not answer"
        super().__init__(f"{provider} {answer}: {detail}", hint=hints.get(status, fallback))
        self.status = status
        """None if no answer came."""
        # A request that timed out may still be billed. One that was turned away is not.
        self.billable = status is None


class Provider(ABC):
    """Chosen by `provider.name`. Import the vendor's SDK inside `complete`."""

    name: str

    @abstractmethod
    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        """Ask once, with no retries. Raise `ProviderError` if no answer comes."""


def ask(provider: Provider, settings: ProviderSettings, request: ChatRequest) -> ChatReply:
    """Whatever goes wrong comes out as a `ProviderError` that does not quote the key."""
    try:
        return provider.complete(request, settings)
    except ProviderError as error:
        failure = error
    except ImportError as error:
        failure = ProviderError(provider.name, None, f"its SDK is missing ({error}).")
        failure.hint = f"Install Munshi with the extra: munshi[{provider.name}]."
        failure.billable = False
    except Exception as error:
        failure = ProviderError(provider.name, None, f"{type(error).__name__}: {error}")
    if settings.key:
        failure.args = (str(failure).replace(settings.key, MASK),)
    raise failure from None
