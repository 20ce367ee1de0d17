"""How time and the checkout bear on a belief. Worked out when reading, and never stored."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.model import GUIDELINES, Belief, Claim, Share
from munshi.settings import Section
from munshi.text.words import terms


class Decay(Section, frozen=True):
    """Settings for how fast a belief's confidence fades, and how low it may go."""

    table = "decay"

    half_life_days: Annotated[float, msgspec.Meta(gt=0)] = 180
    floor: Share = 0.3


@dataclass(frozen=True)
class Aging:
    """The time and the checkout that beliefs are read in."""

    now: datetime
    root: Path | None
    decay: Decay

    def __call__(self, belief: Belief) -> Belief:
        """Return a belief as it reads now: its confidence faded, and stale if a file is gone."""
        if not (belief.pinned or (belief.kind in GUIDELINES and belief.trust == "user")):
            days = max(0, (self.now - belief.affirmed) // timedelta(days=1))
            faded = belief.confidence * 0.5 ** (days / self.decay.half_life_days)
            least = min(belief.confidence, self.decay.floor)
            belief = replace(belief, confidence=round(max(faded, least), 4))
        if belief.status == "active" and (gone := self.missing(belief)):
            return replace(belief, status="stale", note=f"{gone[0]} is no longer in the checkout")
        return belief

    def missing(self, belief: Belief) -> list[str]:
        """List the files of a belief that are no longer in the checkout."""
        if not belief.files or belief.scope == GLOBAL or not (self.root and self.root.is_dir()):
            return []
        return [file for file in belief.files if not (self.root / file).exists()]


def applies(claim: Claim, prompt: set[str]) -> bool:
    """Say whether a claim's `when` and `unless` allow it for a prompt with these terms."""

    def named(topics: tuple[str, ...]) -> bool:
        return any(words and prompt.issuperset(words) for words in map(terms, topics))

    return not named(claim.unless) and (not claim.when or named(claim.when))
