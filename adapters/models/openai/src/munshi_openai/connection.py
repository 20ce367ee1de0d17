"""An OpenAI client that sends only what Munshi's settings say, and fails in Munshi's terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from munshi import ProviderError, http_client

if TYPE_CHECKING:
    from openai import OpenAI


def connect(base_url: str, key: str, timeout: float) -> "OpenAI":
    import openai

    # A local server needs no key, but the SDK insists on one.
    key = key or "none"
    return openai.OpenAI(
        base_url=base_url,
        api_key=key,
        timeout=timeout,
        max_retries=0,
        http_client=http_client(base_url, {"Authorization": f"Bearer {key}"}, timeout),
    )


@contextmanager
def explained(server: str) -> Iterator[None]:
    """Turn the SDK's errors into `ProviderError`."""
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        raise ProviderError(server, error.status_code, error.message) from error
    except (openai.OpenAIError, ValueError) as error:
        raise ProviderError(server, None, str(error)) from error
