"""Bulk work, at low priority, in a child of the daemon."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from munshi.backup import backups
from munshi.base.errors import RemoteError
from munshi.base.home import Home
from munshi.caller import Caller
from munshi.engine import Engine
from munshi.maintenance import maintenance_lock
from munshi.memory import Memory
from munshi.purge import erase
from munshi.settings import BackupSettings
from munshi.store.projections.view import quietly


def work(home: Home, jobs: Sequence[str]) -> bool:
    """Run the jobs, and return False if the daemon should pause before it asks for more.

    Every job commits in small steps, so the process is safe to kill.
    """
    parent = 0 if sys.platform == "win32" else os.getppid()
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    engine = Engine(home, {}, tolerant=True)
    memory = Memory(Caller(engine, None, "user", Memory))
    healthy = True
    for job in jobs:
        name, _, root = job.partition("=")
        try:
            if name == "chores":
                _chores(engine, memory.at(root), Path(root))
            elif name == "dream":
                _dream(engine, memory)
            elif name == "backup":
                _back_up(engine)
            elif name == "sync":
                _sync(engine, memory)
            elif name == "mirrors":
                memory.refresh_mirrors()
            elif name == "fetch":
                memory.fetch_model()
            else:
                engine.store.retry_if_replaced(
                    lambda: engine.indexes.complete(quietly, timeout=600)
                )
        except Exception as error:
            engine.diagnostics.report(f"the background job {name} failed", error)
            healthy &= name != "index"  # The one job that the daemon would ask for again at once.
    return healthy


def _chores(engine: Engine, memory: Memory, root: Path) -> None:
    for chore in engine.plugins.chores.values():
        with engine.diagnostics.guard(f"the {chore.name} chore failed"):
            chore.run(memory, root)


def _back_up(engine: Engine) -> None:
    settings = engine.settings.get(BackupSettings)
    with maintenance_lock(engine.home):
        erase.finish(engine)
        if backups.is_due(engine.home, engine.store.log, settings):
            backups.rotate(engine.home, engine.store.log, engine.clock(), settings.keep)


def _sync(engine: Engine, memory: Memory) -> None:
    for remote in memory.remotes():
        with engine.diagnostics.guard(f"a sync with {remote.name} failed"):
            try:
                memory.sync(remote.name)
            except RemoteError as error:  # As when offline. `doctor` finds it with the remote.
                if not remote.failure:
                    engine.diagnostics.report("a sync failed, and is tried again later", error)


def _dream(engine: Engine, memory: Memory) -> None:
    for project in memory.projects():
        with engine.diagnostics.guard(f"a dream in {project.name} failed"):
            memory.named(project.id).dream_if_due()


def _exit_with_parent(parent: int) -> None:
    while _lives(parent):
        time.sleep(0.2)
    os._exit(0)


def _lives(parent: int) -> bool:
    if sys.platform == "win32":  # An orphan keeps its parent's id, but the parent's pipe breaks.
        import _winapi

        try:  # A read that waited would hold up the loading of libraries.
            _winapi.PeekNamedPipe(_winapi.GetStdHandle(_winapi.STD_INPUT_HANDLE))
        except OSError as error:
            return not isinstance(error, BrokenPipeError)  # Or it was not started by a daemon.
        return True
    return os.getppid() == parent != 1
