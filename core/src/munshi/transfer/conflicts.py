"""Reconciling the beliefs that two machines formed apart.

Both machines may reconcile the same pair before they next meet, so each rule depends on the pair
alone, and doing it twice changes nothing.
"""

from collections.abc import Callable, Iterable
from functools import partial

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs.commands import Undo
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.projects.projection import ProjectMerged, list_projects
from munshi.store.log.envelope import Record, tag_of

_CHANGES = ("belief.stated.", "belief.superseded.", "belief.forgotten.")


def reconcile_arrivals(
    engine: Engine, recent: Iterable[Record], is_foreign: Callable[[str], bool]
) -> None:
    """Reconcile each belief that an event with a foreign origin has made or ended.

    Where two scopes have turned out to be one project, their beliefs meet for the first time.
    """
    store = engine.store
    with store.read_head("projects") as rows:
        homes = {s: (*p.scopes, *p.shared) for p in list_projects(rows) for s in p.scopes}
    touched: dict[str | None, str] = {}
    for record in recent:
        if is_foreign(record.origin) and record.body and record.type.startswith(_CHANGES):
            touched[record.subject] = record.scope
        elif record.type == tag_of(ProjectMerged):
            with store.read_head("beliefs") as rows:
                merged = BeliefReader(rows, (record.scope,)).all()
                touched |= {belief.id: belief.scope for belief in merged}
    for subject, scope in touched.items():
        scopes = (GLOBAL,) if scope == GLOBAL else homes.get(scope, (scope,))
        with store.writing("beliefs") as writer, engine.handler(store, writer, scopes) as handler:
            belief = handler.beliefs.get(subject or "")
            if belief and belief.superseded_by:
                _break_loop(belief, handler)
            elif belief:
                handler.reconcile(belief.id, partial(_formed_apart, handler.beliefs))


def _formed_apart(beliefs: BeliefReader, *pair: Belief) -> bool:
    """Say whether different stores stated two beliefs. A store has already weighed its own."""
    firsts = (min(step.id for step in beliefs.history(belief.id)) for belief in pair)
    return len({first.partition("-")[2] for first in firsts}) > 1


def _break_loop(belief: Belief, handler: BeliefHandler) -> None:
    """Undo the earliest change in a loop, where machines superseded each other's beliefs."""
    beliefs, chain, current = handler.beliefs, dict[str, Belief](), belief
    while current.superseded_by and current.id not in chain:
        chain[current.id] = current
        current = beliefs.get(current.superseded_by) or current
    if current.id == belief.id and len(chain) > 1:
        steps = (step for link in chain for step in beliefs.history(link) if not step.undone)
        earliest = min(
            (s for s in steps if isinstance(s.event, e.BeliefSuperseded)), key=lambda s: s.id
        )
        handler.handle(Undo(earliest.batch, earliest.scope))
