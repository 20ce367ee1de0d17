"""Everything that can happen to a belief. Each event's subject is the belief."""

from datetime import datetime
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from munshi.base.vocabulary import Standing
from munshi.beliefs.model import Claim, Evidence
from munshi.episodes.batch_events import BatchUndone as BatchUndone
from munshi.store.log.envelope import Event


class BeliefStated(Event, frozen=True, kw_only=True, tag="belief.stated.v1"):
    """Somebody made a claim, which is now a belief."""

    claim: Claim
    author: Standing
    evidence: tuple[Evidence, ...] = ()
    # How it arrived, as a `policy.Source`. It is None in events from before this was kept.
    source: str | None = None


class BeliefReinforced(Event, frozen=True, kw_only=True, tag="belief.reinforced.v1"):
    """The belief was said again."""

    author: Standing
    evidence: tuple[Evidence, ...] = ()

    def without_words(self) -> Event:
        return replace(self, evidence=())


class BeliefEdited(Event, frozen=True, kw_only=True, tag="belief.edited.v1"):
    """The belief has new wording or details, and moves to this event's scope."""

    claim: Claim
    seen: str  # The version that was edited. Two edits of one version are a conflict.
    evidence: tuple[Evidence, ...] = ()
    # Whether the user made or accepted the edit. It is None in events from before this was kept.
    by_user: bool | None = None


class BeliefSuperseded(Event, frozen=True, kw_only=True, tag="belief.superseded.v1"):
    """Another belief replaced this one, which stays in history but leaves recall."""

    by: str
    merged: bool = False  # The other says the same, so this one's words still hold.


class BeliefContested(Event, frozen=True, kw_only=True, tag="belief.contested.v1"):
    """The belief is disputed, by a rival belief or for the reason in `note`."""

    rival: str | None = None
    note: str | None = None

    def without_words(self) -> Event:
        return replace(self, note=None)


class BeliefConfirmed(Event, frozen=True, kw_only=True, tag="belief.confirmed.v1"):
    """A person vouched for the belief, which is active again if it was in doubt or archived."""


class BeliefMarked(Event, frozen=True, kw_only=True, tag="belief.marked.v1"):
    """The belief was marked as stale, or archived."""

    status: Literal["stale", "archived"]
    note: str | None = None

    def without_words(self) -> Event:
        return replace(self, note=None)


class BeliefPinned(Event, frozen=True, kw_only=True, tag="belief.pinned.v1"):
    """The belief was pinned or unpinned."""

    pinned: bool


class BeliefForgotten(Event, frozen=True, kw_only=True, tag="belief.forgotten.v1"):
    """The belief was forgotten. Its tombstone keeps dreams and imports from bringing it back."""

    evidence: tuple[Evidence, ...] = ()

    def without_words(self) -> Event:
        return replace(self, evidence=())


BeliefEvent = (
    BeliefStated
    | BeliefReinforced
    | BeliefEdited
    | BeliefSuperseded
    | BeliefContested
    | BeliefConfirmed
    | BeliefMarked
    | BeliefPinned
    | BeliefForgotten
)


WORDINGS = (BeliefStated, BeliefEdited)
"""The events that hold a claim."""


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """An event for one belief, not yet appended."""

    belief: str
    scope: str
    event: BeliefEvent
    at: datetime | None = None  # Left out, it takes effect when it is appended.


class ProposalMade(Event, frozen=True, kw_only=True, tag="proposal.made.v1"):
    """Changes that wait for a person. The subject is the proposal."""

    reason: str
    changes: tuple[Change, ...]
    otherwise: tuple[Change, ...] = ()  # What rejecting it does.


class ProposalResolved(Event, frozen=True, kw_only=True, tag="proposal.resolved.v1"):
    """A proposal was accepted or rejected. The subject is the proposal."""

    accepted: bool


class SourceState(msgspec.Struct, frozen=True, kw_only=True):
    """How a belief stood in the source of an import. The two texts are keyed digests."""

    wording: str
    status: str
    pinned: bool
    waits: bool


class BeliefCarried(Event, frozen=True, kw_only=True, tag="belief.carried.v1"):
    """An import matched a source's belief to this one. The next import finds that by its key."""

    state: SourceState
    updated: datetime | None = None  # When the source last changed it, where it says.
    proposal: str | None = None


HistoryEvent = BeliefEvent | ProposalMade | ProposalResolved | BatchUndone
EVENTS: tuple[type[Event], ...] = get_args(HistoryEvent)


class Step(msgspec.Struct, frozen=True):
    """One event in the history of a belief or a proposal."""

    id: str
    at: datetime
    scope: str
    batch: str
    event: HistoryEvent
    undone: bool = False
