"""Recording what is said as it is said, by way of the spool if the log cannot be written."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from munshi.engine import Engine
from munshi.episodes import marks
from munshi.episodes.checkout import Checkout, inspect
from munshi.episodes.model import Episode, Turn, episode_of, recorded
from munshi.episodes.projects import PROJECTS, Project
from munshi.files import replace_file
from munshi.log.envelope import new_id
from munshi.log.frames import frame, unframe
from munshi.store import Store

_DRAINED_IN_A_HURRY = 10


class Capture(msgspec.Struct, frozen=True):
    """Turns that are already redacted. Delivering one nonce twice records them once."""

    checkout: Checkout
    turns: tuple[Turn, ...]
    nonce: str


class Unplaced(msgspec.Struct, frozen=True):
    """A capture whose project could not be told, as when git is missing. It waits in the spool."""

    folder: bytes
    turns: tuple[Turn, ...]
    nonce: str


@dataclass
class Receipt:
    project: Project
    episodes: list[Episode] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def turn_key(store: Store, scope: str, turn: Turn, *otherwise: str) -> bytes:
    """A turn with an id of its own has one key, whether a hook or an import brings it."""
    parts = (scope, turn.session, turn.id) if turn.id else otherwise
    return store.log.digest("turn", *parts)


def record(engine: Engine, store: Store, capture: Capture, *, waited: bool = False) -> Receipt:
    """A capture that `waited` may have been said before a purge, and so be one that it takes."""
    with store.writing("projects", "beliefs") as writer:
        receipt = Receipt(engine.link(store, writer, capture.checkout))
        scope = receipt.project.id
        with engine.scribe(store, writer, receipt.project, capture.checkout.root) as scribe:
            for number, turn in enumerate(capture.turns):
                if waited and engine.tombstones(store).bars(turn, receipt.project.scopes, turn.at):
                    continue
                key = turn_key(store, scope, turn, capture.nonce, str(number))
                repeat = writer.find(key) is not None
                event = recorded(turn, imported=False)
                entry = writer.append(event, scope, at=turn.at, subject=new_id(), key=key)
                receipt.episodes.append(episode := episode_of(entry))
                if not repeat and episode.role in ("user", "note"):
                    with engine.diagnostics.guard("a prompt was recorded but not read for rules"):
                        receipt.notices += scribe.hear(episode)
    return receipt


def within(turn: Turn, *checkouts: Checkout) -> tuple[str, ...]:
    """Returns the turn's files, relative to the project where they lie inside it."""
    roots = [
        each.root for each in checkouts if set(each.fingerprints) & set(checkouts[-1].fingerprints)
    ]

    def shortened(file: str) -> str:
        try:
            path = Path(file).resolve() if Path(file).is_absolute() else Path(file)
        except (OSError, ValueError, RuntimeError):  # A model may name any path, or a link's loop.
            return file
        inside = (path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root))
        return next(inside, file)

    return tuple(map(shortened, turn.files))


def spool(engine: Engine, capture: Capture | Unplaced) -> None:
    name = f"{time.time_ns():020}-{new_id()}{'.unplaced' * isinstance(capture, Unplaced)}.turns"
    replace_file(engine.home.spool / name, frame(msgspec.json.encode(capture)))


def spooled(engine: Engine) -> int:
    return sum(1 for _ in engine.home.spool.glob("[0-9]*.turns"))


def drain(engine: Engine, store: Store, known: Checkout | None = None) -> None:
    """Record what waits, oldest first. Two processes may do so at once.

    A hook cannot wait for git, so it takes unplaced captures only from its `known` checkout.
    """
    most, checkouts = _DRAINED_IN_A_HURRY, dict[bytes, Checkout | None]()
    if known:
        checkouts[os.fsencode(Path(known.root, known.folder or ""))] = known
    for path in sorted(engine.home.spool.glob("[0-9]*.turns")):
        if store.hurry and not most:
            break
        capture = _read(engine, path)
        if isinstance(capture, Unplaced):
            if capture.folder not in checkouts and not store.hurry:
                checkouts[capture.folder] = _inspected(capture.folder)
            capture = _placed(engine, store, path, capture, checkouts.get(capture.folder))
        if capture is None:
            continue
        if engine.recognise(store, capture.checkout).capture:
            record(engine, store, capture, waited=True)
        else:
            marks.mark(store, capture.turns)
        path.unlink(missing_ok=True)
        most -= 1
    if not store.hurry:
        with engine.diagnostics.guard("the marks of sessions kept out were not copied to the log"):
            marks.copy_to_log(store)


def _read(engine: Engine, path: Path) -> Capture | Unplaced | None:
    kind = Unplaced if ".unplaced" in path.suffixes else Capture
    try:
        capture: Capture | Unplaced
        capture = msgspec.json.decode(unframe(path.read_bytes()) or b"", type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, PermissionError) as error:
        engine.diagnostics.report(f"{path} was set aside", error)
        path.replace(path.with_suffix(".unreadable"))
        return None
    return capture


def _inspected(folder: bytes) -> Checkout | None:
    try:
        return inspect(Path(os.fsdecode(folder)))
    except Exception:
        return None  # The hook reported the cause, and `doctor` counts what still waits.


def _placed(
    engine: Engine, store: Store, path: Path, waiting: Unplaced, checkout: Checkout | None
) -> Capture | None:
    """With no checkout it goes on waiting, unless a purge of any project would take it."""
    if checkout:
        turns = (replace(turn, files=within(turn, checkout)) for turn in waiting.turns)
        return Capture(checkout, tuple(turns), waiting.nonce)
    if engine.home.purging.exists():
        with store.read_head("projects") as rows:
            scopes = [scope for project in rows.scan(PROJECTS) for scope in project.scopes]
        stones = engine.tombstones(store)
        left = tuple(turn for turn in waiting.turns if not stones.bars(turn, scopes, turn.at))
        if left:
            replace_file(path, frame(msgspec.json.encode(replace(waiting, turns=left))))
        else:
            path.unlink(missing_ok=True)
    return None
