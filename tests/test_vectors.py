"""With the real embedding model."""

from itertools import product

import numpy as np
import pytest

from kit import eventually, texts
from munshi import Embedder, Memory, Turn, hookimpl
from munshi.indexes import graphs
from munshi.indexes.graphs import MAX_TAIL
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings

pytestmark = pytest.mark.usefixtures("embedder")

CAR, QUERY = "The car would not start.", "broken vehicle"


class Derived(Embedder):
    """Another model, made from the real one by reversing or shortening its vectors."""

    def __init__(self, machine, name, columns, stop_after=None):
        self.name, self.columns, self.stop_after, self.embedded = name, columns, stop_after, 0
        self.home = machine.home
        self.real = OnnxEmbedder(OnnxSettings(machine.json("config", "get", "onnx.folder")))

    def model(self):
        return self.name

    def embed(self, texts):
        if self.stop_after is not None and self.embedded >= self.stop_after:
            raise KeyboardInterrupt
        self.embedded += len(texts)
        return np.ascontiguousarray(self.real.embed(texts)[:, self.columns])

    @hookimpl
    def munshi_embedders(self):
        return [self]

    def open(self):
        return Memory.open(self.home, plugins=[self], environment={"MUNSHI_EMBEDDER": self.name})


def fill(memory, count):
    who = [
        "A baker",
        "The judge",
        "My aunt",
        "Our cat",
        "A pilot",
        "The poet",
        "A child",
        "The monk",
    ]
    does = ["paints", "sells", "hides", "washes", "counts", "drops", "finds", "buys", "lends"]
    what = ["apples", "maps", "socks", "coins", "violins", "lamps", "seeds", "kites"]
    when = ["at dawn", "in winter", "for fun", "on the roof", "by the sea"]
    lines = [" ".join(words) for words in product(who, does, what, when)][:count]
    memory.import_turns(Turn(text=text, role="user") for text in [CAR, *lines])


def test_a_change_of_model_mixes_no_vectors_and_resumes_where_it_stopped(machine):
    fill(memory := Memory.open(), 400)
    memory.index()
    for name, columns in (("reversed", slice(None, None, -1)), ("shorter", slice(200))):
        interrupted = Derived(machine, name, columns, stop_after=130).open()
        assert texts(interrupted.search("car", limit=1)) == [CAR]
        with pytest.raises(KeyboardInterrupt):
            interrupted.index()
        model = Derived(machine, name, columns)
        model.open().index()
        assert model.embedded == 401 - 128
        assert texts(model.open().search(QUERY, limit=1)) == [CAR]
    assert texts(memory.search(QUERY, limit=1)) == [CAR]


def test_a_text_is_embedded_once_and_a_rebuild_redoes_only_damaged_rows(machine):
    model = Derived(machine, "same", slice(None))
    fill(memory := model.open(), 20)
    memory.log(CAR, "user")
    memory.index()
    assert model.embedded == 21
    with next(machine.home.rglob("rows.f32")).open("r+b") as rows:
        rows.seek(384 * 4 * 5)
        rows.write(b"junk")
    memory.rebuild("text")
    memory.rebuild("vectors")
    assert model.embedded == 22


def test_a_truncated_file_of_vectors_is_made_good(machine):
    fill(memory := Memory.open(), 20)
    memory.index()
    next(machine.home.rglob("rows.f32")).write_bytes(b"")
    assert Memory.open().status().queued["unembedded"] == 21
    assert texts(Memory.open().search(QUERY, limit=1)) == [CAR]


def test_the_daemon_builds_a_graph_that_agrees_with_exact_search_and_survives_damage(
    machine, daemon
):
    fill(Memory.open(), MAX_TAIL + 100)
    machine.cli("daemon", "start")
    eventually(lambda: list(machine.home.rglob("*.hnsw")), seconds=240)
    eventually(lambda: not machine.json("daemon", "status")["working"])
    machine.cli("daemon", "stop")
    Memory.open().log("A goose ate the passport.", "user")
    queries = [QUERY, "fruit seller", "bird swallows a document", "music at sunrise"]
    exact = [texts(Memory.open().search(each, mode="semantic")) for each in queries]
    warm = Memory.open()
    assert [texts(warm.search(each, mode="semantic")) for each in queries * 2] == exact * 2

    (graph,) = machine.home.rglob("*.hnsw")
    graph.write_bytes(graph.read_bytes()[:5000])
    warm = Memory.open()
    assert [texts(warm.search(each, mode="semantic")) for each in queries] == exact
    assert "set aside" in warm.status().problems[0].event
    warm.index()
    assert next(machine.home.rglob("*.hnsw")).stat().st_size > 5000


def test_a_remark_made_once_is_found_among_thousands_that_are_all_alike(machine, monkeypatch):
    monkeypatch.setattr(graphs, "_VECTOR_BYTES", 0)  # Shorten the vectors, as in a large store.
    remarks = {
        QUERY: CAR,
        "bird swallows a document": "A goose ate the passport.",
        "billing rounding rule": "Invoices round half-even.",
        "child musician": "My daughter plays the cello.",
        "water damage to the house": "The roof leaks when it rains.",
        "indentation style": "Use tabs, not spaces.",
    }
    crowd = (f"writer{n % 4} counted {n // 4} sheep" for n in range(2 * MAX_TAIL))
    memory = Memory.open()
    memory.import_turns(Turn(text=text, role="user") for text in [*remarks.values(), *crowd])
    memory.index()
    (graph,) = machine.home.rglob("*.hnsw")
    assert graph.stat().st_size < next(machine.home.rglob("rows.f32")).stat().st_size / 2
    found = [memory.search(each, mode="semantic")[0].text for each in [*remarks] * 2]
    assert found == [*remarks.values()] * 2


def test_without_the_model_recall_is_lexical_and_status_says_so(machine):
    machine.cli("remember", CAR)
    for folder, cause in (("", "not downloaded yet"), (str(machine.root), "no model in")):
        machine.configure(onnx__folder=folder)
        assert CAR in machine.prompt("Why would the car not start?", session=cause)
        status = machine.json("status")
        assert status["recall"] == "lexical"
        assert cause in status["degraded"][0]
