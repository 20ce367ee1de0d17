"""The inbox, `undo`, and the scratchpad."""

from functools import partial

from msgspec.structs import replace

from munshi.base.errors import InputError, only
from munshi.beliefs import inbox
from munshi.beliefs.commands import Accept, Reject, Undo
from munshi.beliefs.fold import Proposal
from munshi.beliefs.model import Belief
from munshi.beliefs.projection import BATCHES, reach
from munshi.beliefs.reader import BeliefReader
from munshi.beliefs.undo import batch_to_undo, dreams_of
from munshi.episodes.model import MAX_CHARS
from munshi.episodes.projection import find_episode
from munshi.memory.base import Base
from munshi.store.log.envelope import new_id
from munshi.tasks.projection import Task, TaskAdded, TaskTicked, list_tasks
from munshi.text.redaction import redact


class Reviewing(Base):
    def inbox(self) -> list[Proposal]:
        """The proposals that wait in this project, oldest first."""
        with self.rows("beliefs") as rows:
            return inbox.waiting(BeliefReader(rows, self.project.sees))

    def accept(self, reference: str) -> Proposal:
        """Make a proposal's changes. Only a person can."""
        self._require_person("accept a proposal")
        with self._handling() as handler:
            proposal = inbox.require_proposal(handler.beliefs, reference)
            belief = handler.handle(Accept(proposal, new_id())).belief
            if proposal.stated and belief and belief.superseded_by:
                later = handler.beliefs.get(belief.superseded_by)
                reason = f'you have since said "{later.text}"' if later else "it has been replaced"
                proposal = replace(
                    proposal, effects=(f"keep as history, as {reason}: {belief.text}",)
                )
        return replace(proposal, status="accepted")

    def reject(self, reference: str) -> Proposal:
        """Turn a proposal down, so that it is not made again. Only a person can."""
        self._require_person("reject a proposal")
        with self._handling() as handler:
            proposal = inbox.require_proposal(handler.beliefs, reference)
            handler.handle(Reject(proposal))
        return replace(proposal, status="rejected")

    def undo(self, batch: str | None = None) -> tuple[str, list[Belief]]:
        """Reverse a command, a dream or an import, by default the latest in this project.

        Returns the id that undoes this in turn, and the affected beliefs as they were before.
        """
        self._require_person("undo")
        with self._handling() as handler:
            beliefs, redo = handler.beliefs, handler.writer.batch
            batches = [undone := batch_to_undo(beliefs, batch)]
            if undone.imports is not None:
                batches += dreams_of(beliefs, undone, self._batch_of)
            for each in batches:
                handler.handle(Undo(each.id, each.scopes[0]))
            lookup = partial(beliefs.rows.get, BATCHES)
            subjects = dict.fromkeys(s for each in batches for s in reach(each.id, lookup))
            before = list(filter(None, map(beliefs.get, subjects)))
        live = {belief.id for belief in before if not belief.ended}
        self._reconcile_revived([s for s in subjects if s not in live], undone.last, redo)
        return redo, before

    def _reconcile_revived(self, subjects: list[str], since: str, batch: str) -> None:
        """Weigh what an undo has brought back against the beliefs stated in its absence."""
        with self._handling(batch) as handler:
            beliefs = handler.beliefs

            def stated_meanwhile(revived: Belief, other: Belief) -> bool:
                first = min(step.id for step in beliefs.history(other.id))
                return not other.ended and first > since

            for belief in map(beliefs.get, subjects):
                if belief and not belief.ended and belief.scope in beliefs.scopes:
                    handler.reconcile(belief.id, stated_meanwhile)

    def tasks(self, *, all: bool = False) -> list[Task]:
        """Oldest first. `all` includes those that are done."""
        with self.rows("tasks") as rows:
            return [task for task in list_tasks(rows, self.project.scopes) if all or not task.done]

    def add_task(self, text: str) -> Task:
        """Put something on the scratchpad, which each briefing shows."""
        if len(text) > MAX_CHARS:
            raise InputError(f"a task holds {MAX_CHARS:,} characters.", hint="Split it.")
        if not (text := redact(text).strip()):
            raise InputError("the task is empty.", hint="Say what is to be done.")
        task = new_id()
        self.append(TaskAdded(text=text, author=self._standing), subject=task)
        return self._task(task)

    def tick_task(self, reference: str, done: bool = True) -> Task:
        """By any unique start of its id, or by its number among the open tasks."""
        task = self._task(reference)
        self.append(TaskTicked(done=done), subject=task.id)
        return replace(task, done=done)

    def _batch_of(self, episode_id: str) -> str:
        return episode.batch if (episode := find_episode(self._engine.store, episode_id)) else ""

    def _task(self, reference: str) -> Task:
        numbered = [task for n, task in enumerate(self.tasks(), 1) if str(n) == reference]
        named = [
            task for task in self.tasks(all=True) if reference and task.id.startswith(reference)
        ]
        return only(numbered or named, "task", reference, "todo --all")
