"""What reaches a model's server, and by which way."""

import base64

import httpx2
import pytest

from munshi import http_client
from munshi.testing import ScriptedServer
from munshi_openai.embeddings import Embeddings, EmbeddingSettings


@pytest.fixture
def proxy(monkeypatch):
    with ScriptedServer() as proxy:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "")
        yield proxy


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST", "127.1", "[::ffff:127.0.0.1]"])
def test_no_spelling_of_the_loopback_goes_through_a_proxy(server, proxy, host):
    url = server.url.replace("http://127.0.0.1", f"https://{host}")
    with http_client(url, {}, 5) as client, pytest.raises(httpx2.TransportError):
        client.post(url)  # The server speaks no TLS.
    assert proxy.requests == []


def test_a_password_in_the_url_is_still_sent(server):
    url = server.url.replace("//", "//ann:made-up@")
    with http_client(url, {"Authorization": "Bearer none"}, 5) as client:
        client.post(url)
    assert base64.b64encode(b"ann:made-up").decode() in server.requests[0]["headers"]


def test_embeddings_take_no_header_or_proxy_from_the_environment(server, proxy, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer from-the-environment")
    monkeypatch.setenv("OPENAI_ORG_ID", "from-the-environment")
    server.answer = lambda _: (200, {"data": [{"index": 0, "embedding": [1.0]}]})
    Embeddings(EmbeddingSettings(model="mini", base_url=server.url, key="ours")).embed(["hello"])
    assert proxy.requests == []
    assert "Bearer ours" in server.requests[0]["headers"]
    assert "from-the-environment" not in server.requests[0]["headers"]
