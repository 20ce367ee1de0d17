"""Scoring `search` against a user's own questions."""

import hashlib
import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import mean
from unicodedata import normalize

import msgspec

from munshi.base.errors import InputError
from munshi.base.files import private
from munshi.caller import Caller
from munshi.recall.actions import search
from munshi.recall.query import Hit
from munshi.transfer.lines import json_lines

_SHAPE = (
    'Each line is like {"question": "...", "evidence": ["an id"]}, or has "contains": ["words"].'
)


class _Question(msgspec.Struct):
    question: str
    evidence: list[str | int] | str | int = []
    contains: list[str] | str = []

    @property
    def wanted(self) -> set[tuple[str, str]]:
        fields = {"id": self.evidence, "words": self.contains}
        lists = {kind: v if isinstance(v, list) else [v] for kind, v in fields.items()}
        return {
            (kind, str(value).strip())
            for kind, values in lists.items()
            for value in values
            if value != ""
        }


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """The scores of `search` on its first `k` results: means over the questions, from 0 to 1."""

    at: datetime
    project: str
    fingerprint: str
    """A hash of the questions, so that like is compared with like."""
    questions: int
    k: int
    events: int
    recall: float
    mrr: float
    ndcg: float


def evaluate(caller: Caller, questions: str | Path, k: int = 10) -> Evaluation:
    asked = _read(Path(questions))
    scores = [_score(search(caller, query.question, limit=k), query.wanted, k) for query in asked]
    recall, mrr, ndcg = (round(mean(column), 4) for column in zip(*scores, strict=True))
    content = msgspec.json.encode([(query.question, sorted(query.wanted)) for query in asked])
    result = Evaluation(
        at=caller.engine.clock(),
        project=caller.project.id,
        fingerprint=hashlib.sha256(content).hexdigest()[:12],
        questions=len(asked),
        k=k,
        events=caller.engine.store.log.head(),
        recall=recall,
        mrr=mrr,
        ndcg=ndcg,
    )
    with open(caller.engine.home.evaluations, "ab", opener=private) as file:
        file.write(msgspec.json.encode(result) + b"\n")
    return result


def evaluations(caller: Caller) -> list[Evaluation]:
    path, scopes = caller.engine.home.evaluations, caller.project.scopes
    rows = json_lines(path, cut=lambda _: None) if path.exists() else ()
    return [msgspec.convert(row, Evaluation) for _, row in rows if row.get("project") in scopes]


def _read(path: Path) -> list[_Question]:
    questions = []
    for number, row in json_lines(path):
        try:
            questions.append(msgspec.convert(row, _Question))
            if not questions[-1].wanted:
                raise msgspec.ValidationError("it does not say what should be found")
        except msgspec.ValidationError as error:
            raise InputError(f"{path}, line {number}: {error}", hint=_SHAPE) from None
    if not questions:
        raise InputError(f"{path} holds no question.", hint=_SHAPE)
    return questions


def _score(hits: Sequence[Hit], wanted: set[tuple[str, str]], k: int) -> tuple[float, float, float]:
    """Return recall, reciprocal rank and nDCG. A hit counts if it is the first to match an item."""
    missing, ranks = set(wanted), []
    for rank, hit in enumerate(hits, 1):
        if brought := {item for item in missing if _brings(hit, *item)}:
            missing -= brought
            ranks.append(rank)
    ideal = range(1, min(k, len(ranks) + len(missing)) + 1)
    gain, best = (sum(1 / math.log2(rank + 1) for rank in run) for run in (ranks, ideal))
    return 1 - len(missing) / len(wanted), 1 / ranks[0] if ranks else 0, gain / best


def _brings(hit: Hit, kind: str, value: str) -> bool:
    if kind == "words":
        return normalize("NFKC", value).casefold() in normalize("NFKC", hit.text).casefold()
    return value == hit.source_id or (len(value) >= 8 and hit.id.startswith(value))
