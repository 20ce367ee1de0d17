"""Plain rankers over whole turns, with Munshi's own terms and model."""

import math
from collections import Counter

import numpy as np

from harness import model_setting
from munshi import terms
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings


def wording(turn: dict) -> str:
    return f"{turn['speaker']}: {turn['text']}" if turn.get("speaker") else turn["text"]


class Ranker:
    def __init__(self, turns: list[dict]) -> None:
        self.turns = turns

    def rank(self, query: str) -> list[tuple[dict, float]]:
        scores = self.scores(query)
        return [(self.turns[n], scores[n]) for n in np.argsort(-scores, kind="stable")[:50]]


class Bm25(Ranker):
    label, floor = "plain BM25", 1e-9

    def __init__(self, turns: list[dict]) -> None:
        super().__init__(turns)
        self.counts = [Counter(terms(wording(turn))) for turn in turns]
        lengths = np.array([each.total() for each in self.counts])
        self.damping = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())

    def scores(self, query: str) -> np.ndarray:
        scores = np.zeros(len(self.turns))
        for term in set(terms(query)):
            counts = np.array([each[term] for each in self.counts])
            holders = np.count_nonzero(counts)
            rarity = math.log1p((len(counts) - holders + 0.5) / (holders + 0.5))
            scores += rarity * counts * 2.2 / (counts + self.damping)
        return scores


class Cosine(Ranker):
    label, floor = "plain cosine", 0.45

    def __init__(self, turns: list[dict], embed=None) -> None:
        super().__init__(turns)
        self.embed = embed or _MODEL.embed
        self.vectors = self.unit([wording(turn) for turn in turns])

    def scores(self, query: str) -> np.ndarray:
        return self.vectors @ self.unit([query])[0]

    def unit(self, texts: list[str]) -> np.ndarray:
        rows = np.concatenate([self.embed(texts[n : n + 16]) for n in range(0, len(texts), 16)])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Fusion(Ranker):
    """0.4 of BM25 and 0.6 of the cosine, each in standard deviations."""

    label = "plain fusion"

    def __init__(self, turns: list[dict], embed=None) -> None:
        super().__init__(turns)
        self.parts = [(0.4, Bm25(turns)), (0.6, Cosine(turns, embed))]

    def scores(self, query: str) -> np.ndarray:
        scored = ((weight, ranker.scores(query)) for weight, ranker in self.parts)
        return sum(weight * (x - x.mean()) / (x.std() or 1) for weight, x in scored)


_MODEL = OnnxEmbedder(OnnxSettings(model_setting().get("MUNSHI_ONNX_FOLDER", "")))


def embed(texts: list[str]) -> np.ndarray:
    rows = _MODEL.embed(texts)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
