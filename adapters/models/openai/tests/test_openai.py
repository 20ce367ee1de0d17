import pytest

from munshi import Memory
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings
from provider_contract import ProviderContract

OTHERS = ["ollama", "lmstudio", "llamacpp", "openrouter", "xai"]


class TestChat(ProviderContract):
    name = "openai"
    path = "/v1"

    def reply(self, text, ending):
        message = {"role": "assistant", "content": text}
        if ending == "refused":
            message = {"role": "assistant", "content": None, "refusal": "I cannot help."}
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "length" if ending == "cut off" else "stop",
        }
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        return {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}


class TestOtherServers(TestChat):
    @pytest.fixture(autouse=True, params=OTHERS)
    def each(self, request):
        self.name = request.param


@pytest.mark.parametrize("name", OTHERS)
def test_a_server_is_never_sent_the_key_in_the_environment(machine, server, monkeypatch, name):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    machine.configure(provider__name=name, provider__model="small", provider__base_url=server.url)
    machine.cli("log", "hello there", "--role", "user")
    machine.cli("dream", code=1)
    assert server.requests[0]["path"] == "/chat/completions"
    assert "from-the-environment" not in server.requests[0]["headers"]


def test_embeddings_come_from_a_server_and_its_loss_leaves_keywords(machine, server, embedder):
    real = OnnxEmbedder(OnnxSettings(machine.json("config", "get", "onnx.folder")))

    def answer(request):
        rows = real.embed(request["body"]["input"])
        data = [{"index": n, "embedding": row.tolist()} for n, row in enumerate(rows)]
        return 200, {"data": data[::-1]}

    server.answer = answer
    machine.configure(embedder="openai", embeddings__model="mini", embeddings__base_url=server.url)
    memory = Memory.open()
    memory.log("The cat sleeps on the sofa, password=hunter2hunter2", "user")
    memory.log("Invoices are sent monthly", "user")
    assert "cat" in memory.search("napping kitten, password=hunter2hunter2")[0].text
    assert "hunter2" not in str(server.requests)
    server.answer = lambda _: (500, {})
    assert "Invoices" in memory.search("invoices")[0].text
    assert "fell back to keywords" in memory.status().problems[-1].event
