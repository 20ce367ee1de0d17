"""The sentences that tell a person what a change did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from munshi import Belief
from munshi_monitor.watch import Watch

_MOST_NAMED = 2
_MOST_CHARS = 80

_STATUSES = {
    "active": "in use again",
    "contested": "contested",
    "stale": "marked as perhaps out of date",
    "superseded": "replaced",
    "archived": "archived",
    "forgotten": "forgotten",
}

Outcome = tuple[str, str]
"""The words of something that changed, and how it now stands, such as "pinned"."""


@dataclass(frozen=True)
class Snapshot:
    """What an undo can change, in every project, by id."""

    beliefs: dict[str, Belief | None]
    proposals: dict[str, str]
    unhelpful: dict[str, str]

    @classmethod
    def take(cls, watch: Watch) -> "Snapshot":
        memory = watch.memory()
        views = [memory.named(project.id) for project in memory.projects()]
        with watch.chronicle() as chronicle:
            beliefs = {id: versions[-1].belief for id, versions in chronicle.lives.items()}
        return cls(
            beliefs,
            {proposal.id: proposal.text for view in views for proposal in view.inbox()},
            {marked.id: marked.text for view in views for marked in view.unhelpful()},
        )


def differences(before: Snapshot, after: Snapshot) -> list[Outcome]:
    """List what changed between two snapshots."""
    changed = (_outcome(before.beliefs.get(id), now) for id, now in after.beliefs.items())
    return [
        *filter(None, changed),
        *_only_in(after.proposals, before.proposals, "back in the inbox"),
        *_only_in(before.proposals, after.proposals, "out of the inbox"),
        *_only_in(after.unhelpful, before.unhelpful, "marked as not helpful"),
        *_only_in(before.unhelpful, after.unhelpful, "no longer marked as not helpful"),
    ]


def sentences(outcomes: Sequence[Outcome]) -> str:
    """Name each of a few outcomes, or count many."""
    if len(outcomes) <= _MOST_NAMED:
        return " ".join(f"{quoted(text)} is {state}." for text, state in outcomes)
    states = Counter("reworded" if "“" in state else state for _, state in outcomes)
    return " ".join(
        f"{count:,} {'item is' if count == 1 else 'items are'} {state}."
        for state, count in states.items()
    )


def quoted(text: str) -> str:
    words = " ".join(text.split())
    return f"“{words if len(words) <= _MOST_CHARS else words[:_MOST_CHARS].rstrip() + '…'}”"


def _outcome(was: Belief | None, now: Belief | None) -> Outcome | None:
    if now is None:
        return (was.text, "no longer a belief") if was else None
    if was is now or was == now:
        return None
    if was is None or was.status != now.status:
        return now.text, _STATUSES[now.status]
    if was.text != now.text:
        return was.text, f"reworded to {quoted(now.text)}"
    if was.pinned != now.pinned:
        return now.text, "pinned" if now.pinned else "unpinned"
    return now.text, f"still {now.status}, with its other details changed"


def _only_in(these: dict[str, str], those: dict[str, str], state: str) -> Iterator[Outcome]:
    return ((text, state) for id, text in these.items() if id not in those)
