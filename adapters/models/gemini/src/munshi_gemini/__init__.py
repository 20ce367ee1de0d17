"""Gemini models, through Google's SDK."""

from collections.abc import Sequence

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


class Gemini(Provider):
    """The chat provider for Google's Gemini API."""

    name = "gemini"

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        import httpx2
        from google.genai import Client, errors, types
        from google.genai.client import DebugConfig

        url = settings.base_url or "https://generativelanguage.googleapis.com/"
        key = settings.key.strip() or "none"
        connection = http_client(url, {"x-goog-api-key": key}, settings.timeout)
        # Every option is given, since the SDK reads any that is missing from the environment.
        no_recording = DebugConfig(client_mode=None, replays_directory=None, replay_id=None)
        http = types.HttpOptions(
            base_url=url,
            api_version="v1",
            httpx_client=connection,
            async_client_args={"trust_env": False},  # Never used, but made all the same.
            timeout=round(settings.timeout * 1000),
            retry_options=types.HttpRetryOptions(attempts=1),
        )
        config = types.GenerateContentConfig(
            system_instruction=request.system,
            max_output_tokens=request.max_tokens,
            response_mime_type="application/json",
            response_json_schema=request.schema,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            with (
                connection,
                Client(
                    api_key=key, vertexai=False, http_options=http, debug_config=no_recording
                ) as client,
            ):
                response = client.models.generate_content(
                    model=settings.model, contents=request.prompt, config=config
                )
        except errors.APIError as error:
            raise ProviderError(self.name, error.code, str(error.message)) from error
        except (httpx2.HTTPError, ValueError) as error:
            raise ProviderError(self.name, None, str(error)) from error
        tokens = response.usage_metadata.total_token_count if response.usage_metadata else None
        # A prompt that is blocked gets no candidate at all.
        reason = response.candidates[0].finish_reason if response.candidates else None
        if reason == types.FinishReason.STOP:
            return ChatReply(response.text or "", tokens)
        return ChatReply(
            "", tokens, "cut off" if reason == types.FinishReason.MAX_TOKENS else "refused"
        )


@hookimpl
def munshi_providers() -> Sequence[Provider]:
    return [Gemini()]
