"""Replaying a real history through `Conversation`, as the data's own `score.py` does."""

import runpy
import shelve
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import groupby
from pathlib import Path

import numpy as np

from harness import model_setting, read_lines, scratch
from munshi import Embedder, Memory, hookimpl
from munshi_onnx.embedder import OnnxEmbedder, OnnxSettings


def history_names(data: Path) -> list[str]:
    return sorted(file.name.partition(".")[0] for file in data.glob("sessions/*.needs.jsonl"))


class CachedEmbedder(Embedder):
    """The default model with its answers kept in a file, since a history is replayed many times."""

    munshi_api, name = 1, "cached"

    def __init__(self, file: Path) -> None:
        self._model = OnnxEmbedder(OnnxSettings(model_setting().get("MUNSHI_ONNX_FOLDER", "")))
        self._known = shelve.open(str(file))  # noqa: SIM115

    def model(self) -> str:
        return self.name

    def embed(self, texts):
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, self._model.embed(new), strict=True))
        return np.array([self._known[text] for text in texts])

    def close(self) -> None:
        self._known.close()

    @hookimpl
    def munshi_embedders(self):
        return [self]


class History:
    """One project's sessions, replayed into a store in `folder` on their own clock."""

    def __init__(self, data: Path, name: str, folder: Path, plugins=(), **variables) -> None:
        self.data, self.name = data / "sessions", name
        self.turns, self.needs, self.lasting = (
            read_lines(self.data / f"{name}.{part}.jsonl") for part in ("turns", "needs", "lasting")
        )
        self.scorer = runpy.run_path(str(self.data / "score.py"))
        self.turn = self.turns[0]
        self.turn_at = {datetime.fromisoformat(turn["at"]): turn["id"] for turn in self.turns}
        (folder / "project").mkdir()
        self.memory = Memory.open(
            folder / "home",
            folder / "project",
            standing="user",
            clock=lambda: self.now,
            plugins=plugins,
            environment=variables,
        )

    @property
    def now(self) -> datetime:
        return datetime.fromisoformat(self.turn["at"])

    def play(self) -> Iterator[tuple[dict, object, str, str]]:
        """Yield each turn once it is recorded, with its conversation, briefing and recall."""
        for session, turns in groupby(self.turns, lambda turn: turn["session"]):
            talk = self.memory.conversation(session)
            for number, self.turn in enumerate(turns):
                briefing, told = "" if number else talk.briefing(), ""
                if self.turn["role"] == "user":
                    told = talk.prompt(self.turn["text"])
                else:
                    talk.log(self.turn["text"])
                yield self.turn, talk, briefing, told
            self.memory.dream()
            self.memory.index()

    def blocks(self) -> dict:
        """Play the whole history, and return what was told in the form that the scorer reads."""
        briefings, recalls = {}, {}
        for turn, _, briefing, told in self.play():
            briefings.setdefault(turn["session"], briefing)
            recalls[turn["id"]] = told
        return {"briefings": briefings, "told": recalls}

    def count_recalls(self, blocks: dict) -> Counter:
        return self.scorer["count_recalls"](blocks, self.turns, self.needs)


@contextmanager
def replaying(data: Path, name: str, cache: Path, plugins=(), **variables) -> Iterator[History]:
    """Give a history in a throwaway store, with its embeddings kept in the folder `cache`."""
    with scratch() as folder, closing(CachedEmbedder(cache / name)) as embedder:
        chosen = {"MUNSHI_EMBEDDER": embedder.name} | variables
        history = History(data, name, folder, [embedder, *plugins], **chosen)
        with history.memory:
            yield history
