"""Taking back what was made of prompts that the user has since rewound past."""

from collections.abc import Collection

from munshi.beliefs import events as e
from munshi.beliefs import revisions
from munshi.beliefs.commands import Revise, Undo
from munshi.beliefs.model import Belief
from munshi.beliefs.policy import Requester
from munshi.beliefs.projection import BATCHES
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.episodes.model import Episode
from munshi.episodes.projection import read_episode, session_positions
from munshi.projects.model import Project
from munshi.store.store import Store

_ARCHIVED = e.BeliefMarked(status="archived", note="its prompt was rewound past")


def take_back(
    engine: Engine, store: Store, project: Project, session: str, prompts: Collection[str]
) -> list[Belief]:
    """End the beliefs that rest on nothing but these prompts of a session, and return them."""
    episodes = (read_episode(store, at) for at in session_positions(store, project.scopes, session))
    gone = {each.id: each for each in episodes if each.role == "user" and each.text in prompts}
    with store.read_head("beliefs") as rows:
        if not any(_resting(BeliefReader(rows, project.sees), x, gone) for x in gone.values()):
            return []
    ended: dict[str, Belief] = {}
    for episode in reversed(gone.values()):  # Undoing a later one may revive an earlier one.
        with (
            store.writing("beliefs") as writer,
            engine.handler(store, writer, project.sees) as handler,
        ):
            resting = _resting(handler.beliefs, episode, gone)
            ended |= {belief.id: belief for belief in resting}
            if resting and _is_own_effect(handler.beliefs, episode, resting):
                handler.handle(Undo(episode.batch, project.id))  # What it replaced holds again.
                continue
            for belief in resting:
                change = revisions.change(belief, _ARCHIVED)
                handler.handle(Revise(change, Requester(belief.author, "turn")))
    return list(ended.values())


def _resting(beliefs: BeliefReader, episode: Episode, gone: Collection[str]) -> list[Belief]:
    """List the live beliefs that cite an episode, and that nothing else or nobody has upheld."""
    subjects = dict.fromkeys(citation.subject for citation in beliefs.citing(episode.id))
    resting = [
        belief
        for belief in filter(None, map(beliefs.get, subjects))
        if not (belief.ended or belief.pinned)
        and all(evidence.episode in gone for evidence in belief.evidence)
        and not any(
            step.event == _ARCHIVED or isinstance(step.event, e.BeliefConfirmed | e.BeliefEdited)
            for step in beliefs.history(belief.id)
        )
    ]
    restored = resting and any(episode.batch in b.undoes for b in beliefs.rows.scan(BATCHES))
    return [] if restored else resting


def _is_own_effect(beliefs: BeliefReader, episode: Episode, resting: list[Belief]) -> bool:
    """Say whether the commit that recorded a prompt made these beliefs, and no others."""
    cited = {(citation.subject, citation.batch) for citation in beliefs.citing(episode.id)}
    return not episode.imported and cited == {(belief.id, episode.batch) for belief in resting}
