"""Looking after the store: its history, its projections and its health."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import msgspec

from munshi.base.errors import MunshiError
from munshi.beliefs.inbox import waiting
from munshi.beliefs.reader import BeliefReader
from munshi.diagnostics import Problem, describe
from munshi.dream import journal
from munshi.dream.batches import backlog
from munshi.dream.provider import ProviderSettings
from munshi.episodes import capture as intake
from munshi.episodes.projection import session_count, tally
from munshi.indexes.manifest import VectorFiles, vector_builds
from munshi.indexes.text import passage_count
from munshi.memory.checking import Checking
from munshi.plugins.registry import PluginInfo
from munshi.projects.checkout import UNRECOGNISED
from munshi.store.log.envelope import author_of
from munshi.store.projections.view import Progress, quietly
from munshi.text.times import parse_time

VECTORS = "vectors"

_USUAL_BACKLOG = 256  # A search embeds so many itself.


class ReplayedEvent(msgspec.Struct, frozen=True, kw_only=True):
    """An event as `replay` shows it. An erased one has no body."""

    position: int
    id: str
    type: str
    at: datetime
    scope: str
    subject: str | None
    sources: tuple[str, ...]
    batch: str
    body: dict[str, Any] | None


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    """The counts are this project's. What is queued or degraded is the whole store's."""

    home: str
    project: str
    capture: bool
    capture_from: str = ""
    """The folder whose switch decides it, as on `Project`."""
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
    """"hybrid", or "lexical" while there is no embedding model."""
    embedder: str | None
    provider: str | None
    tokens_today: int
    daily_tokens: int
    last_model_success: datetime | None
    queued: dict[str, int]
    degraded: list[str]
    problems: list[Problem]
    """From the last day."""


class Keeping(Checking):
    def replay(
        self,
        *,
        after: int = 0,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        types: Sequence[str] = (),
        session: str | None = None,
        only_project: bool = False,
        only_here: bool = False,
    ) -> Iterator[ReplayedEvent]:
        """The log in order, from a position. Each of `types`, and `session`, may be a prefix.

        `only_here` leaves out what was written on the user's other machines.
        """
        first = parse_time(since) if since else None
        last = parse_time(until, end_of_day=True) if until else None
        scopes = self.project.scopes if only_project else None
        elsewhere = set(self._engine.home.other_origins() if only_here else ())
        for record in self._engine.store.log.scan(after):
            if (
                (first and record.at < first)
                or (last and record.at > last)
                or (types and not record.type.startswith(tuple(types)))
                or (scopes and record.scope not in scopes)
                or (elsewhere and author_of(record) in elsewhere)
            ):
                continue
            body = msgspec.msgpack.decode(record.body) if record.body else {}
            body.pop("type", None)
            if not session or str(body.get("session", body.get("audience", ""))).startswith(
                session
            ):
                envelope = {name: getattr(record, name) for name in ReplayedEvent.__struct_fields__}
                envelope["body"] = None if record.body is None else body
                yield ReplayedEvent(**envelope)

    def head(self) -> int:
        """The position of the latest event."""
        return self._engine.store.log.head()

    def projections(self) -> list[str]:
        """The names that `rebuild` takes."""
        return [*self._engine.store.generation.views, VECTORS]

    def rebuild(self, projection: str, *, progress: Progress = quietly) -> None:
        """Make a projection again from the log, beside the one in use, and then swap it in."""
        engine, store = self._engine, self._engine.store
        if projection != VECTORS:
            store.retry_if_replaced(lambda: store.view(projection).rebuild(store.timeout, progress))
        elif self._model_id():
            store.retry_if_replaced(lambda: engine.indexes.rebuild(progress))
            self.index()

    def index(self, *, progress: Progress = quietly) -> None:
        """Wait until everything recorded can be found, by meaning too if there is a model."""
        engine = self._engine
        intake.drain(engine, engine.store)
        engine.store.catch_up()
        if self._model_id():
            engine.store.retry_if_replaced(
                lambda: engine.indexes.complete(progress, 600, threads=2)
            )

    def missing_model(self) -> str | None:
        """What `fetch_model` would get, in words, or None if nothing is missing."""
        embedder = self._engine.embedder
        return embedder.missing() if embedder else None

    def fetch_model(self) -> None:
        """Get the embedding model, if it is missing."""
        if self._engine.embedder and self.missing_model():
            self._engine.embedder.fetch()

    def passages(self) -> tuple[int, int]:
        """How many passages the store holds, and how many of them wait for a vector."""
        engine, model = self._engine, self._model_id()

        def counts() -> tuple[int, int]:
            store = engine.store.pinned()
            with store.read("text") as rows:
                count = passage_count(rows)
                if not model:
                    return count, 0
                builds = vector_builds(store.generation.folder, model, engine.diagnostics)
                return count, count - VectorFiles(builds.open(store.timeout)).usable(rows).count

        return engine.store.retry_if_replaced(counts)

    def plugins(self) -> list[PluginInfo]:
        """Each plugin, its hooks, and why it failed if it did."""
        return self._engine.plugins.survey()

    def status(self) -> Overview:
        """Counts, queues and what is degraded. Unlike `check`, it tries nothing."""
        from munshi.sync.team import unshared

        engine, project, checkout = self._engine, self.project, self._checkout
        store, provider = engine.store, engine.settings.get(ProviderSettings)
        aging = engine.aging(checkout.root)
        with self.rows("beliefs") as rows:
            reader = BeliefReader(rows, project.sees)
            beliefs, proposals = Counter(aging(b).status for b in reader.all()), waiting(reader)
        with self.rows("dreams") as rows:
            elsewhere = engine.home.other_origins()
            health = journal.health_here(rows, elsewhere)
            parked = journal.parked_here(rows, elsewhere)
            spent = journal.spent_on(rows, engine.clock())
        plugins = engine.plugins.survey(thorough=False)
        degraded = [f"the {p.name} plugin failed: {p.error}" for p in plugins if p.error]
        degraded += engine.settings._unread(engine.plugins.sections)
        model, unembedded = None, 0
        try:
            model, unembedded = self._model_id(), self.passages()[1]
            if not model:
                absent = "the model is not here yet: run `munshi rebuild vectors`"
                cause = absent if self.missing_model() else "the embedder is off"
                degraded.append(f"recall is lexical, since {cause}")
            elif unembedded > _USUAL_BACKLOG:
                degraded.append(
                    f"{unembedded:,} passages are found by keywords alone, until the daemon or "
                    "`munshi rebuild vectors` embeds them"
                )
        except MunshiError as error:
            degraded.append(f"recall is lexical: {describe(error)} {error.hint}")
        if engine.home.purging.exists():
            degraded.append("a purge has not yet removed its old files: run `munshi verify`")
        if provider.name and health.failures:
            degraded.append(f"dreams are failing: {health.cause}")
        waiting_for_team = 0
        try:
            waiting_for_team = len(unshared(engine))
        except MunshiError as error:
            degraded.append(f"nothing is synced: {describe(error)} {error.hint}")
        problems = engine.diagnostics.since(engine.clock() - timedelta(days=1))
        if checkout.trouble:
            problems.append(Problem(engine.clock(), UNRECOGNISED, checkout.trouble))
        unread = (backlog(store, scope, by_model=bool(provider.name)) for scope in project.scopes)
        return Overview(
            home=str(self.home),
            project=project.name,
            capture=project.capture,
            capture_from=project.capture_from,
            sync=project.sync,
            sync_from=project.sync_from,
            unshared=waiting_for_team,
            events=self.head(),
            episodes=tally(store, project.scopes).episodes,
            sessions=session_count(store, project.scopes),
            beliefs={str(status): count for status, count in beliefs.items()},
            proposals=len(proposals),
            recall="hybrid" if model else "lexical",
            embedder=model,
            provider=f"{provider.name}/{provider.model}" if provider.name else None,
            tokens_today=spent,
            daily_tokens=engine.settings.get(journal.DreamSettings).daily_tokens,
            last_model_success=health.succeeded,
            queued={
                "spooled": intake.spooled(engine),
                "unembedded": unembedded,
                "undreamt": sum(each.episodes for each in unread),
                "parked": len(parked),
            },
            degraded=degraded,
            problems=problems,
        )

    def _model_id(self) -> str | None:
        embedder = self._engine.embedder
        return embedder.model() if embedder else None
