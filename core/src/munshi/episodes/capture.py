"""Recording turns as they are said, with the beliefs that they plainly state, in one commit."""

from dataclasses import dataclass, field

import msgspec

from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.extraction import act_on, extract
from munshi.beliefs.extractor import Amendment, Finding
from munshi.engine import Engine
from munshi.episodes.model import Episode, Turn, episode_of, recorded
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.store.log.envelope import new_id
from munshi.store.store import Store

_UNREAD = "a prompt was recorded but not read for rules"


class Capture(msgspec.Struct, frozen=True):
    """Redacted turns, and the checkout they were said in. A nonce sent twice is recorded once."""

    checkout: Checkout
    turns: tuple[Turn, ...]
    nonce: str


@dataclass
class Receipt:
    """What came of a capture: its project, its episodes, and notices for the user."""

    project: Project
    episodes: list[Episode] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def turn_key(store: Store, scope: str, turn: Turn, *otherwise: str) -> bytes:
    """Return the key that keeps a turn from being recorded twice.

    A turn with an id has one key, whether a hook or an import brings it. Any other is keyed by
    `otherwise`.
    """
    parts = (scope, turn.session, turn.id) if turn.id else otherwise
    return store.log.digest("turn", *parts)


def record_capture(
    engine: Engine, store: Store, capture: Capture, *, waited: bool = False
) -> Receipt:
    """Record a capture's turns, and the beliefs that they plainly state, in one commit.

    One that `waited` in the spool may be older than a purge, so tombstones are applied to it.
    """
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
