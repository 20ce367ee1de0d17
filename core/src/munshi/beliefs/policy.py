"""Who may change a belief without review. This is the only module that makes a change wait.

Each function returns the reason for waiting, which the inbox shows, or None if the change applies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import msgspec

from munshi.base.vocabulary import GLOBAL, TRUST, Standing
from munshi.beliefs import events as e
from munshi.beliefs.model import GUIDELINES, Belief, Claim
from munshi.settings import Section


class Review(Section, frozen=True):
    """The settings that say how much waits for a person."""

    table = "review"
    safest_values: ClassVar = {"mode": "strict", "bulk": 1, "headless": "agent"}

    mode: Literal["balanced", "strict"] = "balanced"
    bulk: Annotated[int, msgspec.Meta(ge=1)] = 10
    """A dream that would retire more beliefs than this waits."""
    headless: Literal["user", "agent"] = "agent"
    """Whose words the prompt of a headless run counts as."""


Source = Literal[
    "command",  # A person's own command.
    "agent",  # An agent's tool call or shell command, or a dream that it hands in.
    "turn",  # An extractor read it in a recorded turn.
    "model",  # The chosen chat model found it in a dream.
    "import",  # A store of the user's own.
    "untrusted import",
    "teammate",
    "trusted teammate",
]
"""The way by which a request arrived."""


@dataclass(frozen=True)
class Requester:
    """Whose words a request rests on, and how it arrived."""

    standing: Standing
    source: Source
    hold: str | None = None
    """The caller's own reason for a review, as given to `Memory.proposing`."""
    teammate: str = ""
    vouched: bool = False
    """For an import: the user has already vouched for the belief in its source."""
    ends: int = 0
    """For a dream: how many beliefs its whole answer would end."""
    everywhere: bool = False
    """Whether the user's own words say that it holds in all their projects."""


def why_adding_waits(
    claim: Claim, scope: str, by: Requester, review: Review, *, is_order: bool = False
) -> str | None:
    """Apply the table of who may state which kind of belief."""
    if reason := _why_anything_waits(by):
        return reason
    if claim.kind == "identity" and by.source == "import" and not by.vouched:
        return "it is about who you are"
    if by.source in ("command", "import", "trusted teammate"):
        return None
    if by.source == "agent" and scope == GLOBAL and not by.everywhere:
        return "an agent would make it global"
    if review.mode == "strict":
        return "review mode is strict"
    if by.standing == "outside":
        return "it comes from a tool, a file or pasted text"
    if claim.kind == "identity":
        return "it is about who you are"
    if by.standing == "agent" and claim.kind in GUIDELINES:
        return f"an agent proposed a {claim.kind}"
    if by.standing == "agent" and by.source == "agent" and is_order:
        return "an agent proposed a rule"
    return None


def why_displacing_waits(belief: Belief, by: Requester, review: Review) -> str | None:
    """Say whether newer words may take a belief's place. Even a command only challenges a pin."""
    if belief.pinned:
        return "it would change a pinned belief"
    if by.ends > review.bulk:
        return "it is part of a bulk change"
    if TRUST[by.standing] < TRUST[belief.trust]:
        return "it would displace more trusted words"
    return None


def why_changing_waits(
    change: e.Change,
    belief: Belief,
    history: Sequence[e.Step],
    by: Requester,
    review: Review,
    *,
    is_order: bool = False,
) -> str | None:
    """Say whether a change that names its belief, such as an edit or a forget, may be made."""
    event = change.event
    if reason := _why_anything_waits(by):
        return reason
    if by.source == "trusted teammate":
        return from_teammate(by.teammate) if _overrules_user(event, belief, history) else None
    if by.source in ("command", "import"):
        return None
    if change.scope == GLOBAL != belief.scope:
        asked = by.source == "agent"
        return "an agent asked for it" if asked else "it sounds meant for every project"
    if review.mode == "strict":
        return "review mode is strict"
    kinds = {belief.kind, event.claim.kind} if isinstance(event, e.BeliefEdited) else {belief.kind}
    vouches = isinstance(event, e.BeliefPinned | e.BeliefConfirmed)
    if by.standing != "user" and (vouches or is_order or kinds & {*GUIDELINES, "identity"}):
        return "an agent asked for it"
    return why_displacing_waits(belief, by, review)


def counts_as_repeat(by: Requester) -> bool:
    """Say whether saying a belief again reinforces it. An agent may only echo what it was told."""
    return by.standing == "user" and not _why_anything_waits(by)


def is_user(by: Requester) -> bool:
    """Say whether the user asks for this in person, by a command or in a prompt."""
    return by.standing == "user" and by.source in ("command", "turn")


def from_teammate(name: str) -> str:
    """Return the reason that a teammate's proposals carry, by which they are found again."""
    return f"it comes from your teammate {name}"


def _why_anything_waits(by: Requester) -> str | None:
    if by.hold:
        return by.hold
    if by.source == "untrusted import":
        return "it comes from an import that is not marked as trusted"
    return from_teammate(by.teammate) if by.source == "teammate" else None


def _overrules_user(event: e.BeliefEvent, belief: Belief, history: Sequence[e.Step]) -> bool:
    """Say whether the user has made a teammate's belief their own, or edited these words away."""
    past = [step.event for step in history if not step.undone]
    wordings = {x.claim.text for x in past if isinstance(x, e.BeliefStated | e.BeliefEdited)}
    returns = isinstance(event, e.BeliefEdited) and event.claim.text in wordings
    repeated_or_edited = any(
        isinstance(x, e.BeliefReinforced) or (isinstance(x, e.BeliefEdited) and x.by_user)
        for x in past
    )
    return belief.pinned or repeated_or_edited or returns
