"""Knowing a turn that several transcripts hold, as a fork and its original do."""

from dataclasses import dataclass, field

from munshi.episodes.model import Turn
from munshi.episodes.projection import read_episode, session_positions
from munshi.projects.model import Project
from munshi.transfer.importing.run import ImportRun


@dataclass
class Copies:
    run: ImportRun
    _met: set[int] = field(default_factory=set)
    _stored: dict[tuple[str, str], set[int]] = field(default_factory=dict)

    def is_known(self, project: Project, turn: Turn) -> bool:
        """Say whether this import has met a host's turn, or the store has it from a twin."""
        if not (turn.agent and turn.id):
            return False
        sessions = (turn.session, *turn.shared_with)
        if any(hash((project.id, each, turn.id, turn.text)) in self._met for each in sessions):
            return True
        self._met.add(hash((project.id, turn.session, turn.id, turn.text)))
        words = hash((turn.role, turn.text))
        return any(words in self._words(project, each) for each in turn.shared_with)

    def _words(self, project: Project, session: str) -> set[int]:
        """Return hashes of what the store held of a session before this import."""
        if (key := (project.id, session)) not in self._stored:
            store = self.run.engine.store
            positions = session_positions(store, project.scopes, session)
            episodes = (read_episode(store, position) for position in positions)
            earlier = (each for each in episodes if each.batch != self.run.batch)
            self._stored[key] = {hash((each.role, each.text)) for each in earlier}
        return self._stored[key]
