"""Finding the rows that a user rewound past, in a transcript whose rows name their parents."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple


class Link(NamedTuple):
    """A row's place in its transcript's tree."""

    id: str
    parent: str | None
    kind: Literal["prompt", "step", "aside"]
    """Two prompts are rivals if only asides lie between each and the same earlier row."""


def rewound_rows(links: Sequence[Link]) -> set[str]:
    """Return the ids of each prompt that lost to a rival, and of all that followed from it.

    Of rivals, the one whose branch was written to last stands.
    """
    rows: dict[str, Link] = {}
    after: dict[str, str | None] = {}  # For each row, what a prompt below it would follow.
    follows: dict[str, str | None] = {}
    for link in links:
        if rows.setdefault(link.id, link) is link:
            above = after.get(link.parent, link.parent) if link.parent else None
            after[link.id] = above or link.id if link.kind == "aside" else link.id
            if link.kind == "prompt":
                follows[link.id] = above
    latest, prompts = {id: place for place, id in enumerate(rows)}, Counter(list(follows))
    for link in reversed(rows.values()):
        if link.parent in rows:
            latest[link.parent] = max(latest[link.parent], latest[link.id])
            prompts[link.parent] += prompts[link.id]
    standing = {follows[id]: id for id in sorted(follows, key=latest.__getitem__)}
    parents, gone = {link.parent for link in rows.values()}, set[str]()
    for id, link in rows.items():
        lost = id in follows and standing[follows[id]] != id
        # A second root may only be a broken chain, so no more than one exchange is given up to it.
        sure = follows.get(id) or (prompts[id] == 1 and id in parents)
        if link.parent in gone or (lost and sure):
            gone.add(id)
    return gone
