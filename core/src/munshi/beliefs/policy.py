"""Who may change a belief without a person looking at it first."""

from typing import Annotated, ClassVar, Literal

import msgspec

from munshi.beliefs.model import GUIDELINES, Belief
from munshi.episodes.model import TRUST
from munshi.settings import Section
from munshi.vocabulary import Kind, Standing


class Review(Section, frozen=True):
    table = "review"
    safest_values: ClassVar = {"mode": "strict", "bulk": 1, "headless": "agent"}

    mode: Literal["balanced", "strict"] = "balanced"
    bulk: Annotated[int, msgspec.Meta(ge=1)] = 10
    """A dream that would retire more beliefs than this waits."""
    headless: Literal["user", "agent"] = "agent"
    """Whose words the prompt of a headless run counts as."""


def why_adding_waits(kind: Kind, author: Standing, review: Review, *, typed: bool) -> str | None:
    if typed:
        return None
    if review.mode == "strict":
        return "review mode is strict"
    if author == "outside":
        return "it comes from a tool, a file or pasted text"
    if kind == "identity":
        return "it is about who you are"
    if author == "agent" and kind in GUIDELINES:
        return f"an agent proposed a {kind}"
    return None


def why_changing_waits(belief: Belief, author: Standing) -> str | None:
    if belief.pinned:
        return "it would change a pinned belief"
    if TRUST[author] < TRUST[belief.trust]:
        return "it would displace more trusted words"
    return None
