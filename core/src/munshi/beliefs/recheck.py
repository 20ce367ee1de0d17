"""Setting aside the beliefs that the loose extractor of Munshi 0.1.0 took for lasting ones.

Whether a belief was set aside is in its own history, so doing this twice, or on two machines at
once, comes to the same as doing it once.
"""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from munshi.base.errors import StoreError
from munshi.base.files import replace_file
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs import revisions
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.extractor import Finding
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import SET_ASIDE, Belief, Claim, Evidence
from munshi.beliefs.policy import Requester
from munshi.beliefs.projection import BATCHES
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.episodes.projection import find_episode
from munshi.projects.checkout import Checkout
from munshi.store.log.envelope import new_id
from munshi.store.store import Store

_BUILT_IN = "rules"
_PER_COMMIT = 100  # Few enough that the write lock is never held for long.


def recheck(
    engine: Engine, checkout: Checkout, seconds: float = math.inf, lock_timeout: float | None = None
) -> None:
    """Set aside a project's misread beliefs. What does not fit in `seconds` waits for next time."""
    if _BUILT_IN not in engine.plugins.extractors:
        return  # With nothing to read them again, every belief would look misread.
    with (
        engine.diagnostics.guard("older beliefs were not checked again"),
        suppress(StoreError),  # If it is more than busy, the read that follows says so.
    ):
        store = engine.store if lock_timeout is None else engine.store.with_timeout(lock_timeout)
        _recheck(engine, store, (*engine.recognise(store, checkout).scopes, GLOBAL), seconds)


def _recheck(engine: Engine, store: Store, scopes: Sequence[str], seconds: float) -> None:
    file = engine.home.rechecked
    passed = set(file.read_text("ascii", "replace").split()) if file.exists() else set()
    with store.read("beliefs") as rows:
        suspects = _suspects(BeliefReader(rows, scopes), passed)
    sound, misread, deadline = set[str](), list[_Suspect](), math.inf
    for suspect in suspects:
        if time.monotonic() > deadline:
            break
        if _is_misread(suspect, engine, store):
            misread.append(suspect)
        else:
            sound.add(suspect.belief.id)
        # The first one loads the extractors, as any prompt does, so the clock starts after it.
        deadline = min(deadline, time.monotonic() + seconds)
    batch = new_id()
    for start in range(0, len(misread), _PER_COMMIT):
        chunk = [(x, [*_lost_to(x, engine, store)]) for x in misread[start : start + _PER_COMMIT]]
        with (
            store.writing("beliefs", batch=batch) as writer,
            engine.handler(store, writer, scopes) as handler,
        ):
            for suspect, lost in chunk:
                _set_aside(suspect.belief, lost, handler)
        if time.monotonic() > deadline:
            break
    if sound:
        replace_file(file, "\n".join(sorted(passed | sound)).encode())


@dataclass(frozen=True)
class _Suspect:
    """A belief, whether the old extractor alone made it, and the beliefs that it replaced."""

    belief: Belief
    extracted: bool
    replaced: list["_Suspect"]


def _suspects(reader: BeliefReader, passed: set[str]) -> list[_Suspect]:
    """List the live beliefs that the old extractor made, and that no person has touched."""
    if all(belief.ended or belief.id in passed for belief in reader.unsourced()):
        return []
    beliefs, predecessors = reader.all(), defaultdict[str | None, list[Belief]](list)
    for belief in beliefs:
        predecessors[belief.superseded_by].append(belief)

    def examined(belief: Belief) -> _Suspect:
        earlier = predecessors[belief.id]
        extracted = _only_extracted(belief, earlier, reader)
        return _Suspect(belief, extracted, [examined(old) for old in earlier if extracted])

    live = (belief for belief in beliefs if not belief.ended and belief.id not in passed)
    return [suspect for suspect in map(examined, live) if suspect.extracted]


def _only_extracted(belief: Belief, predecessors: Sequence[Belief], reader: BeliefReader) -> bool:
    """Say whether the old extractor stated a belief, and only Munshi has acted on it since."""
    steps = reader.history(belief.id) if belief.evidence else []
    for step in steps:
        match step.event:
            case e.BeliefStated(source=None, claim=claim, evidence=[evidence]):
                batch = reader.rows.get(BATCHES, step.batch)
                if (batch and batch.imports is not None) or not _bears_its_marks(claim, evidence):
                    return False
            case e.BeliefReinforced(evidence=[_, *_]) | e.BeliefContested(rival=str()):
                pass
            case e.BeliefSuperseded():
                pass
            case _:
                return False
    # A replacement that came with neither statement was made by `supersede` or `merge`.
    for old in predecessors:
        past = reader.history(old.id)
        stating = {x.batch for x in steps + past if isinstance(x.event, e.BeliefStated)}
        if any(isinstance(x.event, e.BeliefSuperseded) and x.batch not in stating for x in past):
            return False
    return bool(steps)


def _bears_its_marks(claim: Claim, evidence: Evidence) -> bool:
    """Recognise the old extractor's work, which it did not sign, by the figures that it gave.

    A chat model's claims and an agent's have a confidence of 0.8.
    """
    importance = 0.7 if claim.kind in ("rule", "decision", "identity") else 0.5
    figures = claim.confidence in (0.9, 1) and claim.importance == importance
    return figures and bool(evidence.quote) and not claim.teammate


def _is_misread(suspect: _Suspect, engine: Engine, store: Store) -> bool:
    """Say whether no installed extractor finds a belief in any of the words that it rests on."""
    if not suspect.extracted:
        return False
    for evidence in suspect.belief.evidence:
        episode = find_episode(store, evidence.episode)
        if episode is None or episode.dreamt:
            return False
        # Each is asked directly, so that one which fails is not taken to have found nothing.
        found = (x for each in engine.plugins.extractors.values() for x in each.extract(episode))
        findings = (x for x in found if isinstance(x, Finding))
        quotes = [x.quote for x in findings if suspect.replaced or not x.only_as_change]
        if any(quote in evidence.quote or evidence.quote in quote for quote in quotes):
            return False
    return True


def _lost_to(misread: _Suspect, engine: Engine, store: Store) -> Iterator[Belief]:
    """Yield the sound beliefs that a misread one replaced, directly or through others like it."""
    for old in misread.replaced:
        if _is_misread(old, engine, store):
            yield from _lost_to(old, engine, store)
        else:
            yield old.belief


def _set_aside(seen: Belief, lost: Sequence[Belief], handler: BeliefHandler) -> None:
    """Archive a belief, and ask about those it replaced, since the change may have been real."""
    belief = handler.beliefs.get(seen.id)
    if not belief or belief.ended or not _only_extracted(belief, (), handler.beliefs):
        return  # Another process got there first.
    aside = e.BeliefMarked(status="archived", note=SET_ASIDE)
    # Upgrading counts as the user's command, so that strict review does not ask about each.
    handler.handle(Revise(revisions.change(belief, aside), Requester("user", "command")))
    for old in lost:
        by = Requester(old.trust, "turn", hold="the belief that replaced it has been set aside")
        again = State(
            id=new_id(),
            claim=old.claim,
            scope=old.scope,
            at=handler.now,
            by=by,
            evidence=old.evidence,
        )
        same_everywhere = "a" + hashlib.sha256(old.id.encode()).hexdigest()[:15]
        handler.handle(again, proposal_id=same_everywhere)
