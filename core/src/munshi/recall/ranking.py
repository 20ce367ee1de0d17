"""The state of one recall, which each stage reads and adds to."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from munshi.base.vocabulary import ROLES, Role
from munshi.episodes.model import Episode
from munshi.indexes import text
from munshi.indexes.columns import Columns, Mask, Numbers, Scores
from munshi.recall.corpus import Corpus
from munshi.recall.lines import session_handle
from munshi.recall.query import Candidate, Passage, Query
from munshi.recall.signals import Keywords, Meaning
from munshi.store.projections.contract import Rows
from munshi.text import gist
from munshi.text.passages import PASSAGE_CHARS

_LEEWAY = 40  # For the marks where filler was left out.


class _Quote(NamedTuple):
    span: gist.Span
    limit: int


class Ranking:
    """The candidates of one recall and their scores, which each stage reads and changes.

    Passages go by number. Scores and masks are arrays that line up with `numbers`.
    """

    def __init__(self, corpus: Corpus, meaning: Callable[[], Meaning | None]) -> None:
        self.query: Query = corpus.query
        """What is asked."""
        self.columns: Columns = corpus.columns
        """What is known of every passage."""
        self.numbers: Numbers = np.empty(0, np.int64)
        """The candidates, in ascending order."""
        self.parts: dict[str, Scores] = {}
        """What each stage has added."""
        self._corpus, self._meaning = corpus, cache(meaning)
        self._stage = ""
        self._verdicts = np.empty(0, object)
        self._labels: dict[int, list[str]] = {}
        self._quotes: dict[int, _Quote] = {}

    def __copy__(self) -> "Ranking":
        """Return a copy that can be changed while this one stays as it is."""
        other = object.__new__(Ranking)
        vars(other).update(vars(self), parts=dict(self.parts), _verdicts=self._verdicts.copy())
        other._labels = {number: list(labels) for number, labels in self._labels.items()}
        other._quotes = dict(self._quotes)
        return other

    @cached_property
    def keywords(self) -> Keywords:
        """The measure of how well passages match the query's words."""
        return Keywords(self._corpus, self.query.text)

    @property
    def meaning(self) -> Meaning | None:
        """The measure of similarity in meaning, or None when recall is by keywords alone.

        The query is embedded when this is first read.
        """
        return self._meaning()

    @property
    def wants_turns(self) -> bool:
        """Whether episodes may be candidates. If a stage sets it to False, only beliefs may be."""
        return self._corpus.wants_turns

    @wants_turns.setter
    def wants_turns(self, wanted: bool) -> None:
        self._corpus.wants_turns = wanted

    @property
    def sample(self) -> Numbers:
        """Passages spread evenly over all that are in sight."""
        return self._corpus.sample

    @property
    def size(self) -> int:
        """How many passages are in sight."""
        return self._corpus.size

    @property
    def beliefs(self) -> int:
        """How many of the passages in sight are beliefs."""
        return sum(len(shelf.numbers) for shelf in self._corpus.shelves if shelf.beliefs)

    @cached_property
    def own(self) -> Numbers:
        """The passages of the session that is being told, which may include this very prompt."""
        labels = self._corpus.sessions(self.query.audience) if self.query.audience else []
        found = [np.flatnonzero(self.columns.session == label) for label in labels]
        return np.sort(np.concatenate([*found, np.empty(0, np.int64)]))

    @property
    def emptied_at(self) -> int:
        """The position in the log at which that session's context was last emptied, or 0."""
        return self._corpus.told.since

    @property
    def scores(self) -> Scores:
        """Each candidate's score: the sum of what the stages have added."""
        return sum(self.parts.values(), np.zeros(len(self.numbers)))

    @property
    def alive(self) -> Mask:
        """Which candidates have not been dropped."""
        mask: Mask = self._verdicts == ""
        return mask

    def has_role(self, role: Role | None) -> Mask:
        """Return a mask of the candidates that were said in a role. None selects beliefs."""
        mask: Mask = self.columns.role[self.numbers] == (ROLES.index(role) if role else text.BELIEF)
        return mask

    def speakers(self) -> dict[str, int]:
        """Return each named speaker's value in `columns.speaker`."""
        return self._corpus.labelled("speaker")

    def uses(self, passage: Passage) -> int:
        """Count the prompts that a passage's episode or belief has been served to."""
        return self._corpus.told.uses(passage.source.id)

    def rows(self, projection: str) -> AbstractContextManager[Rows]:
        """Read a projection by name, such as the plugin's own. In a hook it may trail the log."""
        return self._corpus.rows(projection)

    def admits(self, number: int) -> bool:
        """Say whether the query's filters let a passage through."""
        return bool(self._corpus.admits(np.array([number]))[0])

    def admitted(self, numbers: Numbers) -> Numbers:
        """Return those of some passages that the query's filters let through."""
        return numbers[self._corpus.admits(numbers)]

    def told(self, passage: Passage) -> bool:
        """Say whether the agent already has a passage's episode or belief in its context."""
        version = getattr(passage.source, "version", "")
        candidate = Candidate(id=passage.source.id, version=version, text=passage.text)
        return candidate in self._corpus.told

    def passage(self, number: int) -> Passage:
        return self._corpus.read(int(number))[0]

    def origin(self, passage: Passage) -> Episode | None:
        """Return the episode that a passage is part of or, for a belief, its latest evidence."""
        source = passage.source
        if isinstance(source, Episode):
            return source
        return self._corpus.episode(source.evidence[-1].episode) if source.evidence else None

    def at(self, values: Scores, numbers: Numbers) -> Scores:
        """Return the entries of `values` for some passages, and 0 for any that is no candidate."""
        if not len(self.numbers):
            return np.zeros(len(numbers))
        places = np.minimum(self.numbers.searchsorted(numbers), len(self.numbers) - 1)
        return np.where(self.numbers[places] == numbers, values[places], 0)

    def numbers_at(self, positions: ArrayLike) -> Numbers:
        """Return the passages of the events at some positions, as a projection knows them."""
        return np.flatnonzero(np.isin(self.columns.position, positions)).astype(np.int64)

    def offer(self, numbers: ArrayLike) -> None:
        """Add candidates. Those that the query's filters exclude, and -1, are passed over."""
        new = np.asarray(numbers, np.int64)
        new = new[new >= 0]
        merged = np.union1d(self.numbers, new[self._corpus.admits(new)])
        kept = merged.searchsorted(self.numbers)
        verdicts = np.full(len(merged), "", object)
        verdicts[kept] = self._verdicts
        self.parts = {stage: self.at(part, merged) for stage, part in self.parts.items()}
        self.numbers, self._verdicts = merged, verdicts

    def lift(self, scores: Mapping[int, float]) -> None:
        """Make passages candidates, dropped or not, and raise each to at least its given score."""
        self.offer(list(scores))
        places = np.flatnonzero(np.isin(self.numbers, list(scores)))
        wanted = np.array([scores[number] for number in self.numbers[places].tolist()])
        gains = np.zeros(len(self.numbers))
        gains[places] = np.maximum(0, wanted - self.scores[places])
        self._verdicts[places] = ""
        self.add(gains)

    def add(self, values: ArrayLike, reason: str = "") -> None:
        """Add to the candidates' scores, as the running stage's part. NaN counts as 0.

        With a `reason`, the part is named `stage.reason`, and an explanation shows it apart.
        """
        name = f"{self._stage}.{reason}" if reason else self._stage
        part = np.broadcast_to(np.nan_to_num(np.asarray(values, float)), self.numbers.shape)
        self.parts[name] = self.parts.get(name, 0) + part

    def drop(self, which: Mask | Passage, reason: str) -> None:
        """Drop candidates, with the reason that an explanation shows."""
        mask = self.numbers == which.number if isinstance(which, Passage) else which
        self._verdicts[mask & self.alive] = reason

    def label(self, passage: Passage, label: str) -> None:
        """Add a few words to what is said of a passage's source."""
        self._labels.setdefault(passage.number, []).append(label)

    def quote(self, passage: Passage, limit: int) -> bool:
        """Have a passage served as its most telling sentences, in about `limit` characters.

        They may run on into the rest of its turn. The result is False if it holds only filler,
        such as thanks, a git chore or news that the tests pass.
        """
        source, starts = passage.source, gist.Span(passage.start, passage.end)
        # An answer may well be in a question's words, but an old prompt in them is a template.
        repeats = getattr(source, "role", "") == "user" and not self.query.text.endswith("?")
        for words in (source.text, source.text[: passage.end]):
            span = gist.best_span(words, limit, self.keywords.weights.keys(), starts, repeats)
            if span and not self._corpus.objects_to(passage, *span):
                self._quotes[passage.number] = _Quote(span, limit)
                return True
        return False

    def name_session(self, passage: Passage, opening: Passage | None = None) -> None:
        """Label a passage with its session's id, and with a title made of its `opening` prompt."""
        if session := getattr(passage.source, "session", ""):
            # Words that may not be quoted, as when a belief says the same, make no title either.
            barred = opening is None or opening.outdated or self._corpus.read(opening.number)[1]
            title = gist.title(opening.text) if opening and not barred else ""
            self.label(passage, f"session {session_handle(session)}" + (title and f' "{title}"'))

    def best(self) -> Iterator[Passage]:
        """Yield the candidates that may be returned, from the highest score down."""
        order = self._order()
        for place in order[self.alive[order]].tolist():
            number = int(self.numbers[place])
            if not self._verdicts[place]:
                passage, objection = self._corpus.read(number)
                self._verdicts[place] = objection or ""
                if not objection:
                    yield passage

    def _longest(self, passage: Passage) -> int:
        """Return the most characters of a passage's turn that its line may hold."""
        quote = self._quotes.get(passage.number)
        return quote.limit + _LEEWAY if quote else PASSAGE_CHARS

    def _order(self) -> Numbers:
        """Return the candidates' indexes, best first. Of two equals, the later passage leads."""
        return np.lexsort((-self.numbers, -self.scores))

    def _run(self, stage: str, run: Callable[["Ranking"], None]) -> None:
        """Run a stage. If it raises, put the candidates back as it found them."""
        self._stage = stage
        before = self.numbers, dict(self.parts), self._verdicts.copy()
        try:
            run(self)
        except Exception:
            self.numbers, self.parts, self._verdicts = before
            raise
