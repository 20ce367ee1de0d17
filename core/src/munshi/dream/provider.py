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
    """A request to a chat model. It has no field for tools, so the model can only answer."""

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
    """The input and output tokens together, if the server reports them."""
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
        fallback = "Check the provider's status page and `provider.model`, then run `munshi dream`."
        if "timed out" in detail.lower():
            hints[None] = "Raise `provider.timeout` if the model is slow, or check the network."
        if "context" in detail.lower():
            fallback = "Give the model a longer context, or lower `dream.batch_chars`."
        answer = f"answered {status}" if status else "did not answer"
        super().__init__(f"{provider} {answer}: {detail}", hint=hints.get(status, fallback))
        self.status = status
        """The HTTP status, or None if no answer came."""
        # A request that timed out may still be billed. One that was turned away is not.
        self.billable = status is None


class Provider(ABC):
    """A vendor of chat models, chosen by `provider.name`. Import its SDK inside `complete`."""

    name: str
    default_model = ""
    """The model to ask when `provider.model` is not set, if there is one."""
    overhead = 0
    """The tokens to reserve under the daily cap for what the provider adds to a request."""

    @abstractmethod
    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        """Ask once, with no retries. Raise `ProviderError` if no answer comes."""


def ask(provider: Provider, settings: ProviderSettings, request: ChatRequest) -> ChatReply:
    """Ask a provider, and turn any failure into a `ProviderError` that does not quote the key."""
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
