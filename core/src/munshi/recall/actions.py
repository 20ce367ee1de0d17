"""Recall and search, for `Memory`."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from munshi.base.errors import InputError, only
from munshi.base.vocabulary import GLOBAL, Mode, Role
from munshi.caller import Caller
from munshi.episodes.projection import session_id
from munshi.indexes.actions import make_ready
from munshi.recall.query import Hit, Query, Recall, RecallSettings, searchable
from munshi.recall.serve import RecallServer, Recipient
from munshi.recall.stage import Stage
from munshi.recall.usage import RECALLS, RecallServed
from munshi.recall.wording import with_text, wording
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
        text=wording(caller, entry.record, entry.event),
        served=tuple(map(partial(with_text, caller), served)),
        rejected=tuple(map(partial(with_text, caller), rejected)),
    )
