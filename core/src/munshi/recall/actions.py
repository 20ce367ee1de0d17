"""Recall and search, for `Memory`."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import msgspec

from munshi.base.errors import InputError, only
from munshi.base.vocabulary import GLOBAL, Mode, Role
from munshi.beliefs.events import BeliefEdited, BeliefStated
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes.projection import find_episode, session_id
from munshi.indexes.actions import make_ready
from munshi.indexes.text import text_of
from munshi.recall.query import Candidate, Hit, Query, Recall, RecallSettings, searchable
from munshi.recall.serve import RecallServer, Recipient
from munshi.recall.stage import Stage
from munshi.recall.usage import RECALLS, RecallServed
from munshi.tasks.actions import project_tasks
from munshi.text.gist import condensed
from munshi.text.redaction import redact
from munshi.text.times import parse_time


def recall(
    caller: Caller,
    query: str | None = None,
    *,
    budget: int | None = None,
    as_of: str | datetime | None = None,
    explain: bool = False,
    agent: str | None = None,
    session: str | None = None,
) -> Recall:
    engine, then = caller.engine, parse_time(as_of, end_of_day=True) if as_of else None
    recipient = Recipient(redact(agent or "", 300), redact(session or "", 300))
    server = RecallServer(engine, engine.store, caller.checkout, recipient)
    if query is None:
        told = server.briefing(budget=budget, as_of=then)
    else:
        make_ready(caller)
        told = server.recall(query, budget=budget, as_of=then, explain=explain)
    if agent and (told.text or recipient.audience):
        server.record(told, "briefing" if query is None else "prompt", fresh=query is None)
    return told


def search(
    caller: Caller,
    query: str,
    *,
    limit: int = 10,
    all_projects: bool = False,
    mode: Mode = "hybrid",
    kind: str | None = None,
    role: Role | None = None,
    agent: str | None = None,
    session: str | None = None,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
) -> list[Hit]:
    engine, checkout = caller.engine, caller.checkout
    project = engine.recognise(engine.store, checkout)
    sees_others = all_projects or project.shared or project.inherited
    projects = [project, *caller.projects()] if sees_others else [project]
    names = {scope: p.name for p in projects for scope in p.scopes} | {GLOBAL: GLOBAL}
    if mode == "semantic" and engine.indexes.vectors() is None:
        raise InputError("there is no embedding model to search by.", hint="See `munshi status`.")
    asked = Query(
        text=searchable(query),
        purpose="search",
        scopes=tuple(names) if all_projects else project.sees,
        now=engine.clock(),
        root=checkout.root,
        branch=checkout.branch,
        limit=limit,
        mode=mode,
        kind=kind,
        role=role,
        agent=agent,
        since=parse_time(since) if since else None,
        until=parse_time(until, end_of_day=True) if until else None,
    )
    if session:
        scopes = asked.scopes if all_projects else project.scopes
        asked = replace(asked, session=session_id(engine.store, scopes, session))
    if mode != "keyword":
        make_ready(caller)
    aging = engine.aging("" if all_projects else checkout.root)
    return engine.pipeline(engine.store, aging).search(asked, names)


def list_stages(caller: Caller) -> dict[str, bool]:
    settings = caller.engine.settings.get(RecallSettings)
    stages = sorted(caller.engine.plugins.stages.values(), key=Stage.rank)
    return {stage.name: settings.runs(stage.name, stage.default) for stage in stages}


def past_recall(caller: Caller, reference: str) -> Recall:
    with caller.rows("usage") as rows:
        found = list(rows.scan(RECALLS, starting=reference.strip().lower()))
    entry = caller.engine.store.entry(only(found, "injection", reference, "replay --type recall"))
    if not (entry and isinstance(entry.event, RecallServed)):
        return Recall()  # It was purged a moment ago.
    served, rejected = entry.event.served, entry.event.rejected
    return Recall(
        served=tuple(map(partial(with_text, caller), served)),
        rejected=tuple(map(partial(with_text, caller), rejected)),
    )


def with_text(caller: Caller, candidate: Candidate) -> Candidate:
    """Return a logged candidate with its text, which the log does not store."""
    episode = find_episode(caller.engine.store, candidate.id)
    with caller.rows("beliefs") as rows:
        steps = BeliefReader(rows, ()).history(candidate.id)
    wordings = (
        text_of(step.event)
        for step in steps
        if step.id == candidate.version and isinstance(step.event, BeliefStated | BeliefEdited)
    )
    text = episode.text if episode else next(wordings, "") or _task_text(caller, candidate.id)
    span = text[candidate.start : candidate.end] if candidate.end else text
    span = condensed(span) if candidate.cut else span.strip()
    return msgspec.structs.replace(candidate, text=redact(span))


def _task_text(caller: Caller, task_id: str) -> str:
    return next((task.text for task in project_tasks(caller, all=True) if task.id == task_id), "")
