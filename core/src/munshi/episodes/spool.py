"""The spool, where redacted captures wait as files while the log cannot be written."""

import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from munshi.base.files import replace_file
from munshi.engine import Engine
from munshi.episodes import marks
from munshi.episodes.capture import Capture, record_capture
from munshi.projects.checkout import inspect
from munshi.projects.model import Project
from munshi.store.log.envelope import new_id
from munshi.store.log.frames import frame, unframe
from munshi.store.store import Store

_DRAINED_IN_A_HURRY = 10
_UNDECIDED = ".undecided.turns"


def add(engine: Engine, capture: Capture, *, undecided: bool = False) -> None:
    """Write a capture to the spool.

    An `undecided` one waits until its folder can be told apart from those where capture is off.
    """
    name = f"{time.time_ns():020}-{new_id()}{_UNDECIDED if undecided else '.turns'}"
    replace_file(engine.home.spool / name, frame(msgspec.json.encode(capture)))


def count(engine: Engine) -> int:
    return sum(1 for _ in engine.home.spool.glob("[0-9]*.turns"))


def drain(engine: Engine, store: Store) -> None:
    """Record what waits, oldest first. Two processes may do so at once."""
    waiting = sorted(engine.home.spool.glob("[0-9]*.turns"))
    if store.hurry:
        waiting = [path for path in waiting if not path.name.endswith(_UNDECIDED)]
    for path in waiting[: _DRAINED_IN_A_HURRY if store.hurry else None]:
        try:
            capture = msgspec.json.decode(unframe(path.read_bytes()) or b"", type=Capture)
        except FileNotFoundError:
            continue
        except (msgspec.DecodeError, PermissionError) as error:
            engine.diagnostics.report(f"{path} was set aside", error)
            path.replace(path.with_suffix(".unreadable"))
            continue
        if capture.checkout.trouble:
            capture = _reinspected(capture)
        project = engine.recognise(store, capture.checkout)
        if project.undecided:
            _keep_waiting(engine, store, capture, project, path)
            continue
        if project.capture:
            record_capture(engine, store, capture, waited=True)
        else:
            marks.mark(store, capture.turns)
        path.unlink(missing_ok=True)
    if not store.hurry:
        with engine.diagnostics.guard("the marks of sessions kept out were not copied to the log"):
            marks.copy_to_log(store)


def _reinspected(capture: Capture) -> Capture:
    """Inspect a capture's folder again, since it could not be read fully the first time."""
    before = capture.checkout
    now = inspect(Path(before.root, before.folder or ""))
    return capture if now.gone else replace(capture, checkout=replace(now, visited=before.visited))


def _keep_waiting(
    engine: Engine, store: Store, capture: Capture, project: Project, path: Path
) -> None:
    """Leave a capture in the spool, less any turn that has been purged since."""
    tombstones = engine.tombstones(store)
    turns = tuple(filter(None, (tombstones.admit(turn, project.scopes) for turn in capture.turns)))
    if turns == capture.turns and path.name.endswith(_UNDECIDED):
        return
    if turns:
        add(engine, replace(capture, turns=turns), undecided=True)
    path.unlink(missing_ok=True)
