"""Finding the claims that agree or clash, without comparing each with every other."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from munshi import Claim, Memory, Relation, terms

C = TypeVar("C", bound=Claim)

# These bound the work for one claim, however many there are.
_RARE_TERMS, _PER_KEY, _NEAREST = 4, 24, 4
_MIN_OVERLAP, _NEARLY_ALL = 0.3, 0.75
_DENIAL = re.compile(r"\b(?:no|not|never|without|avoid|stop)\b|n['’]t\b", re.IGNORECASE)


class Likeness(Generic[C]):
    """An index of claims by wording, subject and rarest shared terms."""

    def __init__(self, memory: Memory, claims: Sequence[C]) -> None:
        self._memory, self._claims = memory, claims
        self._terms = [frozenset(terms(claim.text[:2000])) for claim in claims]
        self._frequency = Counter(term for words in self._terms for term in words)

    def pairs(self, start: int = 0) -> Iterator[tuple[C, C, Relation]]:
        """Yield related claims, in list order. The second of a pair is never before `start`."""
        filed = defaultdict[str, list[int]](list)
        for place, claim in enumerate(self._claims):
            keys = self._keys(place)
            earlier = {other for key in keys for other in filed[key]} if place >= start else ()
            scored = sorted((-self._overlap(other, place), other) for other in earlier)
            for score, other in scored[:_NEAREST]:
                close = -score >= _MIN_OVERLAP
                if close and (relation := self._relate(other, place)) is not Relation.UNRELATED:
                    yield self._claims[other], claim, relation
            for key in keys:
                if len(filed[key]) < _PER_KEY:
                    filed[key].append(place)

    def _keys(self, place: int) -> list[str]:
        claim, frequency = self._claims[place], self._frequency
        shared = sorted((frequency[x], x) for x in self._terms[place] if frequency[x] > 1)
        exact = (normalized(claim.text), _subject(claim))
        return [f"={key}" for key in exact if key] + [term for _, term in shared[:_RARE_TERMS]]

    def _overlap(self, one: int, other: int) -> float:
        first, second = self._claims[one], self._claims[other]
        ours, theirs = self._terms[one], self._terms[other]
        if ours == theirs:
            return 2 if normalized(first.text) == normalized(second.text) else 1
        if first.entity and second.entity and _subject(first) == _subject(second) != "":
            return 1
        return len(ours & theirs) / len(ours | theirs)

    def _relate(self, one: int, other: int) -> Relation:
        """Ask the extractors. If they see no relation, a word or two added counts as the same."""
        first, second = self._claims[one], self._claims[other]
        relation = self._memory.relate(first, second)
        few, many = sorted((self._terms[one], self._terms[other]), key=len)
        padded = few < many and len(few) >= _NEARLY_ALL * len(many)
        alike = padded and bool(_DENIAL.search(first.text)) == bool(_DENIAL.search(second.text))
        return Relation.SAME if relation is Relation.UNRELATED and alike else relation


def normalized(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!。")


def _subject(claim: Claim) -> str:
    return (
        normalized(f"{claim.entity}/{claim.attribute}") if claim.entity and claim.attribute else ""
    )
