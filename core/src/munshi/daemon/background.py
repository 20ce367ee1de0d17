"""The daemon's background thread. It does small jobs itself, and hands bulk work to a child."""

import math
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from munshi.agents.agent import Moment
from munshi.backup import backups
from munshi.base.errors import BusyError, ReplacedError
from munshi.daemon.control import spawn
from munshi.daemon.queue import HookQueue
from munshi.dream.journal import DreamSettings
from munshi.engine import Engine
from munshi.episodes import spool
from munshi.projects.checkout import Checkout
from munshi.settings import BackupSettings, SyncSettings
from munshi.store.projections.view import quietly
from munshi.transfer.mirrors import mirror_lags, mirror_state

_ROUND, _MIRROR_EVERY, _RETRY_AFTER = 2.0, 15.0, 300.0
_SMALL_BACKLOG = 48


class BackgroundWork:
    """The thread that keeps the store current between hooks, for the length of a `with` block."""

    def __init__(
        self, engine: Callable[[], Engine], hooks: HookQueue, embedding: bool, staying: bool
    ) -> None:
        self._engine, self._hooks = engine, hooks
        self._dream_again_after = 3600 if staying else math.inf
        self._embedding = embedding  # Whether anyone wants the model, which takes memory to load.
        self._wake, self._leaving = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._last_used = self._busy = time.monotonic()
        self._ready: Engine | None = None
        self._warm: Engine | None = None
        self._worker: subprocess.Popen[bytes] | None = None
        self._jobs: set[str] = set()
        self._delegated: set[str] = set()
        self._arrivals: deque[Checkout] = deque()
        self._fetched = False
        self._mirrored: list[bytes] = []
        self._next_backup = self._next_mirrors = self._next_sync = 0.0
        self._next_dream = 0.0  # By the wall clock, which goes on while the machine sleeps.
        self._paused_until = self._rest_until = 0.0  # After a failure here, and in the child.

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving = True
        self._wake.set()
        self._thread.join(5)
        if self._worker:
            self._worker.terminate()
            self._worker.wait()

    def on_hook(self, moment: Moment | None, checkout: Checkout | None, embedding: bool) -> None:
        """Register that a hook ran, queue the jobs that its moment calls for, and wake up."""
        self._last_used = self._busy = time.monotonic()
        self._embedding |= embedding
        if moment:
            self._next_dream = 0.0
            if moment.ends:
                self._jobs.add("dream")
            if checkout and moment.wants == "briefing" and not moment.subagent:
                self._arrivals.append(checkout)
        self._wake.set()

    def used(self) -> None:
        """Register work by a service, which may have recorded something."""
        self._next_dream = 0.0
        self.on_hook(None, None, embedding=False)

    def watched(self) -> None:
        """Register a read-only poll, which keeps the daemon alive but puts off no dream."""
        self._busy = time.monotonic()

    def warm(self, engine: Engine) -> bool:
        """Say whether this engine's embedding model is loaded."""
        return self._warm is engine

    def idle_for(self) -> float:
        return time.monotonic() - self._busy

    def state(self) -> dict[str, Any]:
        engine = self._engine()
        working = self._worker is not None
        return {"ready": self._ready is engine, "warm": self.warm(engine), "working": working}

    def _run(self) -> None:
        self._hooks.wait_for_lull(_ROUND)  # Loading the model would hold up those that waited.
        while not self._leaving:
            self._wake.clear()
            engine = self._engine()
            try:
                if time.monotonic() >= self._paused_until or self._ready is not engine:
                    engine.store.retry_if_replaced(partial(self._round, engine))
            except (BusyError, ReplacedError):
                pass  # Someone else is at the same work, or writing. The next round tries again.
            except Exception as error:
                engine.diagnostics.report("the daemon's upkeep failed", error)
                self._paused_until = time.monotonic() + _RETRY_AFTER / 10
            self._ready = engine
            self._wake.wait(_ROUND)

    def _round(self, engine: Engine) -> None:
        """Do the small jobs that are due, and queue the bulk ones for the child."""
        store = engine.store
        spool.drain(engine, store)
        store.catch_up()
        indexes = engine.indexes
        if self._embedding and (vectors := indexes.vectors()):
            indexes.warm_up()
            vectors.release()
            self._warm = engine
            if (backlog := vectors.backlog()) > _SMALL_BACKLOG or indexes.snapshots_due():
                self._jobs.add("index")
            elif backlog:
                vectors.catch_up(quietly, timeout=0, most=_SMALL_BACKLOG)
        elif self._embedding and not self._fetched and engine.embedder:
            self._fetched = True
            self._jobs.add("fetch")
        dreams = engine.settings.get(DreamSettings)
        idle = time.monotonic() - self._last_used > dreams.idle_seconds
        if idle and time.time() >= self._next_dream:
            self._next_dream = time.time() + self._dream_again_after
            self._jobs.add("dream")
        if not dreams.automatic:
            self._jobs.discard("dream")
        if time.monotonic() >= self._next_backup:
            settings = engine.settings.get(BackupSettings)
            self._next_backup = time.monotonic() + min(_RETRY_AFTER, 3600 * settings.hours)
            if engine.home.purging.exists() or backups.is_due(engine.home, store.log, settings):
                self._jobs.add("backup")
        self._watch_mirrors(engine)
        minutes = engine.settings.get(SyncSettings).minutes
        if minutes and time.time() >= self._next_sync and engine.home.remotes.exists():
            self._next_sync = time.time() + 60 * minutes
            self._jobs.add("sync")
        while self._arrivals:
            checkout = self._arrivals.popleft()
            if engine.plugins.chores and not checkout.gone:
                self._jobs.add(f"chores={checkout.root}")
        self._delegate(engine)

    def _watch_mirrors(self, engine: Engine) -> None:
        """Queue a job if a mirror lags. A failed one is retried only after new changes."""
        lagging = (m for m in engine.plugins.mirrors.values() if mirror_lags(engine, m))
        if not (states := [mirror_state(engine, mirror) for mirror in lagging]):
            self._mirrored = []
        elif states != self._mirrored and time.monotonic() >= self._next_mirrors:
            self._mirrored, self._next_mirrors = states, time.monotonic() + _MIRROR_EVERY
            self._jobs.add("mirrors")

    def _delegate(self, engine: Engine) -> None:
        """Start a child for the queued jobs, unless one is still running.

        Bulk work runs there because hnswlib holds the GIL, and a child's memory is freed with it.
        """
        if self._worker:
            if self._delegated != {"sync"}:  # Or syncing alone would keep the daemon alive.
                self._busy = time.monotonic()
            if (code := self._worker.poll()) is None:
                return
            self._worker = None
            self._jobs.discard("index")  # The next round finds out whether more is needed.
            if code:
                self._rest_until = time.monotonic() + _RETRY_AFTER
        if self._jobs and time.monotonic() >= self._rest_until and not self._leaving:
            self._delegated, self._jobs = self._jobs, set()
            self._worker = spawn(engine.home, "work", *sorted(self._delegated), detached=False)
