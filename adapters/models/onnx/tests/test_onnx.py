import shutil
from pathlib import Path

import numpy as np
import pytest

from munshi import Memory
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings, find_weights
from munshi_onnx.models import MODELS, MULTILINGUAL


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


def test_the_multilingual_embedder_has_its_own_folder_vectors_and_floor(machine, embedder):
    english = machine.json("status")["embedder"]
    machine.cli("remember", "The car would not start.")
    machine.cli("config", "set", "embedder", "multilingual")
    assert "paraphrase-multilingual" in Memory.open().missing_model()
    machine.configure(onnx__multilingual=str(machine.root))
    assert "onnx.multilingual" in machine.json("status")["degraded"][0]

    # The English model stands in for it. `eval/languages.py` tries the real one.
    machine.configure(onnx__multilingual=machine.json("config", "get", "onnx.folder"))
    assert machine.json("search", "vehicle", "--mode", "semantic")
    assert machine.json("status")["embedder"] == english.replace("onnx", "multilingual")
    assert OnnxEmbedder(OnnxSettings(), MULTILINGUAL).floor != OnnxEmbedder(OnnxSettings()).floor


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.embedder)
def test_a_model_is_fetched_at_its_commit_and_is_known_by_its_content(
    machine, embedder, monkeypatch, model
):
    real, asked = Path(machine.json("config", "get", "onnx.folder")), []

    def download(repository, name, *, revision, local_dir, token):
        asked.append((repository, revision))
        (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(find_weights(real) if name == model.weights else real / name, local_dir / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    fetched = OnnxEmbedder(OnnxSettings(), model)
    fetched.fetch()
    assert {*asked} == {(model.repository, model.revision)}
    assert fetched.missing() is None
    assert fetched.model() == f"{model.embedder}-df4d1c08"  # As stores have always named it.
