import pytest

from munshi import Memory
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings
from munshi_openai.chat import limit_parameter
from provider_contract import ProviderContract

OTHERS = ["lmstudio", "llamacpp", "openrouter", "xai"]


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


def from_ollama(text, reason="stop"):
    counts = {"prompt_eval_count": 100, "eval_count": 20}
    return {"message": {"role": "assistant", "content": text}, "done_reason": reason} | counts


class TestOllama(ProviderContract):
    name = "ollama"
    path = "/v1"

    def reply(self, text, ending):
        return from_ollama(text, "length" if ending == "cut off" else "stop")

    @pytest.mark.parametrize(
        ("ending", "cause"), [("cut off", "cut off"), ("refused", "not the JSON")]
    )
    def test_an_unusable_answer_parks_the_batch(self, memory, server, ending, cause):
        """Ollama has no mark for a refusal, which therefore reads as any other prose."""
        text = "I cannot help."
        super().test_an_unusable_answer_parks_the_batch(memory, server, text, ending, cause)


@pytest.fixture
def ollama(machine, server):
    url = f"{server.url}/v1"
    machine.configure(provider__name="ollama", provider__model="small", provider__base_url=url)
    memory = Memory.open()
    memory.log("hello there", "user")
    return memory


def test_ollama_is_given_room_for_the_whole_request_and_may_not_cut_it(ollama, server):
    for number in range(20):
        ollama.log(f"{number} " + "帳簿は月曜に締める。" * 100, "user")
    server.answer = lambda _: (400, {"error": "the input length exceeds the context length"})
    assert "lower `dream.batch_chars`" in ollama.dream().stopped
    assert ollama.status().queued["undreamt"] == 21
    (request,) = server.requests
    body = request["body"]
    assert (request["path"], body["truncate"], body["think"]) == ("/api/chat", False, False)
    assert body["options"]["num_ctx"] > len(body["messages"][1]["content"]) > 16_384


def test_a_model_that_thinks_until_it_is_cut_off_gets_more_room(ollama, server):
    answers = [from_ollama("", "length"), from_ollama('<think>Hm.</think>{"beliefs": []}')]
    server.answer = lambda _: (200, answers.pop(0))
    assert ollama.dream().episodes == 1
    assert [each["body"]["options"]["num_predict"] for each in server.requests] == [4000, 8000]


@pytest.mark.parametrize(
    ("written", "remedy"), [(3000, "a longer context"), (8000, "Raise `dream.reply_tokens`")]
)
def test_a_full_context_is_told_apart_from_a_reply_that_used_its_tokens(
    machine, ollama, server, written, remedy
):
    counts = {"prompt_eval_count": 800, "eval_count": written}
    server.answer = lambda _: (200, from_ollama('{"beliefs": [', "length") | counts)
    printed = machine.cli("dream", code=1)
    assert printed.stdout.startswith("No turn was read")
    assert remedy in printed.stderr
    assert ollama.status().queued["parked"] == 1


def test_a_slow_model_leaves_the_episodes_unread_and_names_the_timeout(machine, ollama, server):
    machine.configure(provider__timeout=0.2)
    server.answer = lambda _: None
    printed = machine.cli("dream", code=1)
    assert printed.stdout.startswith("No turn was read")
    assert "timed out. Raise `provider.timeout`" in printed.stderr
    assert ollama.status().queued["undreamt"] == 1


@pytest.mark.parametrize(("reason", "cause"), [("length", "cut off"), ("stop", "empty")])
def test_the_doctor_does_not_take_an_empty_reply_for_an_answer(
    machine, ollama, server, reason, cause
):
    server.answer = lambda _: (200, from_ollama("", reason))
    assert f"answer was {cause}" in machine.cli("doctor", code=1).output


@pytest.mark.parametrize(
    ("host", "parameter"),
    [
        ("api.openai.com", "max_completion_tokens"),
        ("eu.api.openai.com", "max_completion_tokens"),
        ("api.openai.com.example.test", "max_tokens"),
    ],
)
def test_each_of_openais_hosts_gets_the_newer_limit(host, parameter):
    assert limit_parameter(f"https://{host}/v1") == parameter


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
