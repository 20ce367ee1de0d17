"""Stores of any size, with text recombined from the benchmark data."""

import hashlib
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate, groupby, islice
from pathlib import Path

import numpy as np

from harness import model_setting, open_store, read_lines
from munshi import Embedder, Memory, Turn, hookimpl, sentences
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings

SESSION_TURNS = 20
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def topics(data: Path) -> list[list[str]]:
    """The sentences of each session in the data, and of each run of fifty commits."""
    files = [data / "decisions/background.turns.jsonl", *sorted(data.glob("locomo/*.turns.jsonl"))]
    groups = [
        [turn["text"] for turn in turns]
        for file in files
        for _, turns in groupby(read_lines(file), lambda turn: turn["session"])
    ]
    commits = [each["message"] for each in read_lines(data / "decisions/background.commits.jsonl")]
    groups += [commits[at : at + 50] for at in range(0, len(commits), 50)]
    split = ([s for text in group for s in sentences(text) if len(s) < 300] for group in groups)
    return [group for group in split if len(group) > 3]


def turns(data: Path, seed: int = 0) -> Iterator[Turn]:
    """Endless. A turn is two sentences on its session's topics, with a name from a long tail."""
    chance, pool, start = random.Random(seed), topics(data), datetime(2020, 1, 1, tzinfo=UTC)
    for session in range(10**9):
        main, aside = chance.sample(pool, 2)
        for place in range(SESSION_TURNS):
            rank = int(chance.paretovariate(0.25))
            name = "".join(_SYLLABLES[rank // 70**digit % 70] for digit in range(4))
            second = chance.choice(aside if place % 2 else main)
            yield Turn(
                text=f"{chance.choice(main)}\n{second} ({name})",
                role=["user", "assistant"][place % 2],
                session=f"s{seed}-{session}",
                id=str(place),
                at=start + timedelta(minutes=session * 60 + place),
            )


def prompts(data: Path, count: int) -> list[str]:
    """Half are questions from the data, which match, and half are bug reports, which do not."""
    asked = [each for topic in topics(data) for each in topic if re.fullmatch(r".{40,}\?", each)]
    reports = [task["symptom"] for task in read_lines(data / "decisions/tasks.jsonl")]
    chance = random.Random(1)
    return [chance.choice([asked, reports][number % 2]) for number in range(count)]


def real_sessions(data: Path, count: int) -> list[list[dict]]:
    """Whole sessions from the real histories, drawn at random, with about `count` prompts."""
    files = sorted(data.glob("sessions/*.turns.jsonl"))
    grouped = (groupby(read_lines(file), lambda turn: turn["session"]) for file in files)
    sessions = [list(its_turns) for groups in grouped for _, its_turns in groups]
    random.Random(1).shuffle(sessions)
    sizes = accumulate(sum(turn["role"] == "user" for turn in each) for each in sessions)
    return [each for each, total in zip(sessions, sizes, strict=True) if total <= count]


class Synthetic(Embedder):
    """For a million passages: the mean of their sentences' real vectors, plus a little noise."""

    name = "synthetic"

    def __init__(self) -> None:
        self.real = OnnxEmbedder(OnnxSettings(model_setting().get("MUNSHI_ONNX_FOLDER", "")))
        self.noise = np.random.default_rng(0).normal(0, 0.01, (4096, 384)).astype(np.float32)
        self.known: dict[str, np.ndarray] = {}

    def model(self) -> str:
        return self.name

    def embed(self, texts):
        return np.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> np.ndarray:
        body, marked, _ = text.rpartition(" (")
        if not (marked and text.endswith(")")):  # A query, which is embedded for real.
            return self.real.embed([text])[0]
        total = self.noise[int(hashlib.md5(text.encode()).hexdigest()[:3], 16)].copy()
        for part in body.split("\n"):
            if part not in self.known:
                row = self.real.embed([part])[0]
                self.known[part] = row / np.linalg.norm(row)
            total += self.known[part]
        return total

    @hookimpl
    def munshi_embedders(self):
        return [self]


def store(data: Path, folder: Path, size: int, synthetic: bool = False) -> Memory:
    """Built on first use, and after that only opened."""
    memory = open_store(folder)
    if synthetic:
        variables = {"MUNSHI_EMBEDDER": Synthetic.name}
        memory = Memory.open(
            memory.home, folder / "project", plugins=[Synthetic()], environment=variables
        )
    if memory.status().episodes < size:
        memory.import_turns(islice(turns(data), size))
    memory.index()
    return memory
