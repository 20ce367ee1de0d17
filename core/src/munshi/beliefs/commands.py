"""The commands that can be put to the decider, and what it answers."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from munshi.beliefs import events as e
from munshi.beliefs.fold import Proposal
from munshi.beliefs.model import Belief, Claim, Evidence, Relation
from munshi.beliefs.policy import Requester, Review

Result = Literal["added", "reinforced", "changed", "proposed", "dropped"]
"""What became of a statement or a change."""


@dataclass(frozen=True, kw_only=True)
class State:
    """Somebody made a claim, which may be news, a repeat or a replacement."""

    id: str
    """The id that the belief gets if it is new."""
    claim: Claim
    scope: str
    at: datetime
    by: Requester
    evidence: tuple[Evidence, ...] = ()
    imported: bool = False
    """Whether it comes from an import, which cannot bring back a belief that the user has ended."""
    only_as_change: bool = False
    """Whether it is dropped unless it replaces a belief."""
    relations: Mapping[str, Relation] = field(default_factory=dict)
    """How it stands to some beliefs, by their ids, where the caller knows better than a guess."""
    also_proposed: tuple[e.Change, ...] = ()
    """More changes for its proposal if it has to wait, such as an imported belief's pin."""

    @property
    def change(self) -> e.Change:
        """The change that would add the claim as a new belief."""
        stated = e.BeliefStated(
            claim=self.claim, author=self.by.standing, evidence=self.evidence, source=self.by.source
        )
        return e.Change(self.id, self.scope, stated, self.at)


@dataclass(frozen=True)
class Revise:
    """Somebody asks for exactly these changes, all or none. `revisions` has ways to build them."""

    changes: Sequence[e.Change]
    by: Requester


@dataclass(frozen=True)
class Accept:
    """A person accepts a proposal."""

    proposal: Proposal
    spare_id: str
    """The id for its belief if the proposed one is taken, as after an acceptance was undone."""


@dataclass(frozen=True)
class Reject:
    """A person turns a proposal down, or its author takes it back."""

    proposal: Proposal


@dataclass(frozen=True)
class Close:
    """A proposal needs no review any more, because its author is now trusted and asks afresh."""

    proposal: Proposal


@dataclass(frozen=True)
class Reconcile:
    """Two beliefs that were formed apart now stand side by side, as after a sync."""

    first: str
    second: str


@dataclass(frozen=True)
class Undo:
    """Somebody asks that one batch's changes to beliefs no longer count."""

    batch: str
    scope: str


Command = State | Revise | Accept | Reject | Close | Reconcile | Undo


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that a decision may depend on. The handler loads it."""

    now: datetime
    review: Review = field(default_factory=Review)
    beliefs: Mapping[str, Belief] = field(default_factory=dict)
    """The beliefs that the command names or may bear on, by id."""
    histories: Mapping[str, Sequence[e.Step]] = field(default_factory=dict)
    """The steps of those beliefs, by id. A statement is decided without them."""
    relations: Mapping[str, Relation] = field(default_factory=dict)
    """How each belief stands to the command's claim, by id. One that is left out is unrelated."""
    proposals: Sequence[Proposal] = ()
    """Earlier proposals of the same claim, or about the same belief."""
    orders: Container[str] = ()
    """Those of the command's texts that read as a rule, whatever kind they are said to be."""


@dataclass(frozen=True)
class Decision:
    """The events that a command comes to. The handler appends them in the order of the fields."""

    result: Result
    belief: str | None = None
    """The id of the belief that now stands for the command, if there is one."""
    changes: tuple[e.Change, ...] = ()
    proposal: e.ProposalMade | Proposal | None = None
    """A new proposal, or an earlier one that asks the same and still waits."""
    resolution: e.ProposalResolved | None = None
    undone: e.BatchUndone | None = None
    replaced: tuple[Belief, ...] = ()
    """The beliefs that `changes` supersede, as they were."""
