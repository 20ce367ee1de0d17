"""What the daemon keeps between a page's requests. None of it is written to disk."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from munshi import Belief, Chronicle, Daemon, Memory, NotFoundError
from munshi_monitor.activity import Activity
from munshi_monitor.sky import GLOBAL, Sky


class Watch:
    """The monitor's view of the log. It reads on from where it stopped, or afresh after a purge."""

    def __init__(self, daemon: Daemon) -> None:
        self.memory = daemon.glance
        self._chronicle: Chronicle | None = None
        self._sky, self._activity = Sky(), Activity()
        # Two locks, so that a first reading of a long log's activity does not hold up the sky.
        self._chronicle_lock, self._activity_lock = threading.Lock(), threading.Lock()

    @contextmanager
    def chronicle(self) -> Iterator[Chronicle]:
        """Lock the chronicle, and yield it brought up to date."""
        with self._chronicle_lock:
            chronicle = self.memory().chronicle(self._chronicle)
            if chronicle is not self._chronicle:
                self._chronicle, self._sky, self._activity = chronicle, Sky(), Activity()
            yield chronicle

    @contextmanager
    def activity(self) -> Iterator[Activity]:
        """Lock the activity counts, and yield them brought up to date."""
        with self.chronicle():
            activity = self._activity
        with self._activity_lock:
            activity.catch_up(self.memory())
            yield activity

    def pulse(self) -> dict[str, str]:
        """Return two marks that a page polls: one moves with any event, and one with the stars."""
        memory = self.memory()
        with self.chronicle() as chronicle:
            return {
                "log": f"{chronicle.generation}/{memory.head()}",
                "sky": self._sky.revision(memory, chronicle),
            }

    def ping(self) -> bool:
        """Answer without a lock, so that a page can tell a slow daemon from a frozen one."""
        return True

    def sky(self, since: str) -> object:
        with self.chronicle() as chronicle:
            return self._sky.chart(self.memory(), chronicle, since)

    def memory_for_scope(self, scope: str) -> Memory:
        """Return the memory of a scope's project. For `global`, any project will do."""
        memory = self.memory()
        if scope != GLOBAL:
            return memory.named(scope)
        known = memory.projects()
        return memory.named(known[0].id) if known else memory.named("monitor", new=True)

    def memory_for_belief(self, belief_id: str) -> Memory:
        return self.memory_for_scope(self.belief(belief_id).scope)

    def belief(self, belief_id: str) -> Belief:
        with self.chronicle() as chronicle:
            versions = chronicle.lives.get(belief_id)
            belief = versions[-1].belief if versions else None
        if belief is None:
            raise NotFoundError(
                "this belief is no longer in the memory.", hint="It was undone or purged."
            )
        return belief
