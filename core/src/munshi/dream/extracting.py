"""A dream with no model: the extractors read each new episode."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from munshi.beliefs import events as e
from munshi.beliefs import revisions
from munshi.beliefs.commands import Revise
from munshi.beliefs.extraction import add_finding, extract, statement_of
from munshi.beliefs.extractor import Finding
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.model import Belief, Evidence
from munshi.beliefs.policy import Requester
from munshi.dream.batches import EpisodeBatch, unread
from munshi.dream.conventions import Changed, changed_by
from munshi.dream.dreamer import Dream, Dreamer
from munshi.dream.journal import DreamCompleted
from munshi.episodes.model import Episode

_BATCH_CHARS = 8000  # Small enough that the write lock is never held for long.


def dream_with_extractors(dreamer: Dreamer) -> Dream:
    """Have the extractors read every unread batch, and commit each with its findings."""
    for scope in dreamer.project.scopes:
        for batch in unread(dreamer.store, scope, _BATCH_CHARS, by_model=False):
            findings = list(_findings(dreamer, batch))  # Before the lock, which hooks wait for.
            with dreamer.handling() as handler:
                results = Counter[str]()
                for found, episode, changed in findings:
                    results[add_finding(found, episode, handler).result] += 1
                    if changed and changed.others:
                        _place_convention(found, episode, changed, handler, dreamer)
                noise = len(batch.episodes) - len({episode.id for _, episode, _ in findings})
                done = DreamCompleted(span=batch.span, noise=noise, changes=dict(results))
                dreamer.finish(handler, batch, done)
    return dreamer.dream


def _findings(
    dreamer: Dreamer, batch: EpisodeBatch
) -> Iterator[tuple[Finding, Episode, Changed | None]]:
    for episode in sorted(batch.episodes, key=lambda episode: episode.at):
        for found in extract(episode, dreamer.claims):
            if isinstance(found, Finding):
                session = episode.session if found.convention else ""
                changed = changed_by(session, dreamer.project, dreamer.store) if session else None
                yield found, episode, changed


def _place_convention(
    found: Finding, episode: Episode, changed: Changed, handler: BeliefHandler, dreamer: Dreamer
) -> None:
    """State a convention in the other repositories that were changed, where capture is on.

    It stays in its own project only if that was changed too.
    """
    engine, store = dreamer.engine, dreamer.store
    others = [other for other in changed.others if engine.recognise(store, other).capture]
    if not (others and (belief := _made_from(found, episode, handler))):
        return
    for checkout in others:
        theirs = handler.for_project(engine.link(store, handler.writer, checkout).sees)
        theirs.handle(statement_of(replace(found, claim=belief.claim), episode, theirs.scope))
    if not changed.own:
        moved = e.BeliefMarked(status="archived", note="moved to the project that changed")
        handler.handle(Revise(revisions.change(belief, moved), Requester(belief.author, "turn")))


def _made_from(found: Finding, episode: Episode, handler: BeliefHandler) -> Belief | None:
    """Find the active belief that was made from a finding."""
    source = (Evidence(episode.id, found.quote),)
    near = handler.beliefs.near(found.claim)
    return next((b for b in near if b.status == "active" and b.evidence[:1] == source), None)
