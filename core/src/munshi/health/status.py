"""Counting what the store holds, and naming what is degraded."""

from collections import Counter
from datetime import datetime, timedelta

import msgspec

from munshi.base.errors import MunshiError
from munshi.beliefs.inbox import waiting
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.diagnostics import Problem, describe
from munshi.dream import journal
from munshi.dream.batches import backlog
from munshi.dream.provider import ProviderSettings
from munshi.episodes import spool
from munshi.episodes.projection import session_count, tally
from munshi.indexes.actions import count_passages, missing_model, model_id
from munshi.projects.checkout import UNRECOGNISED

_USUAL_BACKLOG = 256  # A search embeds so many itself.


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    """The result of `Memory.status`.

    The counts are this project's. What is queued or degraded is the whole store's.
    """

    home: str
    project: str
    capture: bool
    capture_from: str = ""
    """The folder whose switch decides `capture`, as on `Project`."""
    sync: bool = True
    sync_from: str = ""
    unshared: int = 0
    """How many beliefs, of any project, wait to be shown before they go to a team."""
    events: int
    episodes: int
    sessions: int
    beliefs: dict[str, int]
    proposals: int
    recall: str
    """The mode of recall: "hybrid", or "lexical" while there is no embedding model."""
    embedder: str | None
    provider: str | None
    tokens_today: int
    daily_tokens: int
    last_model_success: datetime | None
    queued: dict[str, int]
    degraded: list[str]
    problems: list[Problem]
    """The failures of the last day that Munshi carried on after."""


def head(caller: Caller) -> int:
    return caller.engine.store.log.head()


def status(caller: Caller) -> Overview:
    from munshi.sync.team import unshared

    engine, project, checkout = caller.engine, caller.project, caller.checkout
    store, provider = engine.store, engine.settings.get(ProviderSettings)
    aging = engine.aging(checkout.root)
    with caller.rows("beliefs") as rows:
        reader = BeliefReader(rows, project.sees)
        beliefs, proposals = Counter(aging(b).status for b in reader.all()), waiting(reader)
    with caller.rows("dreams") as rows:
        elsewhere = engine.home.other_origins()
        health = journal.health_here(rows, elsewhere)
        parked = journal.parked_here(rows, elsewhere)
        spent = journal.spent_on(rows, engine.clock())
    plugins = engine.plugins.survey(thorough=False)
    degraded = [f"the {p.name} plugin failed: {p.error}" for p in plugins if p.error]
    degraded += engine.settings._unread(engine.plugins.sections)
    model, unembedded = None, 0
    try:
        model, unembedded = model_id(caller), count_passages(caller)[1]
        if not model:
            absent = "the embedding model is not downloaded yet: run `munshi rebuild vectors`"
            cause = absent if missing_model(caller) else "the embedder is off"
            degraded.append(f"search uses keywords only, since {cause}")
        elif unembedded > _USUAL_BACKLOG:
            degraded.append(
                f"{unembedded:,} passages are found by keywords alone, until the daemon or "
                "`munshi rebuild vectors` indexes their meaning"
            )
    except MunshiError as error:
        degraded.append(f"search uses keywords only: {describe(error)} {error.hint}")
    if engine.home.purging.exists():
        degraded.append("a purge has not yet removed its old files: run `munshi verify`")
    if provider.name and health.failures:
        degraded.append(f"learning with the model is failing: {health.cause}")
    waiting_for_team = 0
    try:
        waiting_for_team = len(unshared(engine))
    except MunshiError as error:
        degraded.append(f"nothing is synced: {describe(error)} {error.hint}")
    problems = engine.diagnostics.since(engine.clock() - timedelta(days=1))
    if checkout.trouble:
        problems.append(Problem(engine.clock(), UNRECOGNISED, checkout.trouble))
    # With no provider, episodes are dreamt by the extractors or by an agent that hands in a dream.
    readers = [True] if provider.name else [True, False]
    undreamt = sum(
        min(backlog(store, scope, by_model=by_model).episodes for by_model in readers)
        for scope in project.scopes
    )
    return Overview(
        home=str(caller.engine.home.path),
        project=project.name,
        capture=project.capture,
        capture_from=project.capture_from,
        sync=project.sync,
        sync_from=project.sync_from,
        unshared=waiting_for_team,
        events=head(caller),
        episodes=tally(store, project.scopes).episodes,
        sessions=session_count(store, project.scopes),
        beliefs={str(status): count for status, count in beliefs.items()},
        proposals=len(proposals),
        recall="hybrid" if model else "lexical",
        embedder=model,
        provider=_chat_model(caller, provider),
        tokens_today=spent,
        daily_tokens=engine.settings.get(journal.DreamSettings).daily_tokens,
        last_model_success=health.succeeded,
        queued={
            "spooled": spool.count(engine),
            "unembedded": unembedded,
            "undreamt": undreamt,
            "parked": len(parked),
        },
        degraded=degraded,
        problems=problems,
    )


def _chat_model(caller: Caller, settings: ProviderSettings) -> str | None:
    """Name the provider and the model that it will ask, which may be its default."""
    if not settings.name:
        return None
    provider = caller.engine.plugins.providers.get(settings.name)
    model = settings.model or (provider.default_model if provider else "")
    return f"{settings.name}/{model}".rstrip("/")
