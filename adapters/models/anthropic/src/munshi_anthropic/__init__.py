"""Claude models, through Anthropic's SDK."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from munshi import (
    ChatReply,
    ChatRequest,
    Provider,
    ProviderError,
    ProviderSettings,
    hookimpl,
    http_client,
)

munshi_api = 1

_API_VERSION = "2026-10-21"  # The one that the SDK speaks, in its major version 2.


@contextmanager
def _without_debug_log() -> Iterator[None]:
    """Keep the SDK from printing the whole prompt, as it does under ANTHROPIC_LOG=debug."""
    logger = logging.getLogger("anthropic")
    level = logger.level
    logger.setLevel(max(logger.getEffectiveLevel(), logging.INFO))
    try:
        yield
    finally:
        logger.setLevel(level)


class Anthropic(Provider):
    """The chat provider for Anthropic's Messages API."""

    name = "anthropic"

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        import anthropic

        url, key = settings.base_url or "https://api.anthropic.com", settings.key or "none"
        headers = {"Authorization": f"Bearer {key}", "anthropic-version": _API_VERSION}
        try:
            # Every option is given, since the SDK reads any that is missing from the environment.
            with (
                _without_debug_log(),
                anthropic.Anthropic(
                    api_key=key,
                    base_url=url,
                    timeout=settings.timeout,
                    max_retries=0,
                    open_telemetry=False,
                    http_client=http_client(url, headers, settings.timeout),
                ) as client,
            ):
                message = client.messages.create(
                    model=settings.model,
                    max_tokens=request.max_tokens,
                    system=request.system,
                    messages=[{"role": "user", "content": request.prompt}],
                    output_config={"format": {"type": "json_schema", "schema": request.schema}},
                )
        except anthropic.APIStatusError as error:
            raise ProviderError(self.name, error.status_code, error.message) from error
        except (anthropic.AnthropicError, ValueError) as error:
            raise ProviderError(self.name, None, str(error)) from error
        if not getattr(message, "usage", None):
            raise ProviderError(self.name, None, "the server sent no message.")
        text = "".join(block.text for block in message.content if block.type == "text")
        tokens = message.usage.input_tokens + message.usage.output_tokens
        if message.stop_reason == "refusal":
            return ChatReply(text, tokens, "refused")
        cut = message.stop_reason in ("max_tokens", "model_context_window_exceeded")
        return ChatReply(text, tokens, "cut off" if cut else "complete")


@hookimpl
def munshi_providers() -> Sequence[Provider]:
    return [Anthropic()]
