"""The wiring: settings, plugins, the store and the indexes of one home folder."""

import gc
import sys
import threading
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from munshi.base.alarms import Alarms
from munshi.base.home import Home
from munshi.base.vocabulary import Standing
from munshi.beliefs.aging import Aging, Decay
from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.extractors import Extractors
from munshi.beliefs.handler import BeliefHandler
from munshi.beliefs.policy import Review
from munshi.beliefs.postings import Postings
from munshi.diagnostics import Diagnostics
from munshi.episodes.model import Turn, cleaned
from munshi.indexes.embedder import Embedder
from munshi.plugins.registry import Pace, Plugins, choose
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.projects.projection import link, recognise
from munshi.purge.tombstones import PURGES, TOMBSTONES, Tombstones
from munshi.recall.query import RecallSettings
from munshi.settings import General, Settings
from munshi.store.log.codec import Codec
from munshi.store.log.log import Clock, Writer, system_clock
from munshi.store.store import TIMEOUT, Store

if TYPE_CHECKING:
    from munshi.indexes.indexes import Indexes
    from munshi.recall.pipeline import Pipeline


class Engine:
    """The parts of one store, each opened when it is first needed.

    The engine of a hook or the daemon is `tolerant`: it carries on after a bad setting and, unless
    it is also `patient`, waits only briefly for a lock.
    """

    def __init__(
        self,
        home: Home,
        environment: Mapping[str, str],
        *,
        plugins: Iterable[object] = (),
        clock: Clock = system_clock,
        echo: bool = False,
        tolerant: bool = False,
        patient: bool = False,
        pace: Pace = "easy",
    ) -> None:
        self.home, self.clock, self.environment = home, clock, environment
        self.diagnostics = Diagnostics(home.diagnostics, echo=echo)
        self.alarms = Alarms(home.alarms)
        tolerate = partial(self.diagnostics.report, "a bad setting was ignored")
        self.settings = Settings(home.config, environment, tolerate if tolerant else None)
        load = partial(Plugins, self.settings, self.diagnostics, tuple(plugins), pace)
        self.plugins, skipped = load(), self.settings.get(General).skip_plugins
        overridden = any(name.startswith("MUNSHI_") for name in environment)
        for_agent = overridden and self.in_agents_shell(environment)
        self.settings._declare(self.plugins.sections, for_agent=for_agent)
        if self.settings.get(General).skip_plugins != skipped:  # An agent's variable had set it.
            self.plugins = load()
            self.settings._declare(self.plugins.sections, for_agent=for_agent)
        self._timeout = 0.5 if tolerant and not patient else TIMEOUT
        self._opening = threading.RLock()
        self._store: Store | None = None
        self._indexes: Indexes | None = None
        self._tombstones: tuple[object, Tombstones] | None = None

    @property
    def store(self) -> Store:
        with self._opening:
            if self._store is None:
                codec, projections = Codec(self.plugins.event_types), self.plugins.projections
                self._store = Store(
                    self.home,
                    codec,
                    projections.values(),
                    self.diagnostics,
                    self.clock,
                    self._timeout,
                )
            return self._store

    @cached_property
    def embedder(self) -> Embedder | None:
        name = self.settings.get(General).embedder
        return None if name == "off" else choose(self.plugins.embedders, name, "embedder")

    @cached_property
    def extractors(self) -> Extractors:
        return Extractors(list(self.plugins.extractors.values()), self.diagnostics)

    @property
    def indexes(self) -> "Indexes":
        from munshi.indexes.indexes import Indexes  # numpy takes 100 ms, and capture needs none.

        with self._opening:
            if self._indexes is None or self._indexes.generation is not self.store.generation:
                embedder = None
                with self.diagnostics.guard("recall is by keywords alone"):
                    embedder = self.embedder
                self._indexes = Indexes(self.store.pinned(), embedder, self.diagnostics)
            return self._indexes

    def close(self) -> None:
        """Let go of the databases. Each closes once no engine in the process uses it."""
        self._store = self._indexes = None
        if sys.platform == "win32":
            gc.collect()  # Some are in cycles, and until they close their folder cannot be deleted.

    def in_agents_shell(self, environment: Mapping[str, str], *, server: bool = False) -> bool:
        """Say whether an agent ran this process, even if its host's plugin is skipped.

        For a `server`, the variables that a host sets when it starts one itself do not count.
        """
        agents = (*self.plugins.agents.values(), *self.plugins.skipped_agents())
        variables = {name for agent in agents for name in agent.shell_variables}
        variables -= {name for agent in agents if server for name in agent.server_variables}
        return any(map(environment.get, variables))

    def settings_notices(self) -> list[str]:
        """Return the notice, if any, that a new session shows about mistakes in the settings."""
        general = self.settings._reading(General)
        if "disabled" in general.doubted:
            cause = [*general.mistakes, *self.settings._mistakes()][0]
            return [f"nothing is recorded until the settings are mended: {cause} {cause.hint}"]
        if self.settings.get(General).disabled:
            return []
        problems = [*self.settings._mistakes(), *self.settings._unread(self.plugins.sections)]
        if not problems:
            return []
        return [f"a setting is not in effect (see `munshi doctor`): {problems[0]}"]

    def cleaned(self, turn: Turn, standing: Standing) -> Turn:
        return cleaned(turn, standing, self.settings.get(Review).headless)

    def aging(self, root: str, as_of: datetime | None = None) -> Aging:
        # Today's checkout says nothing about which files existed at an earlier time.
        folder = Path(root) if root and not as_of else None
        return Aging(as_of or self.clock(), folder, self.settings.get(Decay))

    def pipeline(self, store: Store, aging: Aging, loaded: Container[str] = ()) -> "Pipeline":
        from munshi.recall.pipeline import Pipeline

        runs = self.settings.get(RecallSettings).runs
        offered = self.plugins.stages.values()
        stages = [stage for stage in offered if runs(stage.name, stage.default)]
        return Pipeline(store, lambda: self.indexes, stages, aging, self.diagnostics, loaded)

    def tombstones(self, store: Store) -> Tombstones:
        """Return the tombstones that purges left. The object is cached until the next purge."""
        with store.read_head("purges") as rows:
            known, latest = self._tombstones, (rows.build, rows.get(PURGES) or 0)
            if known is None or known[0] != latest:
                known = self._tombstones = (latest, Tombstones(rows.scan(TOMBSTONES), self.clock))
        return known[1]

    def recognise(self, store: Store, checkout: Checkout) -> Project:
        """Return the project that a checkout belongs to, without writing anything."""
        with store.read_head("projects") as rows:
            return recognise(rows, checkout)

    def link(self, store: Store, writer: Writer, checkout: Checkout) -> Project:
        with store.read_head("projects") as rows:
            return link(writer, rows, checkout)

    def claims(self, root: str) -> ClaimPreparer:
        return ClaimPreparer(self.extractors, root, self.clock())

    @contextmanager
    def handler(
        self, store: Store, writer: Writer, scopes: Sequence[str], postings: Postings | None = None
    ) -> Iterator[BeliefHandler]:
        """Yield a belief handler that sees these scopes as they are at the head of the log."""
        with store.read_head("beliefs") as rows:
            review = self.settings.get(Review)
            yield BeliefHandler(rows, scopes, writer, self.extractors, review, postings)
