"""Getting beliefs to the project that they are about, from a folder above it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from munshi.base.vocabulary import TRUST
from munshi.beliefs import revisions
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.model import LIVE_STATUSES, Belief
from munshi.beliefs.policy import Requester
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.episodes.model import Episode
from munshi.episodes.projection import find_episode, read_episode, session_positions
from munshi.projects.checkout import Checkout, home_folder, inspect, kinds, slug
from munshi.projects.model import Project
from munshi.projects.projection import PROJECTS
from munshi.store.log.envelope import new_id
from munshi.store.store import Store

UNPLACED = "a belief did not reach the project that it is about"
"""The name of the problem that a failure here is reported under."""


def hand_down(
    engine: Engine, store: Store, checkout: Checkout, session: str, latest: int = 0
) -> None:
    """State a session's beliefs in the repository below its folder that each was followed up in.

    A repository keeps its beliefs to itself, unless it is the one at the home folder. With
    `latest`, only that many of the session's episodes are read.
    """
    top = checkout.root
    is_repository = bool(kinds(checkout.fingerprints) & {"remote", "root"})
    if not (session and top) or (is_repository and top != home_folder()):
        return
    project = engine.recognise(store, checkout)
    positions = session_positions(store, project.scopes, session)[-latest:]
    episodes = [read_episode(store, position) for position in positions]
    with store.read_head("beliefs") as rows:
        reader = BeliefReader(rows, project.scopes)
        made = [
            (number, belief)
            for number, episode in enumerate(episodes)
            for belief in _made_of(episode, reader)
        ]
    if not made:
        return
    worked = _repositories_worked_in(episodes, Path(top))
    for number, belief in made:
        prompts = (n for n, later in enumerate(episodes) if n > number and later.role == "user")
        in_reply = worked[number : next(prompts, None)]
        targets = _meant(belief, in_reply, worked, Path(top))
        for target in [*targets, *_holding_predecessors(engine, store, belief, project)]:
            _copy(engine, store, belief, episodes[number], target)


def reclaim(engine: Engine, store: Store, checkout: Checkout) -> None:
    """Move here the beliefs that were said in this folder but filed under the home folder.

    That happens while the home folder's repository tracks a file in the folder.
    """
    home = home_folder()
    if not checkout.untracked:
        return
    above, folder = engine.recognise(store, inspect(Path(home))), Path(checkout.root)
    with store.read_head("beliefs") as rows:
        reader = BeliefReader(rows, above.scopes)
        # One that has been moved before stays where it is, so that an undo lasts.
        unmoved = [
            belief
            for belief in reader.all()
            if belief.status in LIVE_STATUSES
            and all(step.scope in above.scopes for step in reader.history(belief.id))
        ]

    def said_here(belief: Belief) -> bool:
        sources = [find_episode(store, evidence.episode) for evidence in belief.evidence]
        return bool(sources) and all(x and Path(home, x.folder or "") == folder for x in sources)

    if not (ours := list(filter(said_here, unmoved))):
        return
    with store.writing("projects", "beliefs") as writer:
        project = engine.link(store, writer, checkout)
        with engine.handler(store, writer, project.sees) as handler:
            for belief in filter(None, (handler.beliefs.get(belief.id) for belief in ours)):
                moved = revisions.edit(belief, belief.claim, project.id)
                handler.handle(Revise(moved, Requester(belief.trust, "import")))


def _made_of(episode: Episode, reader: BeliefReader) -> Iterator[Belief]:
    for subject in dict.fromkeys(citation.subject for citation in reader.citing(episode.id)):
        belief = reader.get(subject)
        ours = belief and belief.scope in reader.scopes and belief.status == "active"
        if belief and ours and belief.kind not in ("summary", "identity"):
            yield belief


def _repositories_worked_in(episodes: Sequence[Episode], top: Path) -> list[list[Checkout]]:
    """List for each episode the repositories below `top` that it changed, or was said in."""
    folders = [
        {(top / file).parent for file in episode.files if episode.changed}
        | {top / (episode.folder or "")}
        for episode in episodes
    ]
    found = {folder: inspect(folder) for folder in set().union(*folders) if top in folder.parents}
    below = {
        folder: checkout
        for folder, checkout in found.items()
        if kinds(checkout.fingerprints) != {"path"} and top in Path(checkout.root).parents
    }
    return [[below[folder] for folder in some if folder in below] for some in folders]


def _meant(
    belief: Belief, in_reply: list[list[Checkout]], in_session: list[list[Checkout]], top: Path
) -> list[Checkout]:
    """Choose the repositories that a belief is about, or none if that is in doubt."""
    replied, every = ({c.root: c for some in part for c in some} for part in (in_reply, in_session))
    words = f"-{slug(belief.text)}-"
    beside = {top, *(Path(root).parent for root in every)}
    repositories = (git.parent for folder in beside for git in folder.glob("*/.git"))
    if named := [str(each) for each in repositories if f"-{slug(each.name)}-" in words]:
        return [every[root] for root in named if root in every]
    chosen = replied or every
    return list(chosen.values()) if len(chosen) == 1 else []


def _holding_predecessors(
    engine: Engine, store: Store, belief: Belief, project: Project
) -> list[Checkout]:
    """Find the projects that were handed a belief which this one has replaced."""
    with store.read_head("beliefs") as rows:
        reader = BeliefReader(rows, project.scopes)
        olds = (old for old in reader.near(belief.claim) if old.superseded_by == belief.id)
        cited = (evidence for old in olds for evidence in old.evidence)
        copies = (reader.get(s) for x in cited for s in reader.citing_words(x.episode, x.quote))
        scopes = {copy.scope for copy in copies if copy} - {*project.scopes}
    with store.read_head("projects") as rows:
        return [other.checkout for other in rows.scan(PROJECTS) if scopes & {*other.scopes}]


def _copy(engine: Engine, store: Store, belief: Belief, said: Episode, target: Checkout) -> None:
    """State a belief in another project, unless capture is off there or it has had these words."""
    evidence = tuple(x for x in belief.evidence if x.episode == said.id)

    def is_new(reader: BeliefReader, project: Project) -> bool:
        subjects = (s for x in evidence for s in reader.citing_words(x.episode, x.quote))
        return not any(step.scope in project.scopes for s in subjects for step in reader.history(s))

    project = engine.recognise(store, target)
    with store.read_head("beliefs") as rows:
        if not (project.capture and evidence and is_new(BeliefReader(rows, ()), project)):
            return
    with store.writing("projects", "beliefs") as writer:
        project = engine.link(store, writer, target)
        with engine.handler(store, writer, project.sees) as handler:
            if is_new(handler.beliefs, project):
                copy = State(
                    id=new_id(),
                    claim=replace(belief.claim, files=()),  # They are relative to the folder above.
                    scope=project.id,
                    at=said.at,
                    by=Requester(min(belief.author, said.standing, key=TRUST.__getitem__), "turn"),
                    evidence=evidence,
                    imported=said.imported,
                )
                handler.handle(copy)
