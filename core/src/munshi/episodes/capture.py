"""Recording what is said as it is said, by way of the spool if the log cannot be written."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from munshi.base.files import replace_file
from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.extraction import act_on, extract
from munshi.beliefs.extractor import Amendment, Finding
from munshi.engine import Engine
from munshi.episodes import marks
from munshi.episodes.model import Episode, Turn, episode_of, recorded
from munshi.projects.checkout import Checkout, inspect
from munshi.projects.projection import Project
from munshi.store.log.envelope import new_id
from munshi.store.log.frames import frame, unframe
from munshi.store.store import Store

_DRAINED_IN_A_HURRY = 10
_UNREAD = "a prompt was recorded but not read for rules"
_UNDECIDED = ".undecided.turns"


class Capture(msgspec.Struct, frozen=True):
    """Turns that are already redacted. Delivering one nonce twice records them once."""

    checkout: Checkout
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
    claims = engine.claims(capture.checkout.root)
    scope = engine.recognise(store, capture.checkout).id
    # Extractors may be slow, and may ask git, so they run before other hooks have to wait.
    extracted = [_extract(engine, turn, scope, claims) for turn in capture.turns]
    with store.writing("projects", "beliefs") as writer:
        project = engine.link(store, writer, capture.checkout)
        receipt = Receipt(project)
        with engine.handler(store, writer, project.sees) as handler:
            for number, (said, found) in enumerate(zip(capture.turns, extracted, strict=True)):
                turn = engine.tombstones(store).admit(said, project.scopes) if waited else said
                if turn is None:
                    continue
                key = turn_key(store, project.id, said, capture.nonce, str(number))
                repeat = writer.find(key) is not None
                event = recorded(turn, imported=False)
                entry = writer.append(event, project.id, at=turn.at, subject=new_id(), key=key)
                receipt.episodes.append(episode := episode_of(entry))
                if not repeat and turn.text == said.text:  # A masked one is left to a dream.
                    with engine.diagnostics.guard(_UNREAD):
                        receipt.notices += act_on(found, episode, handler, claims)
    return receipt


def _extract(
    engine: Engine, turn: Turn, scope: str, claims: ClaimPreparer
) -> list[Finding | Amendment]:
    """Run the extractors on a prompt or a note, as the episode that it is about to become."""
    if turn.role in ("user", "note"):
        with engine.diagnostics.guard(_UNREAD):
            fields = msgspec.structs.asdict(recorded(turn, imported=False))
            at = turn.at or claims.now
            episode = Episode(id=new_id(), at=at, scope=scope, position=0, batch="", **fields)
            return extract(episode, claims)
    return []


def spool(engine: Engine, capture: Capture, *, undecided: bool = False) -> None:
    """An `undecided` capture waits until its folder can be told from those that are off."""
    name = f"{time.time_ns():020}-{new_id()}{_UNDECIDED if undecided else '.turns'}"
    replace_file(engine.home.spool / name, frame(msgspec.json.encode(capture)))


def spooled(engine: Engine) -> int:
    return sum(1 for _ in engine.home.spool.glob("[0-9]*.turns"))


def drain(engine: Engine, store: Store) -> None:
    """Record what waits, oldest first. Two processes may do so at once."""
    waiting = sorted(engine.home.spool.glob("[0-9]*.turns"))
    if store.hurry:
        waiting = [each for each in waiting if not each.name.endswith(_UNDECIDED)]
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
            capture = _looked_at_again(capture)
        project = engine.recognise(store, capture.checkout)
        if project.undecided:
            _keep_waiting(engine, store, capture, project, path)
            continue
        if project.capture:
            record(engine, store, capture, waited=True)
        else:
            marks.mark(store, capture.turns)
        path.unlink(missing_ok=True)
    if not store.hurry:
        with engine.diagnostics.guard("the marks of sessions kept out were not copied to the log"):
            marks.copy_to_log(store)


def _looked_at_again(capture: Capture) -> Capture:
    before = capture.checkout
    now = inspect(Path(before.root, before.folder or ""))
    return capture if now.gone else replace(capture, checkout=replace(now, visited=before.visited))


def _keep_waiting(
    engine: Engine, store: Store, capture: Capture, project: Project, path: Path
) -> None:
    """Leave it in the spool, less any turn that a purge has taken since."""
    tombstones = engine.tombstones(store)
    turns = tuple(filter(None, (tombstones.admit(turn, project.scopes) for turn in capture.turns)))
    if turns == capture.turns and path.name.endswith(_UNDECIDED):
        return
    if turns:
        spool(engine, replace(capture, turns=turns), undecided=True)
    path.unlink(missing_ok=True)
