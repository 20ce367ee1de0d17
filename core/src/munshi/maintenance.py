"""Replacing the log with another, which purge, restore, import and sync all do in this one way."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from munshi.base.files import locked, make_folder
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.indexes.filing import carry_over
from munshi.store.log import generations
from munshi.store.log.envelope import Record
from munshi.store.projections.view import Progress, quietly
from munshi.store.store import Store, explained

MAINTENANCE_TIMEOUT, WRITE_TIMEOUT = 600.0, 30.0


@contextmanager
def maintenance_lock(home: Home) -> Iterator[None]:
    """Keep anyone else from replacing the log. Agents go on writing to it."""
    make_folder(home.path)
    with explained(home), locked(home.maintenance_lock, MAINTENANCE_TIMEOUT):
        current = generations.pointed_to(home)
        if current and home.purging.exists() and home.purging.read_bytes() == current.name.encode():
            home.purging.unlink()  # That purge died before it took effect.
        yield


def rewrite_log(
    engine: Engine,
    secret: bytes | None,
    records: Iterable[Record],
    *,
    under_lock: Callable[[Store], bool],
    vectors_from: Path | None = None,
    progress: Progress = quietly,
    write_locked: bool = False,
) -> Store | None:
    """Build a new generation from some records beside the one in use, and switch to it.

    Writers wait only while `under_lock` runs. It adds to the new store whatever came meanwhile, or
    returns False to call the switch off, and then the result is None.

    The caller holds the maintenance lock, and the write lock too if `write_locked`. It calls
    `remove_old_generations` once it has finished with the old log.
    """
    home = engine.home
    folder = generations.start_generation(home, secret)
    try:
        new = engine.store.pinned(engine.store.open(folder, folder / "draft.lock"))
        new.log.fill(records)
        for view in new.generation.views.values():  # So that no hook waits for one afterwards.
            view.rebuild(new.timeout, progress, strict=False)
        if vectors_from:
            carry_over(vectors_from, new, engine.diagnostics)
        with nullcontext() if write_locked else locked(home.write_lock, WRITE_TIMEOUT):
            if not under_lock(new):
                return None
            generations.switch_to(home, folder)
        return new
    finally:
        if generations.pointed_to(home) != folder:
            generations.remove_generation(folder)


def remove_old_generations(home: Home) -> None:
    """Remove every generation but the one in use. The caller holds the maintenance lock."""
    for generation in generations.others(home):
        generations.remove_generation(generation)
