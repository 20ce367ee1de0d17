"""What every provider must do, through its real SDK, against a server on the loopback."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pytest

from munshi.dream.provider import Provider
from munshi.memory import Memory
from munshi.testing.server import ScriptedServer
from munshi.testing.temporary import contents, offering, temporary_memory

_KEY = "made-up-key-0123456789"
_SAID = "The ledger closes on the fifth working day."
_ANSWER = json.dumps({"beliefs": [{"text": _SAID, "quotes": [_SAID]}]})


class ProviderContract:
    """The tests for a provider.

    Subclass it as `TestSomething`, set `provider`, and write `reply`.

    `path` ends the `provider.base_url` that it is given. `key_variables` are those from which its
    SDK would take a key, an id or a header, none of which may be sent. `munshi.http_client` makes
    a client that passes the tests of headers, proxies and redirects.
    """

    provider: Provider
    path = ""
    key_variables: Sequence[str] = ()

    def reply(self, text: str, ending: str) -> object:
        """Return the server's JSON for an answer that counts 100 tokens in and 20 out.

        `ending` is "complete", "cut off" or "refused".
        """
        pytest.fail("a ProviderContract needs `reply`")

    @pytest.fixture
    def server(self, monkeypatch: pytest.MonkeyPatch) -> Iterator[ScriptedServer]:
        """The vendor's stand-in."""
        for name in self.key_variables:
            monkeypatch.setenv(name, "from-the-environment")
        with ScriptedServer() as server:
            yield server

    @pytest.fixture
    def memory(self, server: ScriptedServer) -> Iterator[Memory]:
        """A memory that asks `server`, and has a turn to dream about."""
        with self._opened(server.url, timeout=30) as memory:
            yield memory

    @contextmanager
    def _opened(self, url: str, timeout: float) -> Iterator[Memory]:
        plugin = offering("munshi_providers", self.provider)
        settings = {
            "provider.name": self.provider.name,
            "provider.model": "small",
            "provider.key": _KEY,
            "provider.base_url": url + self.path,
            "provider.timeout": timeout,
        }
        with temporary_memory(plugin, settings=settings) as memory:
            memory.log(_SAID, "user")
            yield memory

    def test_a_good_answer_becomes_a_belief(self, memory: Memory, server: ScriptedServer) -> None:
        server.answer = lambda _: (200, self.reply(_ANSWER, "complete"))
        dream = memory.dream()
        assert [belief.text for belief in memory.beliefs()] == [_SAID]
        assert (dream.tokens, memory.status().tokens_today) == (120, 120)
        (request,) = server.requests
        assert _KEY in request["headers"]
        assert "from-the-environment" not in request["headers"]
        assert "tools" not in request["body"]
        assert "additionalProperties" in json.dumps(request["body"])

    def test_headers_in_the_environment_are_not_sent(
        self, memory: Memory, server: ScriptedServer, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        names = ("Authorization", "X-Api-Key", "X-Goog-Api-Key", "Host", "X-Team")
        lines = "\n".join(f"{name}: from-the-environment" for name in names)
        for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS", *self.key_variables):
            monkeypatch.setenv(variable, lines if "HEADERS" in variable else "from-the-environment")
        memory.dream()
        (request,) = server.requests
        assert _KEY in request["headers"]
        assert "from-the-environment" not in str(request)

    @pytest.mark.parametrize("scheme", ["http", "https"])
    def test_a_server_on_this_machine_is_never_reached_through_a_proxy(
        self, server: ScriptedServer, monkeypatch: pytest.MonkeyPatch, scheme: str
    ) -> None:
        url = server.url.replace("http", scheme)
        with ScriptedServer() as proxy, self._opened(url, timeout=5) as memory:
            for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
                for spelt in (name, name.upper()):
                    monkeypatch.setenv(spelt, "" if name == "no_proxy" else proxy.url)
            memory.dream()
        assert proxy.requests == []
        assert len(server.requests) == (1 if scheme == "http" else 0)  # It speaks no TLS.

    def test_a_redirect_to_another_server_is_not_followed(
        self, memory: Memory, server: ScriptedServer
    ) -> None:
        with ScriptedServer() as other:
            server.answer = lambda request: (307, other.url + request["path"])
            assert memory.dream().failed
        assert other.requests == []

    def test_the_prompt_is_not_logged(
        self, memory: Memory, server: ScriptedServer, caplog: pytest.LogCaptureFixture
    ) -> None:
        with caplog.at_level(logging.DEBUG):
            memory.dream()
        assert _SAID in str(server.requests)
        assert _SAID not in caplog.text

    @pytest.mark.parametrize("status", [401, 429, 500, 503])
    def test_an_error_is_asked_once_and_loses_nothing(
        self, memory: Memory, server: ScriptedServer, status: int
    ) -> None:
        error = {"error": {"code": status, "type": "error", "message": f"no, {_KEY}"}}
        server.answer = lambda _: (status, error)
        dream = memory.dream()
        assert dream.failed
        assert str(status) in str(dream.stopped)
        assert len(server.requests) == 1
        assert memory.status().tokens_today == 0
        holders = [p.name for p, held in contents(memory.home).items() if _KEY.encode() in held]
        assert holders == ["config.toml"]
        server.answer = lambda _: (200, self.reply(_ANSWER, "complete"))
        memory.dream()
        assert len(memory.beliefs()) == 1

    def test_a_timeout_stops_the_dream_and_stays_charged(self, server: ScriptedServer) -> None:
        server.answer = lambda _: None
        with self._opened(server.url, timeout=0.3) as memory:
            assert "did not answer" in str(memory.dream().stopped)
            assert memory.status().queued["undreamt"] == 1
            assert memory.status().tokens_today > 0

    @pytest.mark.parametrize(
        ("text", "ending", "cause"),
        [
            ("", "refused", "refused"),
            (_ANSWER[:30], "cut off", "cut off"),
            (_ANSWER[:30], "complete", "not the JSON"),
            ('{"beliefs": "none"}', "complete", "not the JSON"),
        ],
    )
    def test_an_unusable_answer_parks_the_batch(
        self, memory: Memory, server: ScriptedServer, text: str, ending: str, cause: str
    ) -> None:
        server.answer = lambda _: (200, self.reply(text, ending))
        (why,) = memory.dream().parked
        assert cause in why
        assert memory.beliefs() == []
        assert memory.status().queued["parked"] == 1

    def test_a_server_that_speaks_something_else_is_reported(
        self, memory: Memory, server: ScriptedServer
    ) -> None:
        server.answer = lambda _: (200, "<html>Sign in to the network</html>")
        assert memory.dream().failed
        assert memory.beliefs() == []
