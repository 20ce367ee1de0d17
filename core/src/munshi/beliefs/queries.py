"""Listing beliefs, and explaining where each came from."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.events import BeliefEdited, BeliefStated
from munshi.beliefs.fold import in_order
from munshi.beliefs.inbox import describe
from munshi.beliefs.model import LIVE_STATUSES, Belief
from munshi.beliefs.outdated import OutdatedCheck
from munshi.beliefs.reader import BeliefReader, Reference
from munshi.caller import Caller
from munshi.episodes.actions import session_episodes
from munshi.episodes.model import Episode
from munshi.episodes.projection import POSITIONS, find_episode, read_episode, undone_imports
from munshi.recall.usage import SERVINGS, Serving
from munshi.text.times import parse_time


class HistoryStep(msgspec.Struct, frozen=True):
    """One step in a belief's history. `undo` takes its batch."""

    at: datetime
    what: str
    batch: str
    undone: bool


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    """Everything known about a belief."""

    belief: Belief
    episodes: list[Episode]
    replaced: list[Belief]
    history: list[HistoryStep]
    served: list[Serving]


class Milestone(msgspec.Struct, frozen=True, kw_only=True):
    """Something that happened to a belief, and was not undone."""

    at: datetime
    belief: str
    what: str
    text: str
    """The belief's wording just after it."""


def list_beliefs(
    caller: Caller,
    *,
    all: bool = False,
    only_global: bool = False,
    as_of: str | datetime | None = None,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    author: str | None = None,
    session: str | None = None,
) -> list[Belief]:
    then = parse_time(as_of, end_of_day=True) if as_of else None
    aging = caller.engine.aging(caller.checkout.root, then)
    with caller.rows("beliefs") as rows:
        beliefs = BeliefReader(rows, caller.project.sees, then).all()
    if since:
        beliefs = [belief for belief in beliefs if belief.at >= parse_time(since)]
    if until:
        beliefs = [belief for belief in beliefs if belief.at <= parse_time(until, end_of_day=True)]
    if author:
        beliefs = [b for b in beliefs if (b.teammate or b.author).casefold() == author.casefold()]
    if session:
        said = {episode.id for episode in session_episodes(caller, session)}
        beliefs = [b for b in beliefs if b.evidence and b.evidence[0].episode in said]
    seen = (belief for belief in beliefs if belief.scope == GLOBAL or not only_global)
    return [belief for belief in map(aging, seen) if all or belief.status in LIVE_STATUSES]


def why(caller: Caller, reference: Reference) -> Explanation:
    with caller.rows("beliefs") as rows:
        reader = BeliefReader(rows, caller.project.sees)
        belief = reader.require(reference)
        replaced = [old for old in reader.all() if old.superseded_by == belief.id]
        steps = sorted(reader.history(belief.id), key=lambda step: (step.at, step.id))
    with caller.rows("usage") as rows:
        served = list(rows.scan(SERVINGS, belief.id))
    cited = dict.fromkeys(evidence.episode for evidence in belief.evidence)
    root = caller.checkout.root if belief.scope in caller.project.scopes else ""
    return Explanation(
        belief=caller.engine.aging(root)(belief),
        episodes=list(filter(None, (find_episode(caller.engine.store, i) for i in cited))),
        replaced=replaced,
        history=[HistoryStep(s.at, describe(s.event, s.scope), s.batch, s.undone) for s in steps],
        served=served,
    )


def cited_episodes(caller: Caller, beliefs: Iterable[Belief]) -> dict[str, Episode]:
    store = caller.engine.store
    cited = {evidence.episode for belief in beliefs for evidence in belief.evidence}
    with caller.rows("episodes") as rows:
        positions = list(filter(None, (rows.get(POSITIONS, episode_id) for episode_id in cited)))
    undone, found = undone_imports(store), (read_episode(store, position) for position in positions)
    return {episode.id: episode for episode in found if episode.batch not in undone}


def milestones(caller: Caller, beliefs: Iterable[Belief]) -> list[Milestone]:
    found = []
    with caller.rows("beliefs") as rows:
        for belief in beliefs:
            text = belief.text
            for step in in_order(BeliefReader(rows, ()).history(belief.id)):
                event, what = step.event, describe(step.event, step.scope)
                if isinstance(event, BeliefStated | BeliefEdited):
                    text = event.claim.text
                    what = "edit" if isinstance(event, BeliefEdited) else what
                found.append(Milestone(at=step.at, belief=belief.id, what=what, text=text))
    return found


def cited(caller: Caller, episode: Episode, words: str) -> bool:
    with caller.rows("beliefs") as rows:
        return bool(BeliefReader(rows, ()).citing_words(episode.id, words))


def overturned(caller: Caller, episode: Episode, words: str = "") -> bool:
    start, scopes = max(0, episode.text.find(words)), caller.project.sees
    with caller.rows("beliefs") as rows:
        end = start + len(words) if words else None
        return OutdatedCheck(BeliefReader(rows, scopes)).overturns(episode, start, end)


def presently(caller: Caller, beliefs: Iterable[Belief]) -> list[Belief]:
    engine = caller.engine
    aging_in = {
        s: engine.aging(project.root) for project in caller.projects() for s in project.scopes
    }
    nowhere = engine.aging("")
    return [aging_in.get(belief.scope, nowhere)(belief) for belief in beliefs]
