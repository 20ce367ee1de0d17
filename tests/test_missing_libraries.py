"""Munshi where hnswlib could not be built, or onnxruntime has no wheel."""

import sys

from kit import texts
from munshi import Memory, Turn
from munshi.indexes.graphs import MAX_TAIL
from munshi.testing import ScriptedEmbedder


def test_without_hnswlib_search_is_exact_and_snapshots_are_kept(machine, monkeypatch):
    embedder = ScriptedEmbedder("cat kitten")
    monkeypatch.setenv("MUNSHI_EMBEDDER", embedder.name)
    crowd = [f"writer{n} counted sheep" for n in range(MAX_TAIL + 1)]
    with Memory.open(plugins=[embedder]) as memory:
        memory.import_turns(Turn(text=text, role="user") for text in ["A kitten naps.", *crowd])
        memory.index()
    (snapshot,) = machine.home.rglob("*.hnsw")

    monkeypatch.setitem(sys.modules, "hnswlib", None)
    with Memory.open(plugins=[embedder]) as memory:
        memory.import_turns(Turn(text=f"{text} again", role="user") for text in crowd)
        memory.index()
        for _ in range(3):  # The first search of a process loads no snapshot.
            assert texts(memory.search("cat", mode="semantic", limit=1)) == ["A kitten naps."]
        assert not memory.status().problems
    assert list(machine.home.rglob("*.hnsw")) == [snapshot]


def test_without_onnxruntime_search_is_by_keywords(machine, embedder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    machine.cli("remember", "Invoices round half-even.")
    assert "half-even" in machine.cli("search", "invoices").stdout
    assert not Memory.open().status().problems
    assert "--python 3.13" in machine.cli("rebuild", "vectors", code=1).stderr
