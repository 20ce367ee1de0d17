import shutil
from pathlib import Path

import numpy as np

from munshi import Memory
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings


def test_a_vector_does_not_depend_on_its_company_or_fail_on_odd_text(machine, embedder):
    model = OnnxEmbedder(OnnxSettings(machine.json("config", "get", "onnx.folder")))
    together = model.embed(["a short text", "", "word " * 5000, "📦"])
    assert np.array_equal(together[0], model.embed(["a short text"])[0])
    assert np.isfinite(together).all()


def test_a_damaged_model_is_named_and_keywords_carry_on(machine, embedder):
    real = Path(machine.json("config", "get", "onnx.folder"))
    shutil.copy(real / "tokenizer.json", machine.root)
    (machine.root / "model.onnx").write_bytes(b"half a download")
    machine.configure(onnx__folder=str(machine.root))
    machine.cli("remember", "The bus is blue.")
    result = machine.cli("search", "bus")
    assert "blue" in result.stdout
    assert "cannot load the model" in result.stderr


def test_the_reranker_is_off_by_default_and_says_what_it_needs(machine):
    assert Memory.open().stages()["rerank"] is False
    machine.configure(recall__stages_on=["rerank"])
    for text in ("The bus is blue.", "The bus is late."):
        machine.cli("log", text, "--role", "user")
    assert "onnx.reranker" in machine.cli("search", "bus").stderr
