"""Finding the imported episodes that an imported belief rests on."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from munshi.beliefs.model import Evidence, plain
from munshi.episodes.model import EpisodeRecorded
from munshi.store.log.envelope import Record
from munshi.text.redaction import redact
from munshi.text.speech import sentences
from munshi.transfer.items import SourceBelief

_MOST = 20  # For one belief.


class FoundEvidence(NamedTuple):
    evidence: Evidence
    scope: str
    by_user: bool


class EvidenceFinder:
    """Keeps only what some belief needs, so the turns themselves can stream past."""

    def __init__(self, beliefs: Iterable[SourceBelief]) -> None:
        self._by_turn: defaultdict[str, set[str]] = defaultdict(set)
        self._by_ending: defaultdict[str, set[str]] = defaultdict(set)
        self._found: defaultdict[tuple[str | None, str], list[FoundEvidence]] = defaultdict(list)
        for belief in beliefs:
            for each in belief.evidence:
                self._by_turn[each.episode].add(redact(each.quote))
            wording = _wording(belief)
            self._by_ending[_ending(wording)].add(wording)

    def hear(self, record: Record, episode: EpisodeRecorded) -> None:
        endings = {_ending(each) for each in sentences(episode.text)} if self._by_ending else ()
        sought = [(None, text) for each in endings for text in self._by_ending.get(each, ())]
        turn = episode.source_id or ""
        for named, quote in [*sought, *((turn, each) for each in self._by_turn.get(turn, ()))]:
            if quote in episode.text and len(found := self._found[named, quote]) < _MOST:
                evidence = Evidence(record.subject or "", quote)
                found.append(FoundEvidence(evidence, record.scope, episode.standing == "user"))

    def of(self, belief: SourceBelief, scopes: tuple[str, ...]) -> list[FoundEvidence]:
        named = [(each.episode, redact(each.quote)) for each in belief.evidence]
        found = (w for key in [(None, _wording(belief)), *named] for w in self._found.get(key, ()))
        here = (each for each in found if belief.everywhere or each.scope in scopes)
        return list({each.evidence.episode: each for each in here}.values())


def _wording(belief: SourceBelief) -> str:
    return redact(belief.claim.text).strip()


def _ending(text: str) -> str:
    return plain(text)[-16:]
