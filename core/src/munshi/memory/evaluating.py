"""Measuring the memory: against a user's own questions, and through reports."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any
from unicodedata import normalize

import msgspec

from munshi.agents.agent import HostSession
from munshi.base.errors import InputError
from munshi.base.files import private
from munshi.beliefs.events import BeliefEdited, BeliefStated
from munshi.beliefs.extractor import Finding
from munshi.beliefs.fold import in_order
from munshi.beliefs.inbox import describe
from munshi.beliefs.model import Belief, Claim, Relation
from munshi.beliefs.outdated import OutdatedCheck
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.model import Episode, EpisodeRecorded, episode_of
from munshi.episodes.projection import POSITIONS, read_episode, undone_imports
from munshi.health.report import Report, Reported
from munshi.memory.recalling import Recalling
from munshi.plugins.registry import choose
from munshi.projects.checkout import inspect
from munshi.recall.query import Hit
from munshi.store.log.codec import family
from munshi.store.log.envelope import Entry, tag_of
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
            (kind, str(each).strip())
            for kind, values in lists.items()
            for each in values
            if each != ""
        }


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """Means over the questions, from 0 to 1, of the first `k` results of `search`."""

    at: datetime
    project: str
    fingerprint: str
    """Of the questions, so that like is compared with like."""
    questions: int
    k: int
    events: int
    recall: float
    mrr: float
    ndcg: float


class Milestone(msgspec.Struct, frozen=True, kw_only=True):
    """Something that happened to a belief, and was not undone."""

    at: datetime
    belief: str
    what: str
    text: str
    """The belief's wording just after it."""


class Evaluating(Recalling):
    def evaluate(self, questions: str | Path, k: int = 10) -> Evaluation:
        """Score `search` on a JSON Lines file of questions, and add the result to the ledger."""
        asked = _read(Path(questions))
        scores = [_score(self.search(each.question, limit=k), each.wanted, k) for each in asked]
        recall, mrr, ndcg = (round(mean(column), 4) for column in zip(*scores, strict=True))
        content = msgspec.json.encode([(each.question, sorted(each.wanted)) for each in asked])
        result = Evaluation(
            at=self._engine.clock(),
            project=self.project.id,
            fingerprint=hashlib.sha256(content).hexdigest()[:12],
            questions=len(asked),
            k=k,
            events=self._engine.store.log.head(),
            recall=recall,
            mrr=mrr,
            ndcg=ndcg,
        )
        with open(self._engine.home.evaluations, "ab", opener=private) as ledger:
            ledger.write(msgspec.json.encode(result) + b"\n")
        return result

    def evaluations(self) -> list[Evaluation]:
        """This project's ledger, oldest first."""
        path, scopes = self._engine.home.evaluations, self.project.scopes
        rows = json_lines(path, cut=lambda _: None) if path.exists() else ()
        return [msgspec.convert(row, Evaluation) for _, row in rows if row.get("project") in scopes]

    def reports(self) -> list[Report]:
        """Those that `report` can make."""
        return list(self._engine.plugins.reports.values())

    def report(self, name: str, **options: Any) -> Reported:
        """`options` are among those that the report lists."""
        report = choose(self._engine.plugins.reports, name, "report")
        if unknown := [each for each in options if each not in report.options]:
            taken = ", ".join(f"--{each}" for each in report.options) or "no options"
            raise InputError(
                f"the {name} report takes no --{unknown[0]}.", hint=f"It takes {taken}."
            )
        return report.run(self, **options)

    def now(self) -> datetime:
        """By the clock that the store was opened with."""
        return self._engine.clock()

    def episodes(self) -> Iterator[Episode]:
        """This project's, in the log's order, less what was purged or whose import was undone."""
        store, scopes = self._engine.store, self.project.scopes
        undone, wanted = undone_imports(store), family(tag_of(EpisodeRecorded))
        for record in store.log.scan():
            ours = record.scope in scopes and record.batch not in undone
            event = store.codec.decode(record) if ours and family(record.type) == wanted else None
            if isinstance(event, EpisodeRecorded):
                yield episode_of(Entry(record, event))

    def evidence(self, beliefs: Iterable[Belief]) -> dict[str, Episode]:
        """The episodes that these beliefs cite and that are still there, by id."""
        store, cited = self._engine.store, {x.episode for each in beliefs for x in each.evidence}
        with self.rows("episodes") as rows:
            positions = [position for each in cited if (position := rows.get(POSITIONS, each))]
        undone, found = undone_imports(store), (read_episode(store, each) for each in positions)
        return {episode.id: episode for episode in found if episode.batch not in undone}

    def milestones(self, beliefs: Iterable[Belief]) -> list[Milestone]:
        """Each belief's in turn, the oldest first."""
        found = []
        with self.rows("beliefs") as rows:
            for belief in beliefs:
                text = belief.text
                for step in in_order(BeliefReader(rows, ()).history(belief.id)):
                    event, what = step.event, describe(step.event, step.scope)
                    if isinstance(event, BeliefStated | BeliefEdited):
                        text = event.claim.text
                        what = "edit" if isinstance(event, BeliefEdited) else what
                    found.append(Milestone(at=step.at, belief=belief.id, what=what, text=text))
        return found

    def extract(self, episode: Episode) -> list[Finding]:
        """What the extractors make of an episode. Nothing is recorded."""
        return [x for x in self._engine.extractors.findings(episode) if isinstance(x, Finding)]

    def relate(self, old: Claim, new: Claim) -> Relation:
        """How two claims stand to each other, as a dream with no model would judge it."""
        return self._engine.extractors.relate(old, new)

    def cited(self, episode: Episode, words: str) -> bool:
        """Whether a belief or a proposal was ever made of these words, whatever became of it."""
        with self.rows("beliefs") as rows:
            return bool(BeliefReader(rows, ()).citing_words(episode.id, words))

    def overturned(self, episode: Episode, words: str = "") -> bool:
        """Whether an episode, or these words of it, says something that no longer holds."""
        start, scopes = max(0, episode.text.find(words)), self.project.sees
        with self.rows("beliefs") as rows:
            end = start + len(words) if words else None
            return OutdatedCheck(BeliefReader(rows, scopes)).overturns(episode, start, end)

    def host_sessions(self) -> Iterator[HostSession]:
        """What each session in this project cost, by the agents' own transcripts."""
        engine, ours, projects = self._engine, self.project.id, dict[str, str]()
        for agent in engine.plugins.agents.values():
            for session in agent.sessions():
                if session.folder not in projects:
                    checkout = inspect(Path(session.folder))
                    projects[session.folder] = engine.recognise(engine.store, checkout).id
                if projects[session.folder] == ours:
                    yield session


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
    """Recall, reciprocal rank and nDCG. A hit counts if it is the first to bring something."""
    missing, ranks = set(wanted), []
    for rank, hit in enumerate(hits, 1):
        if brought := {each for each in missing if _brings(hit, *each)}:
            missing -= brought
            ranks.append(rank)
    ideal = range(1, min(k, len(ranks) + len(missing)) + 1)
    gain, best = (sum(1 / math.log2(rank + 1) for rank in each) for each in (ranks, ideal))
    return 1 - len(missing) / len(wanted), 1 / ranks[0] if ranks else 0, gain / best


def _brings(hit: Hit, kind: str, value: str) -> bool:
    if kind == "words":
        return normalize("NFKC", value).casefold() in normalize("NFKC", hit.text).casefold()
    return value == hit.source_id or (len(value) >= 8 and hit.id.startswith(value))
