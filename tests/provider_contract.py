"""The kit's contract, for a bundled provider that is given by its name."""

from kit import bundled
from munshi import testing


class ProviderContract(testing.ProviderContract):
    name: str
    key_variables = (
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "GOOGLE_API_KEY",
        *("OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_BASE_URL"),
        *("ANTHROPIC_BASE_URL", "ANTHROPIC_PROFILE", "GEMINI_API_KEY", "GOOGLE_CLOUD_PROJECT"),
        *("GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION"),
    )

    @property
    def provider(self):
        return bundled().providers[self.name]

    def test_a_remote_vendor_is_reached_through_the_users_proxy(self, server, monkeypatch):
        monkeypatch.setenv("https_proxy", server.url)
        monkeypatch.setenv("no_proxy", "")
        with self._opened("https://vendor.invalid", timeout=30) as memory:
            memory.dream()
        (tunnel,) = server.requests
        assert tunnel["path"] == "vendor.invalid:443"
        assert "made-up-key" not in tunnel["headers"]
