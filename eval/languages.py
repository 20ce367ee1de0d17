"""Which floor parts related texts from unrelated ones, for each local embedder and language?

The sentences are model-written. A question is related to the statement on its own line, and
unrelated to the others, though all are about software.
"""

import os
from itertools import permutations
from pathlib import Path

import click
import numpy as np

from harness import read_lines, report
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings
from munshi_onnx.models import MODELS, HubModel

SENTENCES = Path(__file__).with_name("sentences")


def cosines(model: HubModel) -> dict[tuple[str, str], np.ndarray]:
    """A matrix of questions by statements, for each pair of languages."""
    folder = os.environ.get(f"MUNSHI_ONNX_{model.setting.upper()}", "")
    embedder = OnnxEmbedder(OnnxSettings(**{model.setting: folder}), model)
    if embedder.missing():
        embedder.fetch()
    rows, vectors = read_lines(SENTENCES / "languages.jsonl"), {}
    languages = list(dict.fromkeys(row["language"] for row in rows))
    for language in languages:
        for side in ("question", "statement"):
            found = embedder.embed([row[side] for row in rows if row["language"] == language])
            vectors[language, side] = found / np.linalg.norm(found, axis=1, keepdims=True)
    return {
        (a, b): vectors[a, "question"] @ vectors[b, "statement"].T
        for a in languages
        for b in languages
    }


def parted(matrices: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The cosines of the related pairs, and of the unrelated."""
    stacked, own = np.array(matrices), np.eye(len(matrices[0]), dtype=bool)
    return stacked[:, own].ravel(), stacked[:, ~own].ravel()


def shares(matrices: list[np.ndarray], floor: float) -> dict[str, float]:
    related, unrelated = parted(matrices)
    first = np.mean([each.argmax(axis=1) == np.arange(len(each)) for each in matrices])
    return {
        "% ranked first": round(100 * first),
        "% of related over the floor": round(100 * np.mean(related >= floor)),
        "% of unrelated over the floor": round(100 * float(np.mean(unrelated >= floor)), 1),
    }


def measure(model: HubModel) -> dict:
    found = cosines(model)
    languages = [a for a, b in found if a == b]
    groups = {
        "English": [found["en", "en"]],
        "other languages": [found[a, a] for a in languages if a != "en"],
        "across languages": [found[pair] for pair in permutations(languages, 2)],
    }
    return {"floor": model.floor} | {
        name: shares(matrices, model.floor)
        | {"99th percentile of unrelated": round(float(np.quantile(parted(matrices)[1], 0.99)), 2)}
        for name, matrices in groups.items()
    }


@click.command(help=__doc__)
@click.option("--save", is_flag=True, help="Update results.json.")
def main(save: bool) -> None:
    report("languages", {model.embedder: measure(model) for model in MODELS}, [SENTENCES], save)


if __name__ == "__main__":
    main()
