"""Rules that a person laid down, and that no belief holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from munshi import Belief, Claim, Episode, Memory, Relation, own_words, sentences, substance
from munshi_reports.likeness import Likeness, normalized
from munshi_reports.selection import GUIDELINES
from munshi_reports.wording import brief

_LONGEST, _READ_CHARS = 300, 6000
# Looser than an extractor may be, since a person looks at whatever these find.
_INSISTS = re.compile(
    r"\bI(?:['’]ve| have)? (?:already )?(?:told|asked) you\b|\bI keep (?:telling|asking)\b"
    r"|\bhow many times\b|^(?:no[,.]? |please )*stop \w+ing\b"
    r"|\b(?:must|should)(?:n['’]t| not)? (?:always|never|ever)\b"
    r"|\bwe (?:don['’]t|do not) (?:use|allow)\b",
    re.IGNORECASE,
)
# Said once, one of these is about the task in hand.
_DIRECTS = re.compile(
    r"^(?:(?:no|and|also|again|please)[,:]? )*"
    r"(?:don['’]t|do not|avoid|make sure|use|remember to)\b",
    re.IGNORECASE,
)


@dataclass
class Missed:
    """A likely rule, with each episode and quote in which it was said."""

    claim: Claim
    clear: bool
    """Whether saying it once is enough to make it a rule."""
    said: list[tuple[Episode, str]] = field(default_factory=list)

    @property
    def sessions(self) -> int:
        return len({episode.session for episode, _ in self.said})

    @property
    def latest(self) -> tuple[Episode, str]:
        return max(self.said, key=lambda said: said[0].at)

    @property
    def sentence(self) -> str:
        """The whole sentence as last said. Only a whole one is traced back to its speaker."""
        episode, quote = self.latest
        return next((text for text in sentences(own_words(episode.text)) if quote in text), quote)


class RuleFinder:
    """Reads episodes one by one, and keeps only what sounds like a rule."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._candidates: dict[str, Missed] = {}

    def add(self, episode: Episode) -> None:
        if episode.standing == "user":
            for claim, quote, clear in self._orders(episode):
                # A command must be able to carry it as it is printed.
                if brief(claim.text, _LONGEST) == claim.text:
                    missed = self._candidates.setdefault(
                        normalized(claim.text), Missed(claim, clear)
                    )
                    missed.said.append((episode, quote))

    def missed(self) -> list[Missed]:
        """List likely rules, most repeated first, but none ever believed, proposed or reversed."""
        likely = [rule for rule in self._candidates.values() if rule.clear or rule.sessions > 1]
        if not likely:
            return []
        memory = self._memory
        answered = set(_answered(memory, likely))
        fresh = [
            rule
            for rule in likely
            if rule.claim not in answered
            and not any(memory.cited(*said) for said in rule.said)
            and not memory.overturned(*rule.latest)
        ]
        return sorted(fresh, key=lambda rule: (rule.sessions, rule.latest[0].at), reverse=True)

    def _orders(self, episode: Episode) -> Iterator[tuple[Claim, str, bool]]:
        """Yield each order's claim and quote, and whether saying it once makes it a rule."""
        extracted = self._memory.extract(episode)
        yield from ((x.claim, x.quote, True) for x in extracted if x.claim.kind in GUIDELINES)
        for sentence in sentences(own_words(episode.text)[:_READ_CHARS]):
            insists = bool(_INSISTS.search(sentence))
            if not (insists or _DIRECTS.match(sentence)) or sentence.endswith("?"):
                continue
            taken = any(found.quote in sentence or sentence in found.quote for found in extracted)
            if not taken and len(substance(sentence)) > 1:
                yield Claim(text=sentence, kind="rule"), sentence, insists


def _answered(memory: Memory, likely: Sequence[Missed]) -> Iterator[Claim]:
    """Yield the claims that are known in other words, or that something later contradicts."""
    known = [*memory.beliefs(all=True), *_proposed(memory)]
    said = {rule.claim: rule.latest[0].at for rule in likely}
    for other, claim, relation in Likeness(memory, [*known, *said]).pairs(len(known)):
        if relation is Relation.SAME or (
            isinstance(other, Belief) and other.affirmed > said[claim]
        ):
            yield claim
        elif other in said and relation is Relation.EXCLUSIVE:
            yield min(other, claim, key=said.__getitem__)


def _proposed(memory: Memory) -> Iterator[Claim]:
    """Yield every claim ever proposed. It reads the log, as the inbox omits rejected ones."""
    for event in memory.replay(types=["proposal.made"], only_project=True):
        for change in event.body["changes"] if event.body else ():
            if claim := change["event"].get("claim"):
                yield Claim(text=claim["text"])
