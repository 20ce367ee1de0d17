"""What is asked of recall, and what comes back."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import msgspec

from munshi.base.vocabulary import Mode, Role, Standing
from munshi.beliefs.model import Belief
from munshi.episodes.model import MAX_CHARS, Episode
from munshi.settings import Section
from munshi.text.block import without_blocks
from munshi.text.passages import PASSAGE_CHARS
from munshi.text.redaction import redact
from munshi.text.words import terms


class RecallSettings(Section, frozen=True):
    """Settings for how much is served, from which layers, and by which stages."""

    table = "recall"
    agents_may_set = ("budget", "briefing_budget")
    safest_values: ClassVar = {"layers": "beliefs"}

    budget: Annotated[int, msgspec.Meta(ge=0)] = 2000
    briefing_budget: Annotated[int, msgspec.Meta(ge=0)] = 4000
    layers: Literal["both", "beliefs", "episodes"] = "both"
    stages_on: tuple[str, ...] = ()
    stages_off: tuple[str, ...] = ()

    @property
    def kind(self) -> str | None:
        """The `Query.kind` that `layers` comes to."""
        return None if self.layers == "both" else self.layers.removesuffix("s")

    def runs(self, stage: str, by_default: bool) -> bool:
        return (by_default or stage in self.stages_on) and stage not in self.stages_off


def searchable(prompt: str) -> str:
    """Return a prompt redacted, as it may be handed to an embedder, which can be a remote one."""
    return redact(without_blocks(prompt), MAX_CHARS)


@dataclass(frozen=True, kw_only=True)
class Query:
    """What is asked of one recall or search."""

    text: str
    purpose: Literal["prompt", "failure", "search"]
    """Why it is asked. A search only ranks. The others are injected, and so must be relevant."""
    scopes: tuple[str, ...]
    now: datetime
    root: str = ""
    """The checkout that is being worked in, and its branch."""
    branch: str | None = None
    limit: int = 16
    mode: Mode = "hybrid"
    as_of: datetime | None = None
    kind: str | None = None
    """A kind of belief, or "belief", or "episode"."""
    role: Role | None = None
    agent: str | None = None
    session: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    audience: str | None = None
    """The conversation that will be told, which is told nothing twice."""
    episodes: tuple[str, ...] = ()
    """The ids of the episodes that record this very prompt."""
    before: int | None = None
    """The position just before those episodes. The text index need not have caught up further."""

    @property
    def requests(self) -> list[str]:
        """A long prompt's first and last line, where people put what they ask about a paste."""
        text = self.text.strip()
        lines = (text.partition("\n")[0], text.rpartition("\n")[2])
        short = (line for line in lines if len(line) <= PASSAGE_CHARS < len(text))
        return [line for line in short if len(line.split()) > 3]


@dataclass(frozen=True)
class Passage:
    """A span of an episode's or a belief's text."""

    number: int
    source: Episode | Belief
    start: int
    end: int
    outdated: bool = False
    """Whether the belief that these words gave rise to has ended."""

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end].strip()

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))


class Hit(msgspec.Struct, frozen=True, kw_only=True):
    """A result of `search`: a whole episode or belief, with the passage of it that matched."""

    id: str
    text: str
    at: datetime
    score: float
    kind: str
    """A kind of belief, or "episode"."""
    passage: str
    """The part of `text` that matched."""
    project: str
    standing: Standing
    source_id: str | None = None
    role: Role | None = None
    speaker: str | None = None
    agent: str | None = None
    session: str | None = None
    outdated: bool = False


class Candidate(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The record of a passage that a recall considered: its score, and what became of it."""

    id: str
    version: str = ""
    """For a belief, the `Belief.version` of its wording."""
    start: int = 0
    end: int = 0
    score: float = 0.0
    verdict: str = "served"
    parts: dict[str, float] = {}
    """Each stage's part in the score."""
    text: str = ""
    """The passage's text, which is never stored in the log."""
    cut: bool = False
    """Whether filler, such as politeness and long code, was left out of the span."""

    @property
    def key(self) -> str:
        """The key under which it is recorded as told. A turn is quoted to a session only once.

        A `start` of -1 marks a line that speaks of a turn, and does not quote it.
        """
        return self.version or (self.id if self.start >= 0 else f"{self.id}:about")


class Recall(msgspec.Struct, frozen=True, kw_only=True):
    """What an agent is told. `text` is empty when nothing fits."""

    text: str = ""
    served: tuple[Candidate, ...] = ()
    rejected: tuple[Candidate, ...] = ()
    """The candidates that were not served, the best first."""
    failed_stages: tuple[str, ...] = ()
