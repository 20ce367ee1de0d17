"""The sentences that tell a person what a change did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from munshi import Belief, Chronicle, Memory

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


class Outcome(NamedTuple):
    """How one belief, proposal or line came out of a change."""

    noun: str
    text: str
    state: str
    new_text: str = ""


class Lists(NamedTuple):
    """The texts, by id, of what waits in any inbox and of what is marked as not helpful."""

    proposals: dict[str, str]
    unhelpful: dict[str, str]


def read_lists(memory: Memory) -> Lists:
    views = [memory.named(project.id) for project in memory.projects()]
    return Lists(
        {proposal.id: proposal.text for view in views for proposal in view.inbox()},
        {marked.id: marked.text for view in views for marked in view.unhelpful()},
    )


def list_outcomes(before: Lists, after: Lists) -> Iterator[Outcome]:
    """Yield what joined or left each list."""
    for noun, these, those, state in (
        ("proposal", after.proposals, before.proposals, "back in the inbox"),
        ("proposal", before.proposals, after.proposals, "out of the inbox"),
        ("line", after.unhelpful, before.unhelpful, "marked as not helpful"),
        ("line", before.unhelpful, after.unhelpful, "no longer marked as not helpful"),
    ):
        yield from (Outcome(noun, text, state) for id, text in these.items() if id not in those)


def belief_outcomes(chronicle: Chronicle, batch: str) -> Iterator[Outcome]:
    """Yield how each belief that a batch changed came out."""
    for versions in chronicle.lives.values():
        if places := [place for place, each in enumerate(versions) if each.batch == batch]:
            was = versions[places[0] - 1].belief if places[0] else None
            if outcome := _outcome(was, versions[places[-1]].belief):
                yield outcome


def sentences(outcomes: Sequence[Outcome]) -> str:
    """Name each of a few outcomes, or count many."""
    if len(outcomes) <= _MOST_NAMED:
        return " ".join(
            f"{_quoted(text)} is {state}{new_text and ' to ' + _quoted(new_text)}."
            for _, text, state, new_text in outcomes
        )
    counts = Counter((outcome.noun, outcome.state) for outcome in outcomes)
    return " ".join(
        f"{count:,} {noun}{' is' if count == 1 else 's are'} {state}."
        for (noun, state), count in counts.items()
    )


def _outcome(was: Belief | None, now: Belief | None) -> Outcome | None:
    if now is None:
        return Outcome("belief", was.text, "removed from the beliefs") if was else None
    if was and was.text != now.text:
        return Outcome("belief", was.text, "reworded", now.text)
    if was is None or was.status != now.status:
        state = _STATUSES[now.status]
    elif was.pinned != now.pinned:
        state = "pinned" if now.pinned else "unpinned"
    else:
        state = "changed, but not in wording or status"
    return Outcome("belief", now.text, state)


def _quoted(text: str) -> str:
    words = " ".join(text.split())
    return f"“{words if len(words) <= _MOST_CHARS else words[:_MOST_CHARS].rstrip() + '…'}”"
