"""What the servers of local models need: bounded answers, and for Ollama its own chat API."""

from typing import Any

from munshi import ChatReply, ChatRequest, Provider, ProviderError, ProviderSettings, http_client

_BOUNDS = {"string": {"maxLength": 300}, "array": {"maxItems": 8}}
_MOST_BELIEFS = 16
_CONTEXT_STEP = 16_384  # Ollama loads the model again whenever the context's size changes.


def bounded(node: Any, name: str = "") -> Any:
    """Add length limits to a schema, since a small model can ramble until it is cut off."""
    if isinstance(node, dict):
        bound = {} if "enum" in node else _BOUNDS.get(str(node.get("type")), {})
        bound = {"maxItems": _MOST_BELIEFS} if name == "beliefs" else bound
        return {key: bounded(value, key) for key, value in node.items()} | bound
    return [bounded(item) for item in node] if isinstance(node, list) else node


class Ollama(Provider):
    """The chat provider for Ollama.

    Its OpenAI endpoint cannot set the size of the context, and silently drops what does not fit.
    """

    name = "ollama"

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        import httpx2

        server = (settings.base_url or "http://127.0.0.1:11434").rstrip("/").removesuffix("/v1")
        needed = len((request.system + request.prompt).encode()) // 3 + request.max_tokens
        body = {
            "model": settings.model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt},
            ],
            "format": bounded(request.schema),
            "stream": False,
            "think": False,
            # With these two off, a request that is too long for the model fails and is not cut.
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": (needed // _CONTEXT_STEP + 1) * _CONTEXT_STEP,
                "num_predict": request.max_tokens,
            },
        }
        headers = {"Authorization": f"Bearer {settings.key}"} if settings.key else {}
        try:
            with http_client(server, headers, settings.timeout) as client:
                response = client.post(f"{server}/api/chat", json=body)
            if not response.is_success:
                raise ProviderError(self.name, response.status_code, response.text[:500])
            answer = response.json()
            text = answer["message"]["content"]
        except httpx2.HTTPError as error:
            raise ProviderError(self.name, None, str(error)) from error
        except (ValueError, LookupError, TypeError) as error:
            raise ProviderError(self.name, None, f"{server} sent no message.") from error
        tokens = answer.get("prompt_eval_count", 0) + answer.get("eval_count", 0)
        cut = answer.get("done_reason") == "length"
        return ChatReply(text, tokens or None, "cut off" if cut else "complete")
