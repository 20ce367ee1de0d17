"""Finding beliefs in what was said, with no model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from munshi.base.vocabulary import Kind
from munshi.beliefs.model import Claim, Relation
from munshi.episodes.model import Episode


@dataclass(frozen=True)
class Finding:
    """A claim, and the words of the episode that make it."""

    claim: Claim
    quote: str
    everywhere: bool = False
    """Whether the words suggest that it holds in every project. Unless they say so outright,
    a person decides that."""
    convention: bool = False
    """Whether it is about the repository being worked on, which may not be the session's own."""
    only_as_change: bool = False
    """Whether to drop it unless it contradicts a belief, as with "change the timeout to 60"."""


@dataclass(frozen=True)
class Amendment:
    """An order to reword a numbered rule or, with no text, to forget it."""

    number: int
    text: str | None = None


class Extractor(ABC):
    """Finds beliefs in episodes. It runs in the prompt hook as well as dreams, so must be quick."""

    name: str

    @abstractmethod
    def extract(self, episode: Episode) -> Iterable[Finding | Amendment]:
        """Find claims and amendments. A finding whose quote is not in the episode is dropped."""

    def looks_lasting(self, episode: Episode) -> bool:
        """Say whether a prompt may hold something lasting, so that the agent is asked to judge it.

        Each yes costs tokens, so say it of no more than one prompt in ten.
        """
        return False

    def classify(self, text: str) -> Kind | None:
        """Return the kind of a text that is given to `remember`, or None for no opinion."""
        return None

    def annotate(self, claim: Claim) -> Claim:
        """Fill in what a claim from any source leaves out, such as its entities."""
        return claim

    def relate(self, old: Claim, new: Claim) -> Relation | None:
        """Say how two differently worded claims are related, or return None for no opinion."""
        return None
