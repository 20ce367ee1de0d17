"""Running all the extractors together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from munshi.base.vocabulary import Kind
from munshi.beliefs.extractor import Amendment, Extractor, Finding
from munshi.beliefs.model import Claim, Relation, plain
from munshi.diagnostics import Diagnostics
from munshi.episodes.model import Episode
from munshi.text.times import day

T = TypeVar("T")

MAX_FINDINGS = 200  # In one episode. Each is weighed against the others, under the write lock.


@dataclass(frozen=True)
class Extractors:
    """The installed extractors, asked in order. One that raises is reported, and skipped."""

    extractors: Sequence[Extractor]
    diagnostics: Diagnostics

    def findings(self, episode: Episode) -> list[Finding | Amendment]:
        """List the distinct findings and amendments, less any whose quote is not in the episode."""
        found = chain.from_iterable(self._opinions(lambda one: list(one.extract(episode))))
        distinct = [*{repr(item): item for item in found}.values()]
        if len(distinct) > MAX_FINDINGS:
            self.diagnostics.report(
                f"a turn of {day(episode.at)} was not all read for beliefs",
                f"it holds over {MAX_FINDINGS}",
            )
        kept = distinct[:MAX_FINDINGS]
        return [item for item in kept if isinstance(item, Amendment) or item.quote in episode.text]

    def looks_lasting(self, episode: Episode) -> bool:
        return any(self._opinions(lambda extractor: extractor.looks_lasting(episode)))

    def classify(self, text: str) -> Kind:
        return next(self._opinions(lambda extractor: extractor.classify(text)), "fact")

    def relate(self, old: Claim, new: Claim) -> Relation:
        opinions = self._opinions(lambda extractor: extractor.relate(old, new))
        return _compare(old, new) or next(opinions, Relation.UNRELATED)

    def annotate(self, claim: Claim) -> Claim:
        for extractor in self.extractors:
            with self.diagnostics.guard(f"the {extractor.name} extractor was skipped"):
                claim = extractor.annotate(claim)
        return claim

    def _opinions(self, ask: Callable[[Extractor], T | None]) -> Iterator[T]:
        """Ask each extractor in turn, and yield the answers of those that have one."""
        for extractor in self.extractors:
            try:
                opinion = ask(extractor)
            except Exception as error:
                self.diagnostics.report(f"the {extractor.name} extractor was skipped", error)
                continue
            if opinion:
                yield opinion


def _compare(old: Claim, new: Claim) -> Relation | None:
    """Relate two claims by tests that work in any language, or return None if none applies."""
    if plain(old.text) == plain(new.text):
        return Relation.SAME
    slots = [(plain(c.entity or ""), plain(c.attribute or "")) for c in (old, new)]
    if old.value and new.value and all(slots[0]) and slots[0] == slots[1]:
        return Relation.SAME if plain(old.value) == plain(new.value) else Relation.EXCLUSIVE
    return None
