"""Choosing the held beliefs that a batch may repeat or contradict."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from munshi.beliefs.model import Belief, Claim
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SHOWN = 30
_COMPARED = 1000  # Only so many of the latest beliefs are embedded.


def by_words(reader: BeliefReader, said: Sequence[str]) -> list[str]:
    """Rank the ids of beliefs by the words that they share with what was said."""
    votes: Counter[str] = Counter()
    for text in said:
        near = reader.near(Claim(text=text))
        votes.update({belief.id: _SHOWN**2 // rank**2 for rank, belief in enumerate(near, 1)})
    return [belief_id for belief_id, _ in votes.most_common()]


class Meanings:
    """Ranks beliefs by meaning. It embeds each belief once, however many batches are read."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, NDArray[np.float32]] = {}

    def rank(self, beliefs: Sequence[Belief], said: Sequence[str]) -> list[str]:
        """Rank ids by the nearest thing that was said. With no embedder, the list is empty."""
        import numpy as np

        beliefs = beliefs[-_COMPARED:]
        with self._engine.diagnostics.guard(
            "a dream could match existing beliefs only by keywords"
        ):
            if said and (vectors := self._engine.indexes.vectors()):
                if new := [belief.text for belief in beliefs if belief.text not in self._known]:
                    self._known.update(zip(new, vectors.embed(new), strict=True))
                held = np.stack([self._known[belief.text] for belief in beliefs])
                nearness = (held @ vectors.embed(said).T).max(axis=1)
                return [beliefs[at].id for at in np.argsort(-nearness, kind="stable")]
        return []


def choose(
    beliefs: Sequence[Belief], said: Sequence[str], worded: Sequence[str], meanings: Meanings
) -> list[Belief]:
    """Take the nearest beliefs by meaning and by words in turn, then the most important."""
    if len(beliefs) <= _SHOWN:
        return list(beliefs)
    by_id = {belief.id: belief for belief in sorted(beliefs, key=lambda b: -b.importance)}
    turns = zip_longest(meanings.rank(beliefs, said), filter(by_id.__contains__, worded))
    ranked = dict.fromkeys(filter(None, chain(*turns, by_id)))
    return [by_id[belief_id] for belief_id in ranked][:_SHOWN]
