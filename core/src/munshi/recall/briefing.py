"""What a new session is told before its first prompt."""

from collections.abc import Container, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.aging import Aging
from munshi.beliefs.inbox import with_doubt
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.model import Episode
from munshi.episodes.projection import read_episode, session_positions
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.recall.lines import Budget, Item, line
from munshi.recall.query import Candidate, Recall
from munshi.recall.usage import Told
from munshi.recall.work import NOTES, Threads
from munshi.store.store import Store
from munshi.tasks.projection import list_tasks
from munshi.text.block import as_block, one_line
from munshi.text.times import day

_RECENT_BELIEFS, _TASKS, _NOTES, _NOTES_READ, _NOTE_DAYS = 6, 8, 3, 400, 3
_EXCERPT_CHARS = 330
_LEFT_OUT = "{} more rules or preferences are kept back. Each is served when a prompt needs it."
# While rules wait for room, the rest may take only this share of the budget.
_SHARE_OF_THE_REST = 0.35


def brief(
    store: Store,
    project: Project,
    checkout: Checkout,
    aging: Aging,
    budget: Budget,
    *,
    audience: str = "",
    resumed: bool = False,
    briefed: bool = False,
    loaded: Container[str] = (),
    as_of: datetime | None = None,
) -> Recall:
    """Build a briefing, less what the host has `loaded` and a `resumed` audience was told.

    An audience that was `briefed` still has an earlier briefing in its context.
    """
    with store.read_head("beliefs") as rows:
        reader = BeliefReader(rows, project.sees, as_of)
        listed = reader.shortlist(_RECENT_BELIEFS, lambda b: aging(b).status == "active")
        aged = map(aging, listed)
        beliefs = [with_doubt(belief, reader) for belief in aged if belief.status in LIVE_STATUSES]
        threads = Threads(store, project, checkout, aging.now, reader)
        work = threads.for_briefing(audience, has_context=briefed)
    permanent = list(_permanent(beliefs))
    rest = [
        *work,
        *_tasks(store, project, aging.now),
        *_notes(store, project, aging.now),
        *_recent(beliefs),
    ]
    with store.read("usage") as rows:
        told = Told(rows, audience if resumed else None, loaded)
        permanent, rest = (
            [i for i in items if i.candidate not in told] for items in (permanent, rest)
        )
    conditional = sum(1 for b in beliefs if b.kind in GUIDELINES and b.when)
    return _fit(permanent, rest, budget, 0 if briefed else conditional)


def _fit(permanent: list[Item], rest: list[Item], budget: Budget, kept_back: int) -> Recall:
    """Choose the items that fit the budget, and say how many rules were left out."""
    chosen: dict[str, list[Item]] = {item.heading: [] for item in permanent + rest}

    def fill(items: Sequence[Item], down_to: float) -> list[Item]:
        """Choose items while `down_to` characters stay free, and return the others."""
        left = []
        for item in items:
            heading = [] if chosen[item.heading] else [item.heading]
            if budget.room - len(item.line) >= down_to and budget.take(*heading, item.line):
                chosen[item.heading].append(item)
            else:
                left.append(item)
        return left

    counted = any(i.guideline for i in permanent) or kept_back
    counted = counted and budget.take(_LEFT_OUT.format(len(permanent) + kept_back))
    rest = fill(rest, budget.room * (1 - _SHARE_OF_THE_REST))
    left = fill(permanent, 0) + fill(rest, 0)

    for items in chosen.values():
        items.sort(key=lambda item: item.place)
    lines = [
        text
        for heading, items in chosen.items()
        if items
        for text in (heading, *(item.line for item in items))
    ]
    if counted and (kept_back := kept_back + sum(item.guideline for item in left)):
        lines.append(_LEFT_OUT.format(kept_back))
    return Recall(
        text=as_block(lines),
        served=tuple(item.candidate for items in chosen.values() for item in items),
        rejected=tuple(replace(item.candidate, verdict="budget") for item in left),
    )


def _permanent(beliefs: list[Belief]) -> Iterator[Item]:
    """Yield the beliefs that every session gets: identity, rules, and pinned or global ones."""
    ordered = sorted(beliefs, key=lambda b: (not b.pinned, b.priority, -b.affirmed.timestamp()))
    active = [b for b in ordered if b.status == "active" and not b.when]
    yield from (_belief_item("About the user:", b) for b in active if b.kind == "identity")
    rules = [belief for belief in active if belief.kind in GUIDELINES]
    mixed = len({rule.scope == GLOBAL for rule in rules}) > 1
    heading = f"Standing rules{' (where two differ, the global one yields)' if mixed else ''}:"
    yield from (_belief_item(heading, rule) for rule in rules)
    for belief in active:
        if belief.kind not in ("identity", *GUIDELINES) and (
            belief.pinned or belief.scope == GLOBAL
        ):
            yield _belief_item("Always to hand:", belief)
    doubted = (b for b in ordered if b.status != "active" and (b.kind in GUIDELINES or b.pinned))
    yield from (_belief_item("In doubt:", belief) for belief in doubted)


def _recent(beliefs: list[Belief]) -> Iterator[Item]:
    newest = sorted(beliefs, key=lambda belief: belief.affirmed, reverse=True)
    loose = [b for b in newest if b.status == "active" and not (b.pinned or b.when)]
    for heading, kinds in (("Recently settled:", ("decision", "fact")), ("Open:", ("question",))):
        some = (b for b in loose if b.kind in kinds and b.scope != GLOBAL)
        yield from (_belief_item(heading, belief) for belief in islice(some, _RECENT_BELIEFS))


def _belief_item(heading: str, belief: Belief) -> Item:
    candidate = Candidate(id=belief.id, version=belief.version, text=belief.text)
    limits = [f"not for {' or '.join(belief.unless)}"] if belief.unless else []
    place = (not belief.pinned, belief.priority, belief.number) if belief.number else ()
    text = line(belief, belief.text, limits)
    return Item(heading, text, candidate, belief.kind in GUIDELINES, place)


def _tasks(store: Store, project: Project, now: datetime) -> Iterator[Item]:
    with store.read("tasks") as rows:
        tasks = [task for task in list_tasks(rows, project.scopes) if task.at <= now]
    for task in [task for task in tasks if not task.done][-_TASKS:]:
        whose = "" if task.author == "user" else ", from an agent"
        text = f"- [{day(task.at)}{whose}] {one_line(task.text, _EXCERPT_CHARS)}"
        yield Item("To do:", text, Candidate(id=task.id, text=task.text))


def _notes(store: Store, project: Project, now: datetime) -> Iterator[Item]:
    positions = session_positions(store, project.scopes, NOTES)[-_NOTES_READ:]
    episodes = (read_episode(store, position) for position in reversed(positions))
    notes = (note for note in episodes if note.role == "note")
    fresh = (note for note in notes if timedelta(0) <= now - note.at <= timedelta(_NOTE_DAYS))
    yield from map(_note_item, islice(fresh, _NOTES))


def _note_item(note: Episode) -> Item:
    # Only a note that was quoted whole counts as told.
    start = 0 if len(note.text) <= _EXCERPT_CHARS else -1
    candidate = Candidate(id=note.id, start=start, text=note.text[:_EXCERPT_CHARS])
    return Item("Notes:", line(note, one_line(note.text, _EXCERPT_CHARS)), candidate)
