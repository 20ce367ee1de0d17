from provider_contract import ProviderContract

FINISH_REASONS = {"complete": "STOP", "cut off": "MAX_TOKENS", "refused": "SAFETY"}


class TestGemini(ProviderContract):
    name = "gemini"

    def reply(self, text, ending):
        content = {"role": "model", "parts": [{"text": text}]}
        return {
            "candidates": [{"content": content, "finishReason": FINISH_REASONS[ending]}],
            "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 120},
        }
