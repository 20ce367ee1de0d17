"""Chat Completions, which is the one endpoint where every such server honours a schema."""

from typing import Any
from urllib.parse import urlsplit

from munshi import ChatReply, ChatRequest, Provider, ProviderError, ProviderSettings
from munshi_openai.connection import connect, explained
from munshi_openai.local import bounded

SERVERS = {
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "xai": "https://api.x.ai/v1",
    "lmstudio": "http://127.0.0.1:1234/v1",
    "llamacpp": "http://127.0.0.1:8080/v1",
}

_LOCAL = ("lmstudio", "llamacpp")


def limit_parameter(url: str) -> str:
    """Name the parameter that limits a reply at a server.

    OpenAI's reasoning models refuse the older name, and some other servers know no other.
    """
    host = f".{urlsplit(url).hostname}"
    openai = host.endswith((".api.openai.com", ".openai.azure.com"))
    return "max_completion_tokens" if openai else "max_tokens"


class Chat(Provider):
    """The chat provider for one of `SERVERS`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        url = settings.base_url or SERVERS[self.name]
        schema = bounded(request.schema) if self.name in _LOCAL else request.schema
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
            limit_parameter(url): request.max_tokens,
        }
        if self.name == "llamacpp":  # Thought would use up the tokens of the reply.
            arguments["extra_body"] = {"chat_template_kwargs": {"enable_thinking": False}}
        with explained(self.name), connect(url, settings.key, settings.timeout) as client:
            completion = client.chat.completions.create(**arguments)
        if not getattr(completion, "choices", None):
            raise ProviderError(self.name, None, f"{url} sent no completion.")
        choice, tokens = completion.choices[0], completion.usage and completion.usage.total_tokens
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return ChatReply("", tokens, "refused")
        cut = choice.finish_reason == "length"
        return ChatReply(choice.message.content or "", tokens, "cut off" if cut else "complete")
