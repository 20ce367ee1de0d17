"""Chat Completions, which is the one endpoint where every such server honours a schema."""

from typing import Any

from munshi import ChatReply, ChatRequest, Provider, ProviderError, ProviderSettings
from munshi_openai.connection import connect, explained

SERVERS = {
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "xai": "https://api.x.ai/v1",
    "ollama": "http://127.0.0.1:11434/v1",
    "lmstudio": "http://127.0.0.1:1234/v1",
    "llamacpp": "http://127.0.0.1:8080/v1",
}

_LOCAL = ("ollama", "lmstudio", "llamacpp")  # These can enforce `_BOUNDS`.
_BOUNDS = {"string": {"maxLength": 300}, "array": {"maxItems": 8}}


def _bounded(node: Any) -> Any:
    """Add length limits to a schema, since a small model can ramble until it is cut off."""
    if isinstance(node, dict):
        bound = {} if "enum" in node else _BOUNDS.get(str(node.get("type")), {})
        return {key: _bounded(value) for key, value in node.items()} | bound
    return [_bounded(item) for item in node] if isinstance(node, list) else node


class Chat(Provider):
    """The chat provider for one of `SERVERS`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        url = settings.base_url or SERVERS[self.name]
        # OpenAI's reasoning models refuse the older name, and some other servers know no other.
        limit = "max_completion_tokens" if url.startswith(SERVERS["openai"]) else "max_tokens"
        schema = _bounded(request.schema) if self.name in _LOCAL else request.schema
        arguments: dict[str, Any] = {
            "model": settings.model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "dream", "schema": schema, "strict": True},
            },
            limit: request.max_tokens,
        }
        with explained(self.name), connect(url, settings.key, settings.timeout) as client:
            completion = client.chat.completions.create(**arguments)
        if not getattr(completion, "choices", None):
            raise ProviderError(self.name, None, f"{url} sent no completion.")
        choice, tokens = completion.choices[0], completion.usage and completion.usage.total_tokens
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return ChatReply("", tokens, "refused")
        cut = choice.finish_reason == "length"
        return ChatReply(choice.message.content or "", tokens, "cut off" if cut else "complete")
