"""What a hook tells an agent, and the record of having told it."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from munshi.beliefs.inbox import waiting
from munshi.beliefs.reader import BeliefReader
from munshi.dream.journal import health_here
from munshi.dream.provider import ProviderSettings
from munshi.engine import Engine
from munshi.episodes.calls import error_in
from munshi.episodes.checkout import Checkout
from munshi.episodes.model import Turn
from munshi.episodes.projects import Project
from munshi.errors import MunshiError
from munshi.plugins.agent import Agent, Moment
from munshi.recall.briefing import brief
from munshi.recall.lines import Budget
from munshi.recall.loaded import Loaded
from munshi.recall.query import Query, Recall, RecallSettings, searchable
from munshi.recall.usage import BRIEFED, WARNED, Occasion, serving
from munshi.store import Store


@dataclass
class Teller:
    engine: Engine
    store: Store
    agent: Agent
    checkout: Checkout
    audience: str
    nonce: str
    started: float
    deadline: float
    notices: list[str] = field(default_factory=list)
    """For the user."""

    def brief(self, moment: Moment) -> str:
        fresh = moment.wants == "briefing" and moment.fresh
        if self.agent.briefs_with_prompt and moment.wants == "briefing":
            return self._served(Recall(), "reset", fresh=fresh)
        if moment.wants == "recall":
            with self.store.read("usage") as rows:
                if rows.get(BRIEFED, self.audience):
                    return ""
        budget = Budget(self._settings.briefing_budget, self._most_bytes)
        present, spared = self.engine.present(self.checkout.root), None if fresh else self.audience
        recall = brief(
            self.store, self._project, present, budget, audience=spared, loaded=self._loaded
        )
        warned = "" if moment.subagent else self._greet()
        return self._served(recall, "briefing", fresh=fresh, warned=warned)

    def recall(self, about: Turn, episodes: tuple[str, ...], *, by_meaning: bool) -> str:
        wording = error_in(about) if about.role == "tool" else about.text
        if not wording:
            return ""
        present = self.engine.present(self.checkout.root)
        query = Query(
            text=searchable(wording),
            purpose="failure" if about.role == "tool" else "prompt",
            scopes=self._project.sees,
            now=present.now,
            root=self.checkout.root,
            branch=self.checkout.branch,
            mode="hybrid" if by_meaning else "keyword",
            kind=self._settings.kind,
            audience=self.audience,
            episodes=episodes,
        )
        budget = Budget(self._settings.budget, self._most_bytes)
        recall = self.engine.pipeline(self.store, present, self._loaded).recall(query, budget)
        if query.purpose == "failure":
            return recall.text and self._served(recall, "failure")
        return self._served(recall, "prompt")

    @cached_property
    def _project(self) -> Project:
        return self.engine.recognise(self.store, self.checkout)

    @property
    def _loaded(self) -> Loaded:
        return Loaded(lambda: self.agent.instructions(Path(self.checkout.root)))

    @property
    def _most_bytes(self) -> int:
        """Where a briefing and a recall can arrive as one, they share the host's cap."""
        most = self.agent.most_bytes
        return (most - 1) // 2 if self.agent.briefs_with_prompt else most

    @property
    def _settings(self) -> RecallSettings:
        return self.engine.settings.get(RecallSettings)

    def _served(self, recall: Recall, occasion: Occasion, **more: object) -> str:
        if time.time() < self.deadline or occasion == "reset":
            about = {"audience": self.audience, "agent": self.agent.name, "occasion": occasion}
            more["milliseconds"] = max(1, round(1000 * (time.time() - self.started)))
            key, scope = self.store.log.digest("served", self.nonce, occasion), self._project.id
            try:
                with self.store.writing() as writer:
                    writer.append(serving(recall, **about, **more), scope, key=key)
            except MunshiError as error:
                unrecorded = "an injection was not recorded, and may be repeated"
                self.engine.diagnostics.report(unrecorded, error)
        return recall.text

    def _greet(self) -> str:
        """Returns the name of the lasting failure that the user is told of, if any."""
        with self.store.read("beliefs") as rows:
            if count := len(waiting(BeliefReader(rows, self._project.sees))):
                waits = "proposal waits" if count == 1 else "proposals wait"
                self.notices.append(f"{count} {waits} for you in `munshi inbox`")
        with self.store.read("dreams") as dreams, self.store.read("usage") as usage:
            health = health_here(dreams, self.engine.home.other_origins())
            if health.failures and self.engine.settings.get(ProviderSettings).name:
                spell = f"dreams since {health.succeeded}"
                if not usage.get(WARNED, spell):
                    self.notices.append(f"dreams are failing (see `munshi doctor`): {health.cause}")
                    return spell
        return ""
