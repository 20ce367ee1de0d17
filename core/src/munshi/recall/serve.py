"""Serving a briefing or a recall to an agent, and recording that it was served.

Hooks, `Conversation` and `Memory.recall` all come through here.
"""

from collections.abc import Container, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.episodes.model import Episode
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.recall.briefing import brief
from munshi.recall.lines import Budget, Item
from munshi.recall.query import Candidate, Query, Recall, RecallSettings, searchable
from munshi.recall.usage import BRIEFED, Occasion, serving
from munshi.recall.work import Threads, may_resume
from munshi.store.store import Store
from munshi.text.block import with_line

ASK_TO_SAVE = (
    "When the user states a rule, preference, correction or decision that should outlast this "
    "session, call Munshi's remember tool with their words as quote."
)
REMINDER = (
    "If this prompt holds a rule, preference or decision that should outlast the session, call "
    "Munshi's remember tool with the user's words as quote, and any belief that it replaces."
)
_ROOM_TO_ASK = 1000  # A smaller briefing has no characters to spare.


@dataclass(frozen=True)
class Recipient:
    """The conversation that is told something."""

    agent: str = ""
    audience: str = ""
    """Its session, and after a slash its subagent. An audience is told nothing twice."""
    max_bytes: int | None = None
    """The longest text that its host passes on whole."""
    loaded: Container[str] = ()
    """The texts that its host puts before the model by itself."""


@dataclass
class RecallServer:
    """Serves one recipient, who works in one checkout."""

    engine: Engine
    store: Store
    checkout: Checkout
    recipient: Recipient

    @cached_property
    def project(self) -> Project:
        return self.engine.recognise(self.store, self.checkout)

    def briefing(
        self, *, resumed: bool = False, budget: int | None = None, as_of: datetime | None = None
    ) -> Recall:
        """Choose what a session starts with. A `resumed` one is spared what it was told before."""
        recipient, aging = self.recipient, self.engine.aging(self.checkout.root, as_of)
        characters = self._settings.briefing_budget if budget is None else budget
        room = Budget(characters, recipient.max_bytes)
        briefed = resumed and self._briefed() is not None
        # A subagent never hears the user, and with capture off no quote could be checked.
        wanted = self.project.capture and not (briefed or as_of or "/" in recipient.audience)
        asks = wanted and room.room > _ROOM_TO_ASK and room.take(ASK_TO_SAVE)
        told = self.store.retry_if_replaced(
            lambda: brief(
                self.store.pinned(),
                self.project,
                self.checkout,
                aging,
                copy(room),
                audience=recipient.audience,
                resumed=resumed,
                briefed=briefed,
                loaded=recipient.loaded,
                as_of=as_of,
            )
        )
        return replace(told, text=with_line(told.text, ASK_TO_SAVE)) if asks and told.text else told

    def recall(
        self,
        text: str,
        *,
        purpose: Literal["prompt", "failure"] = "prompt",
        episodes: Sequence[Episode] = (),
        by_meaning: bool = True,
        budget: int | None = None,
        as_of: datetime | None = None,
        explain: bool = False,
        remind: bool = False,
        alongside: Sequence[Candidate] = (),
    ) -> Recall:
        """Choose what bears on a prompt or an error. `episodes` are those that just recorded it.

        With `remind`, the agent is also asked to save what the prompt settles. The lines that go
        out `alongside`, in a briefing, are not repeated.
        """
        recipient, aging = self.recipient, self.engine.aging(self.checkout.root, as_of)
        query = Query(
            text=searchable(text),
            purpose=purpose,
            scopes=self.project.sees,
            now=aging.now,
            root=self.checkout.root,
            branch=self.checkout.branch,
            mode="hybrid" if by_meaning else "keyword",
            kind=self._settings.kind,
            as_of=as_of,
            audience=recipient.audience or None,
            episodes=tuple(episode.id for episode in episodes),
            before=episodes[0].position - 1 if episodes else None,
        )
        room = Budget(self._settings.budget if budget is None else budget, recipient.max_bytes)
        pipeline = self.engine.pipeline(self.store, aging, recipient.loaded)
        reminds = remind and room.take(REMINDER)
        resumes = purpose == "prompt" and query.kind != "belief" and may_resume(query.text)
        thread = self.store.retry_if_replaced(lambda: self._thread(query)) if resumes else []
        told = pipeline.recall(query, room, explain=explain, leading=thread, alongside=alongside)
        return replace(told, text=with_line(told.text, REMINDER)) if reminds else told

    def is_briefed(self) -> bool:
        """Say whether the recipient has had a briefing since it was last emptied or resumed."""
        return bool(self._briefed())

    def has_recorded(self, occasion: Occasion, nonce: str) -> bool:
        return self.store.log.find(self._key(occasion, nonce)) is not None

    def record(self, told: Recall, occasion: Occasion, nonce: str = "", **details: object) -> bool:
        """Log what was served, without its text. Return false if it was logged before.

        One `nonce` is logged once for each occasion.
        """
        about = {"audience": self.recipient.audience, "agent": self.recipient.agent}
        event, scope = serving(told, occasion=occasion, **about, **details), self.project.id
        key = self._key(occasion, nonce) if nonce else None
        with self.store.writing() as writer:
            writer.append(event, scope, key=key)
            return bool(writer.entries)

    def _key(self, occasion: Occasion, nonce: str) -> bytes:
        return self.store.log.digest("served", nonce, occasion)

    def _briefed(self) -> bool | None:
        with self.store.read("usage") as rows:
            return rows.get(BRIEFED, self.recipient.audience)

    def _thread(self, query: Query) -> list[Item]:
        store = self.store.pinned()
        with store.read_head("beliefs") as rows:
            beliefs = BeliefReader(rows, self.project.sees, query.as_of)
            threads = Threads(store, self.project, self.checkout, query.now, beliefs)
            return threads.for_prompt(query.text, self.recipient.audience)

    @property
    def _settings(self) -> RecallSettings:
        return self.engine.settings.get(RecallSettings)
