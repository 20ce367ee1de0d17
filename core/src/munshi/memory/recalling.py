"""Asking the memory."""

from dataclasses import replace
from datetime import datetime

import msgspec

from munshi.base.errors import BusyError, InputError, only
from munshi.base.vocabulary import Mode, Role
from munshi.beliefs.events import BeliefEdited, BeliefStated
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.projection import find_episode, session_id
from munshi.indexes.text import text_of
from munshi.memory.base import Base
from munshi.recall.query import Candidate, Hit, Query, Recall, RecallSettings, searchable
from munshi.recall.serve import RecallServer, Recipient
from munshi.recall.stage import Stage
from munshi.recall.usage import RECALLS, RecallServed
from munshi.store.log.envelope import GLOBAL
from munshi.store.projections.view import quietly
from munshi.text.redaction import redact
from munshi.text.times import parse_time

# A read embeds what a few commands left behind, and leaves a larger backlog to the daemon.
_EMBEDDED_ON_READ = 256


class Recalling(Base):
    def recall(
        self,
        query: str | None = None,
        *,
        budget: int | None = None,
        as_of: str | datetime | None = None,
        explain: bool = False,
        agent: str | None = None,
        session: str | None = None,
    ) -> Recall:
        """What a prompt would be told or, with no query, a new session.

        With `explain`, `rejected` holds every other candidate and not only the best ten. Naming
        the `agent` that will read it records that it was served, and its `session` is then told
        nothing twice.
        """
        engine, then = self._engine, parse_time(as_of, end_of_day=True) if as_of else None
        recipient = Recipient(redact(agent or "", 300), redact(session or "", 300))
        server = RecallServer(engine, engine.store, self._checkout, recipient)
        if query is None:
            told = server.briefing(budget=budget, as_of=then)
        else:
            self._ready()
            told = server.recall(query, budget=budget, as_of=then, explain=explain)
        if agent and (told.text or recipient.audience):
            server.record(told, "briefing" if query is None else "prompt", fresh=query is None)
        return told

    def search(
        self,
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
        """Beliefs and episodes, the best first, with no floor.

        `kind` is a kind of belief, or "belief", or "episode". An `until` that is a bare date
        includes that day.
        """
        engine, checkout = self._engine, self._checkout
        project = engine.recognise(engine.store, checkout)
        projects = [project, *self.projects()] if all_projects else [project]
        names = {scope: each.name for each in projects for scope in each.scopes} | {GLOBAL: GLOBAL}
        if mode == "semantic" and engine.indexes.vectors() is None:
            raise InputError(
                "there is no embedding model to search by.", hint="See `munshi status`."
            )
        asked = Query(
            text=searchable(query),
            purpose="search",
            scopes=tuple(names),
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
            asked = replace(asked, session=session_id(engine.store, asked.scopes, session))
        if mode != "keyword":
            self._ready()
        aging = engine.aging("" if all_projects else checkout.root)
        return engine.pipeline(engine.store, aging).search(asked, names)

    def stages(self) -> dict[str, bool]:
        """Each retrieval stage in the order that they run, and whether it is on."""
        settings = self._engine.settings.get(RecallSettings)
        stages = sorted(self._engine.plugins.stages.values(), key=Stage.rank)
        return {stage.name: settings.runs(stage) for stage in stages}

    def served(self, reference: str) -> Recall:
        """A past injection, by the id that `why` shows: what was served, and the best rejects."""
        with self.rows("usage") as rows:
            found = list(rows.scan(RECALLS, starting=reference.strip().lower()))
        entry = self._engine.store.entry(
            only(found, "injection", reference, "replay --type recall")
        )
        if not (entry and isinstance(entry.event, RecallServed)):
            return Recall()  # It was purged a moment ago.
        served, rejected = entry.event.served, entry.event.rejected
        return Recall(
            served=tuple(map(self._worded, served)), rejected=tuple(map(self._worded, rejected))
        )

    def _worded(self, candidate: Candidate) -> Candidate:
        episode = find_episode(self._engine.store, candidate.id)
        with self.rows("beliefs") as rows:
            steps = BeliefReader(rows, ()).history(candidate.id)
        wordings = (
            text_of(step.event)
            for step in steps
            if step.id == candidate.version and isinstance(step.event, BeliefStated | BeliefEdited)
        )
        text = episode.text if episode else next(wordings, "")
        span = text[candidate.start : candidate.end] if candidate.end else text
        return msgspec.structs.replace(candidate, text=redact(span.strip()))

    def _ready(self) -> None:
        indexes = self._engine.indexes
        with self._engine.diagnostics.guard("some passages have no vectors yet"):
            if vectors := indexes.vectors():
                try:
                    if 0 < vectors.backlog() <= _EMBEDDED_ON_READ:
                        vectors.catch_up(quietly, timeout=2)
                except BusyError:
                    return  # Another process is embedding them.
                if indexes.warm:  # A process that asks only once is quicker without snapshots.
                    indexes.warm_up()
                indexes.warm = True
