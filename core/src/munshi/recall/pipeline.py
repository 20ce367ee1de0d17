"""Running the stages, and turning what is left into an injection or a list of hits."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import islice

from msgspec.structs import replace

from munshi.base.errors import DamagedError, ReplacedError
from munshi.beliefs.aging import Aging
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.diagnostics import Diagnostics
from munshi.episodes.model import Episode
from munshi.indexes.indexes import Indexes
from munshi.recall.corpus import Corpus
from munshi.recall.lines import Budget, Item, line
from munshi.recall.query import Candidate, Hit, Passage, Query, Recall
from munshi.recall.ranking import Ranking
from munshi.recall.signals import Meaning
from munshi.recall.stage import Stage
from munshi.recall.usage import Told
from munshi.store.store import Store
from munshi.text.block import as_block
from munshi.text.gist import condensed
from munshi.text.redaction import redact

_REJECTS = 10


@dataclass(frozen=True)
class Pipeline:
    """Runs the recall stages over a store, for a search or a recall."""

    store: Store
    indexes: Callable[[], Indexes]
    stages: Sequence[Stage]
    aging: Aging
    diagnostics: Diagnostics
    loaded: Container[str] = ()

    def search(self, query: Query, names: Mapping[str, str]) -> list[Hit]:
        """List each matching episode or belief once. `names` holds project names, by scope."""
        return self.store.retry_if_replaced(lambda: self._search(query, names))

    def recall(
        self,
        query: Query,
        budget: Budget,
        *,
        explain: bool = False,
        leading: Sequence[Item] = (),
        alongside: Sequence[Candidate] = (),
    ) -> Recall:
        """Choose the passages to inject within a budget, after any `leading` lines.

        What was already told still uses up its room, so that asking again digs up nothing worse.
        """
        return self.store.retry_if_replaced(
            lambda: self._recall(query, copy(budget), explain, leading, alongside)
        )

    def _search(self, query: Query, names: Mapping[str, str]) -> list[Hit]:
        hits: dict[object, Hit] = {}
        with self._ranked(query) as (ranking, _, _):
            scores = ranking.scores
            for passage in ranking.best():
                if len(hits) == query.limit:
                    break
                score = float(scores[ranking.numbers.searchsorted(passage.number)])
                hits.setdefault(_identity(passage.source), _hit(passage, score, names))
        return list(hits.values())

    def _recall(
        self,
        query: Query,
        budget: Budget,
        explain: bool,
        leading: Sequence[Item],
        alongside: Sequence[Candidate],
    ) -> Recall:
        with self._ranked(query, alongside) as (ranking, told, failed):
            new = [item for item in leading if item.candidate not in told]
            lines = [new[0].heading] if new and budget.take(new[0].heading, new[0].line) else []
            new = [*new[:1], *(item for item in new[1:] if budget.take(item.line))] if lines else []
            lines += (item.line for item in new)
            served, chosen = dict[int, Candidate](), {item.candidate.key for item in new}
            for passage in islice(ranking.best(), query.limit):
                candidate = _candidate(ranking, passage)
                labels = ranking._labels.get(passage.number, [])
                room, longest = 0 if chosen else budget.room - 1, ranking._longest(passage)
                text = line(passage.source, candidate.text, labels, room, longest)
                if candidate.key in chosen:
                    ranking.drop(passage, "another part of it was served")
                elif not budget.take(text):
                    ranking.drop(passage, "budget")
                elif candidate in told:
                    ranking.drop(passage, "already told")
                else:
                    lines.append(text)
                    served[passage.number] = candidate
                chosen.add(candidate.key)
            others = (n for n in ranking.numbers[ranking._order()].tolist() if n not in served)
            rejected = [
                _rejected(ranking, n) for n in islice(others, None if explain else _REJECTS)
            ]
        return Recall(
            text=as_block(lines),
            served=(*(item.candidate for item in new), *served.values()),
            rejected=tuple(rejected),
            failed_stages=tuple(failed),
        )

    @contextmanager
    def _ranked(
        self, query: Query, alongside: Sequence[Candidate] = ()
    ) -> Iterator[tuple[Ranking, Told, list[str]]]:
        """Run the stages, and yield the ranking, what was told, and the stages that failed."""
        indexes = self.indexes()
        store = self.store.pinned(indexes.generation)
        # Beliefs must never trail the log, or a reversed decision could pass for current.
        with (
            store.read_head("beliefs") as beliefs,
            store.read("text", until=query.before) as index,
            store.read("usage") as usage,
        ):
            told = Told(usage, query.audience, self.loaded, alongside)
            reader = BeliefReader(beliefs, query.scopes, query.as_of)
            corpus = Corpus(query, store, index, indexes.columns, reader, told, self.aging)
            failed: list[str] = []
            ranking = Ranking(corpus, partial(self._meaning, corpus, indexes, failed))
            stages = sorted(self.stages, key=Stage.rank)
            for stage in stages if corpus.size else []:
                try:
                    if len(ranking.numbers) or stage.phase == "gather":
                        ranking._run(stage.name, stage.run)
                except Exception as error:
                    if isinstance(error, DamagedError | ReplacedError) or store.outdated():
                        raise  # No fault of the stage, and the rest would answer wrongly.
                    failed.append(stage.name)
                    self.diagnostics.report(f"the {stage.name} stage was skipped", error)
            yield ranking, told, failed

    def _meaning(self, corpus: Corpus, indexes: Indexes, failed: list[str]) -> Meaning | None:
        if corpus.query.mode == "keyword" or not corpus.size or not corpus.query.text.strip():
            return None
        try:
            vectors = indexes.vectors()
            return Meaning(corpus, vectors, indexes.graphs) if vectors else None
        except Exception as error:
            failed.append("embedder")
            self.diagnostics.report("recall fell back to keywords", error)
            return None


def _identity(source: Episode | Belief) -> object:
    """Return the key that makes hits the same. Two machines may each have imported one commit."""
    if isinstance(source, Episode) and source.source_id:
        return source.scope, source.session, source.source_id, source.text
    return source.id


def _candidate(ranking: Ranking, passage: Passage) -> Candidate:
    place, source = int(ranking.numbers.searchsorted(passage.number)), passage.source
    parts = {stage: float(part[place]) for stage, part in ranking.parts.items() if part[place]}
    quote = ranking._quotes.get(passage.number)
    start, end = quote.span if quote else (passage.start, passage.end)
    return Candidate(
        id=source.id,
        version=source.version if isinstance(source, Belief) else "",
        start=start,
        end=end,
        score=round(sum(parts.values()), 3),
        parts={stage: round(part, 3) for stage, part in parts.items()},
        text=condensed(source.text[start:end]) if quote else passage.text,
        cut=bool(quote),
    )


def _rejected(ranking: Ranking, number: int) -> Candidate:
    passage, objection = ranking._corpus.read(number)
    verdict = objection or ranking._verdicts[ranking.numbers.searchsorted(number)] or "budget"
    return replace(_candidate(ranking, passage), verdict=verdict)


def _hit(passage: Passage, score: float, names: Mapping[str, str]) -> Hit:
    source, part = passage.source, redact(passage.text)
    hit = Hit(
        id=source.id,
        text=part if passage.text == source.text else redact(source.text),
        at=source.at,
        score=round(score, 4),
        kind=source.kind if isinstance(source, Belief) else "episode",
        standing=source.author if isinstance(source, Belief) else source.standing,
        passage=part,
        project=names.get(source.scope, source.scope),
        outdated=passage.outdated,
    )
    if not isinstance(source, Episode):
        return hit
    fields = ("source_id", "role", "speaker", "agent", "session")
    return replace(hit, **{field: getattr(source, field) for field in fields})
