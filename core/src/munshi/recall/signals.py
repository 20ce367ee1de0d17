"""The two measures of how well a passage matches a query."""

import copy
from functools import cached_property

import numpy as np

from munshi.indexes import text
from munshi.indexes.columns import Numbers, Scores, Shelf
from munshi.indexes.graphs import Graphs
from munshi.indexes.vectors import Vectors
from munshi.recall.corpus import Corpus
from munshi.text.passages import PASSAGE_CHARS
from munshi.text.words import terms

_K1, _B = 0.9, 0.4  # Passages are short already, so length is held against them only lightly.

# A long prompt is mostly pasted material, with the request at its start or its end.
_EDGE_CHARS, _TERMS_WEIGHED, _TERMS_KEPT = 4000, 400, 32
_EXACT_UP_TO = 20_000
_CHUNK = 8192


def best(numbers: Numbers, scores: Scores, count: int) -> Numbers:
    """Return the `count` passages with the highest scores, in no order."""
    if len(numbers) <= count:
        return numbers
    return numbers[np.argpartition(-scores, count)[:count]]


class Keywords:
    """BM25 over the terms of the query."""

    def __init__(self, corpus: Corpus, wording: str) -> None:
        self.text = wording
        """The query."""
        self._corpus = corpus
        self._mean_length = max(1.0, sum(s.terms for s in corpus.shelves) / corpus.size)
        ends = terms(wording[:_EDGE_CHARS])[: _TERMS_WEIGHED // 2]
        ends += terms(wording[-_EDGE_CHARS:])[-_TERMS_WEIGHED // 2 :]
        self._postings = {term: self._read(term) for term in dict.fromkeys(ends)}
        self.weights = {
            term: float(np.log1p((corpus.size - len(found) + 0.5) / (len(found) + 0.5)))
            for term, (found, _) in self._postings.items()
        }
        """How rare each term of the query is, including those that no passage holds."""
        known = [term for term, (found, _) in self._postings.items() if len(found)]
        self.terms = sorted(known, key=lambda term: -self.weights[term])[:_TERMS_KEPT]
        """The terms that are searched for, rarest first."""

    def top(self, count: int) -> Numbers:
        """Return the best `count` episode passages, and as many belief passages."""
        matched = np.flatnonzero(self._scores)
        matched = matched[self._corpus.admits(matched)]
        belief = self._corpus.columns.role[matched] == text.BELIEF
        groups = (matched[belief], matched[~belief])
        return np.concatenate([best(group, self._scores[group], count) for group in groups])

    def of(self, numbers: Numbers) -> Scores:
        """Return the scores of some passages."""
        return self._scores[numbers]

    def with_previous(self, numbers: Numbers) -> Scores:
        """Score passages as if each began with the one before it, which it often answers."""
        columns = self._corpus.columns
        previous = columns.previous[numbers].astype(np.int64)
        lengths = columns.length[numbers] + np.where(previous >= 0, columns.length[previous], 0)
        counts = self.counts(numbers) + self.counts(previous)
        weights = np.array([self.weights[term] for term in self.terms])
        scores: Scores = weights @ self._saturate(counts, lengths / 2)
        return scores

    def counts(self, numbers: Numbers) -> Scores:
        """Count how often each of `terms` (a row) occurs in each passage (a column)."""
        table = np.zeros((len(self.terms), len(numbers)), np.float32)
        for row, term in zip(table, self.terms, strict=True):
            found, counts = self._postings[term]
            at = np.minimum(found.searchsorted(numbers), len(found) - 1)
            row[:] = np.where(found[at] == numbers, counts[at], 0)
        return table

    def holders(self, term: str) -> Numbers:
        """Return every passage in sight that holds a term."""
        return (self._postings.get(term) or self._read(term))[0]

    def toward(self, text: str) -> "Keywords":
        """Return the same measure for another query."""
        return Keywords(self._corpus, text)

    @cached_property
    def _scores(self) -> Scores:
        scores = np.zeros(self._corpus.count, np.float32)
        for term in self.terms:
            found, counts = self._postings[term]
            lengths = self._corpus.columns.length[found]
            scores[found] += self.weights[term] * self._saturate(counts, lengths)
        return scores

    def _saturate(self, counts: Scores, lengths: Scores | Numbers) -> Scores:
        damping = lengths.astype(np.float32) * (_K1 * _B / self._mean_length) + _K1 * (1 - _B)
        return counts * (_K1 + 1) / (counts + damping)

    def _read(self, term: str) -> tuple[Numbers, Scores]:
        raw = (text.raw_postings(self._corpus.index, scope, term) for scope in self._corpus.scopes)
        lists = list(filter(None, raw))
        postings = np.frombuffer(b"".join(lists), np.uint32)
        if len(lists) > 1:
            postings = np.sort(postings, kind="stable")
        counts = postings & ((1 << text.COUNT_BITS) - 1)
        return (postings >> text.COUNT_BITS).astype(np.int64), counts.astype(np.float32)


class Meaning:
    """The cosine between the query's vector and each passage's."""

    def __init__(self, corpus: Corpus, vectors: Vectors, graphs: Graphs) -> None:
        self.floor = vectors.embedder.floor
        """The cosine at which two texts begin to be about the same thing, for this embedder."""
        self._corpus, self._graphs = corpus, graphs
        self._matrix = vectors.matrix(corpus.index)
        wording = corpus.query.text.strip()
        ends = [wording[:PASSAGE_CHARS], wording[-PASSAGE_CHARS:], *corpus.query.requests]
        self._queries = vectors.embed(list(dict.fromkeys(ends)))

    def top(self, count: int) -> Numbers:
        """Return the best `count` passages of each scope's episodes, and of its beliefs."""
        shelves = (s for s in self._corpus.shelves if s.beliefs or self._corpus.wants_turns)
        return np.concatenate([np.empty(0, np.int64), *(self._nearest(s, count) for s in shelves)])

    def of(self, numbers: Numbers) -> Scores:
        """Return the scores of some passages, with NaN for one that has no vector yet."""
        scores = np.full(len(numbers), np.nan, np.float32)
        ready = np.flatnonzero(numbers < len(self._matrix))
        for start in range(0, len(ready), _CHUNK):  # Bounds the copy that indexing makes.
            some = ready[start : start + _CHUNK]
            rows = self._matrix[numbers[some]]
            # einsum stays on this thread, where BLAS would wake a pool for a job too small for it.
            scores[some] = np.einsum("nd,qd->qn", rows, self._queries).max(axis=0)
        return scores

    def between(self, numbers: Numbers) -> Scores:
        """Return the cosine of each pair of these passages, and NaN where one has no vector."""
        rows = np.full((len(numbers), self._queries.shape[1]), np.nan, np.float32)
        if (ready := numbers < len(self._matrix)).any():
            rows[ready] = self._matrix[numbers[ready]]
        cosines: Scores = np.einsum("ad,bd->ab", rows, rows)
        return cosines

    def toward(self, number: int) -> "Meaning | None":
        """Return the same measure with a passage as the query, or None if it has no vector."""
        if number >= len(self._matrix):
            return None
        other = copy.copy(self)
        other._queries = self._matrix[number : number + 1]
        return other

    def around(self, numbers: Numbers) -> "Meaning | None":
        """Return the same measure with the mean of some passages as the query, if any has one."""
        if not len(ready := numbers[numbers < len(self._matrix)]):
            return None
        other, total = copy.copy(self), self._matrix[ready].sum(axis=0, keepdims=True)
        other._queries = total / max(1e-9, float(np.linalg.norm(total)))
        return other

    def _nearest(self, shelf: Shelf, count: int) -> Numbers:
        corpus = self._corpus
        numbers = shelf.numbers[: shelf.numbers.searchsorted(len(self._matrix))]
        admitted = numbers[corpus.admits(numbers)] if corpus.narrow else numbers
        # A graph walk would meet too few of the passages that a narrow filter admits.
        if corpus.narrow and len(admitted) <= max(_EXACT_UP_TO, len(numbers) // 10):
            return best(admitted, self.of(admitted), count)
        wanted = count * len(numbers) // max(1, len(admitted))
        walks = [self._graphs.search(shelf, query, wanted) for query in self._queries]
        covered = min(covered for _, covered in walks)
        met = np.unique(np.concatenate([near for near, _ in walks]))
        found = np.concatenate([met, numbers[covered:]])
        found = found[corpus.admits(found) & (found < len(self._matrix))]
        return best(found, self.of(found), count)
