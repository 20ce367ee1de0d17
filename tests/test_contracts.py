"""Munshi's own plugins, under the suites that it gives to strangers.

Providers and transports are under theirs in each adapter's tests.
"""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import frozen
from kit import ROOT, bundled, git, repository
from munshi import Format, Memory, testing
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings
from munshi_onnx.models import MULTILINGUAL
from munshi_openai.embeddings import Embeddings, EmbeddingSettings
from test_agents import payloads

OURS = bundled()
SAMPLES = {
    "aider": "formats/aider/tests/samples/history.md",
    "claude-code": "agents/claude-code/tests/samples/transcript.jsonl",
    "claude-mem": "switching/claude-mem/tests/samples/claude-mem.db",
    "codex": "agents/codex/tests/samples/transcript.jsonl",
    "copilot-cli": "agents/copilot-cli/tests/samples/session-state",
    "eclipse-peon": "switching/eclipse/tests/samples/workspace",
    "gemini-cli": "agents/gemini-cli/tests/samples/transcript.jsonl",
    "opencode": "agents/opencode/tests/samples/files",
    "peon-mem": "switching/peon/tests/store/projects/ledgerly",
    "pi": "agents/pi/tests/samples/transcript.jsonl",
    "pi-governance": "switching/pi-memory/tests/samples/bundle.json",
    "pi-memory": "switching/pi-memory/tests/samples/pi-memory",
    "remagent": "switching/remagent/tests/store/memory.db",
    "specstory": "formats/specstory/tests/samples/history",
}


def formats_that(method):
    usual = getattr(Format, method)
    return [name for name, each in OURS.formats.items() if getattr(type(each), method) is not usual]


class TestAgents(testing.AgentContract):
    @pytest.fixture(autouse=True, params=OURS.agents)
    def each(self, request):
        self.agent = OURS.agents[request.param]

    def payloads(self, folder, session, prompt, reply):
        return payloads(self.agent.name, folder, session, prompt, reply)


class TestEmbedders(testing.EmbedderContract):
    @pytest.fixture(autouse=True, params=[*OURS.embedders, "scripted"])
    def each(self, request, machine, server):
        self.embedder = scripted = testing.ScriptedEmbedder()

        def answer(request):
            rows = enumerate(scripted.embed(request["body"]["input"]).tolist())
            return 200, {"data": [{"index": n, "embedding": row} for n, row in rows][::-1]}

        if request.param == "onnx":
            request.getfixturevalue("embedder")
            self.embedder = OnnxEmbedder(Memory.open().settings(OnnxSettings))
        elif request.param == "multilingual":  # The English model stands in for its download.
            request.getfixturevalue("embedder")
            folder = Memory.open().settings(OnnxSettings).folder
            self.embedder = OnnxEmbedder(OnnxSettings(multilingual=folder), MULTILINGUAL)
        elif request.param == "openai":
            server.answer = answer
            self.embedder = Embeddings(EmbeddingSettings(model="small", base_url=server.url))
        assert self.embedder.name == request.param


class TestStages(testing.StageContract):
    @pytest.fixture(autouse=True, params=OURS.stages)
    def each(self, request, monkeypatch):
        self.stage = OURS.stages[request.param]
        if request.param == "rerank":  # Its cross-encoder is a download of its own.
            by_length = SimpleNamespace(run=lambda pair: [float(len(pair[1]))])
            monkeypatch.setitem(vars(self.stage.run), "_model", by_length)


class TestProjections(testing.ProjectionContract):
    @pytest.fixture(autouse=True, params=OURS.projections)
    def each(self, request):
        self.projection = OURS.projections[request.param]

    def live(self, memory):
        model = testing.ScriptedProvider()
        chosen = {"MUNSHI_PROVIDER_NAME": model.name, "MUNSHI_PROVIDER_MODEL": "one"}
        frozen.live(frozen.opened(memory.home, model, **chosen), model)


class TestImports(testing.FormatContract):
    @pytest.fixture(autouse=True, params=formats_that("read"))
    def each(self, request):
        self.format = OURS.formats[request.param]

    @pytest.fixture
    def sample(self, machine):
        match self.format.name:
            case "turns":
                return machine.write_turns({"text": "Invoices go out monthly", "role": "user"})
            case "git":
                git(repository(machine.project), "commit", "--allow-empty", "-m", "Round half-even")
                return machine.project
            case "instructions":
                (path := machine.project / "AGENTS.md").write_text("- Never deploy on Fridays.\n")
                return path
            case "beliefs":
                with testing.temporary_memory() as memory:
                    memory.remember("Invoices go out monthly")
                    memory.export("beliefs", path := machine.root / "beliefs.jsonl")
                return path
        adapter, _, within = SAMPLES[self.format.name].partition("/tests/")
        tests = shutil.copytree(ROOT / "adapters" / adapter / "tests", machine.root / "copy")
        return Path(tests, within)


class TestExports(testing.ExportContract):
    @pytest.fixture(autouse=True, params=formats_that("write"))
    def each(self, request):
        self.format = OURS.formats[request.param]
