import sys

from provider_contract import ProviderContract

STOP_REASONS = {"complete": "end_turn", "cut off": "max_tokens", "refused": "refusal"}


class TestAnthropic(ProviderContract):
    name = "anthropic"

    def reply(self, text, ending):
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "small",
            "content": [{"type": "text", "text": text}],
            "stop_reason": STOP_REASONS[ending],
            "usage": {"input_tokens": 100, "output_tokens": 20},
        }

    def test_a_missing_sdk_names_the_extra(self, memory, monkeypatch):
        monkeypatch.setitem(sys.modules, "anthropic", None)
        assert "munshi[anthropic]" in memory.dream().stopped
        assert memory.status().tokens_today == 0

    def test_the_key_and_the_version_go_as_the_sdk_would_send_them(self, memory, server):
        import anthropic

        memory.dream()
        sdk = anthropic.Anthropic(api_key="made-up-key-0123456789")
        version = {"anthropic-version": sdk.default_headers["anthropic-version"]}
        for name, value in (sdk.auth_headers | version).items():
            assert f"{name}: {value}" in server.requests[0]["headers"]
