"""The passages that one query may see."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial

import numpy as np

from munshi.base.sight import Sight
from munshi.base.vocabulary import ROLES
from munshi.beliefs.aging import Aging, applies
from munshi.beliefs.inbox import with_doubt
from munshi.beliefs.model import LIVE_STATUSES, Belief
from munshi.beliefs.outdated import OutdatedCheck
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.model import Episode, EpisodeRecorded, episode_of
from munshi.episodes.projection import find_episode, read_episode
from munshi.indexes import text
from munshi.indexes.columns import ColumnCache, Columns, Mask, Numbers
from munshi.recall.query import Passage, Query
from munshi.recall.usage import Told
from munshi.store.projections.contract import Rows
from munshi.store.store import Store
from munshi.text.words import terms

_SAMPLE = 300
_UNHELPFUL = "marked as unhelpful"


class Corpus:
    """The passages in a query's scopes, and the checks that decide which it may be given."""

    def __init__(
        self,
        query: Query,
        store: Store,
        index: Rows,
        cache: ColumnCache,
        reader: BeliefReader,
        told: Told,
        aging: Aging,
    ) -> None:
        self.query, self.index, self.told = query, index, told
        self._store, self._reader, self._aging = store, reader, aging
        self.columns, shelves = cache.load(index)
        self.scopes = {text.label_number(index, "scope", scope) for scope in query.scopes} - {0}
        borrowed = Sight.of(query.scopes).borrowed
        self._beliefs_only = [n for s in borrowed if (n := text.label_number(index, "scope", s))]
        seen = (s for s in shelves if s.beliefs or s.scope not in self._beliefs_only)
        self.shelves = [s for s in seen if s.scope in self.scopes and len(s.numbers)]
        self.size = sum(len(shelf.numbers) for shelf in self.shelves)
        self.count = text.passage_count(index)
        self.narrow = bool(
            query.role or query.agent or query.session or query.since or query.until or query.as_of
        )
        self.wants_turns = True
        self._outdated_check = OutdatedCheck(reader)
        self._judged: dict[int, tuple[Passage, str | None]] = {}

    @cached_property
    def sample(self) -> Numbers:
        """Evenly spread passages, to tell what an ordinary score is."""
        step = max(1, self.size // _SAMPLE)
        return np.sort(np.concatenate([shelf.numbers[::step] for shelf in self.shelves]))

    @cached_property
    def _terms(self) -> set[str]:
        return set(terms(self.query.text))

    def admits(self, numbers: Numbers) -> Mask:
        """Return a mask of the passages that pass the query's filters."""
        mask = numbers < self.count
        if not self.wants_turns:
            mask &= self.columns.role[numbers] == text.BELIEF
        for test in self._tests:
            mask &= test(numbers)
        return mask

    def labelled(self, kind: str) -> dict[str, int]:
        """Return the index's number for each label of a kind, such as each speaker."""
        return dict(self.index.scan(text.LABELS, kind))

    def rows(self, projection: str) -> AbstractContextManager[Rows]:
        return self._store.read(projection)

    def episode(self, episode_id: str) -> Episode | None:
        episode = find_episode(self._store, episode_id)
        return None if episode and self._outdated_check.undone(episode) else episode

    def read(self, number: int) -> tuple[Passage, str | None]:
        """Return a passage and, if it must not be served, the reason."""
        if number not in self._judged:
            self._judged[number] = self._judge(number)
        return self._judged[number]

    def objects_to(self, passage: Passage, start: int, end: int) -> bool:
        """Say whether a span that reaches beyond a passage holds words that must not be served."""
        source = passage.source
        if passage.start <= start and end <= passage.end:
            return False
        return not isinstance(source, Episode) or bool(
            self._judge_episode(passage.number, source, start, end)[1]
        )

    @cached_property
    def _tests(self) -> list[Callable[[Numbers], Mask]]:
        query, columns = self.query, self.columns
        tests: list[Callable[[Numbers], Mask]] = []

        def among(column: Numbers, values: list[int]) -> None:
            tests.append(lambda numbers: (column[numbers, None] == values).any(axis=1))

        among(columns.scope, list(self.scopes))
        if others := self._beliefs_only:
            tests.append(
                lambda n: (columns.role[n] == text.BELIEF) | ~np.isin(columns.scope[n], others)
            )
        if query.kind:
            among(columns.role, [*range(text.BELIEF)] if query.kind == "episode" else [text.BELIEF])
        if query.role:
            among(columns.role, [ROLES.index(query.role)])
        if query.agent:
            among(columns.agent, [text.label_number(self.index, "agent", query.agent) or -1])
        if query.session:
            among(columns.session, self.sessions(query.session))
        if query.since:
            first = int(query.since.timestamp())
            tests.append(lambda n: columns.at[n] >= first)
        if query.until:
            last = query.until.timestamp()
            tests.append(lambda n: columns.at[n] <= last)
        if query.as_of:  # A belief's own history says whether it held then.
            then = query.as_of.timestamp()
            tests.append(lambda n: (columns.at[n] <= then) | (columns.role[n] == text.BELIEF))
        if query.audience and (own := self.sessions(query.audience)):
            # What was said since the last compaction is still in the agent's context.
            since = self.told.since
            for label in own:
                tests.append(partial(_outside_context, columns, label, since))
        return tests

    def sessions(self, session: str) -> list[int]:
        """Return a session's values in `columns.session`. It has one in each scope it reached."""
        labels = (text.session_label(scope, session) for scope in self.query.scopes)
        return [n for label in labels if (n := text.label_number(self.index, "session", label))]

    def _judge(self, number: int) -> tuple[Passage, str | None]:
        position, start, end = text.locate(self.index, number)
        entry = self._store.entry(position)
        assert entry, "the text index holds only events that can be read"
        record, event = entry
        if isinstance(event, EpisodeRecorded):
            return self._judge_episode(number, episode_of(entry), start, end)
        belief = self._reader.get(record.subject or "")
        if belief is None or belief.version != record.id:
            worded = Belief(
                text=text.text_of(event),
                id=record.subject or "",
                scope=record.scope,
                author="outside",
                at=record.at,
                affirmed=record.at,
                version=record.id,
            )
            return Passage(number, worded, start, end), "status: reworded, undone or not yet said"
        belief = with_doubt(self._aging(belief), self._reader)
        passage = Passage(number, belief, start, end)
        if belief.status not in LIVE_STATUSES:
            return passage, f"status: {belief.status}"
        if self.query.kind not in (None, "belief", belief.kind):
            return passage, "kind"
        if self.query.purpose == "search":
            return passage, None
        if self.told.is_unhelpful(belief.id, belief.version):
            return passage, _UNHELPFUL
        if belief.evidence and belief.evidence[-1].episode in self.query.episodes:
            return passage, "this prompt states it"
        if not applies(belief, self._terms):
            return passage, "does not apply to this prompt"
        drawn_on = (evidence.episode for evidence in belief.evidence if belief.kind == "summary")
        sources = map(self.episode, filter(self._reader.citing, drawn_on))
        if any(source and self._outdated_check.overturns_part_of(source) for source in sources):
            return passage, "status: it sums up a belief that has ended"
        return passage, None

    def _judge_episode(
        self, number: int, episode: Episode, start: int, end: int
    ) -> tuple[Passage, str | None]:
        outdated_check = self._outdated_check
        if outdated_check.undone(episode):
            return Passage(number, episode, start, end), "status: its import was undone"
        prompt = self._prompt_for(number) if episode.role == "assistant" else None
        outdated = outdated_check.overturns(episode, start, end) or bool(
            prompt and outdated_check.overturns_reply_to(prompt, episode.text[start:end])
        )
        passage = Passage(number, episode, start, end, outdated)
        if self.query.purpose == "search":
            return passage, None
        if self.told.is_unhelpful(episode.id):
            return passage, _UNHELPFUL
        if outdated:
            return passage, "status: it no longer holds"
        restated = outdated_check.restates(episode, start, end)
        return passage, "a belief says the same" if restated else None

    def _prompt_for(self, number: int) -> Episode | None:
        """Return the episode just before the one that holds a passage."""
        position = self.columns.position[number]
        while number >= 0 and self.columns.position[number] == position:
            number = int(self.columns.previous[number])
        return (
            read_episode(self._store, int(self.columns.position[number])) if number >= 0 else None
        )


def _outside_context(columns: Columns, session: int, since: int, numbers: Numbers) -> Mask:
    mask: Mask = (columns.session[numbers] != session) | (columns.position[numbers] < since)
    return mask
