"""Starting dreams: now, when one is due, or whenever things go quiet."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import NamedTuple, Self

from munshi.base.errors import InputError
from munshi.base.files import locked, make_folder
from munshi.dream.batches import backlog, unread
from munshi.dream.dreamer import Dream, Dreamer, Model
from munshi.dream.extracting import dream_with_extractors
from munshi.dream.journal import DreamSettings, health_here
from munshi.dream.prompt import read_answer
from munshi.dream.provider import ChatReply, ChatRequest, ProviderSettings, ask
from munshi.episodes import capture as intake
from munshi.episodes.projection import tally
from munshi.memory.base import Base
from munshi.plugins.registry import choose

_NIGHT_HOUR = 3


class Gate(NamedTuple):
    """The counts are of characters."""

    recorded: int
    new: int
    needed: int
    due: bool


class Dreaming(Base):
    def dream(self, *, dry_run: bool = False) -> Dream:
        """Consolidate all that is new here: with the chosen model, or else with the extractors.

        A dry run changes no belief, though it does ask the model and so spends tokens.
        """
        return self._dream(dry_run=dry_run, prompted=True)

    def dream_if_due(self) -> Dream | None:
        """Dream if there is enough that is new, or it has waited overnight."""
        return self._dream(dry_run=False, prompted=False) if self.dream_gate().due else None

    def dreaming(self, idle_seconds: float | None = None) -> "IdleDreams":
        """For a long-running loop: `with` or `async with` this, and due dreams run when idle."""
        engine = self._engine

        def attempt() -> None:
            with engine.diagnostics.guard("an idle dream failed"):
                self.dream_if_due()

        seconds = idle_seconds or engine.settings.get(DreamSettings).idle_seconds
        return IdleDreams(lambda: engine.store.log.head(), attempt, seconds)

    def dream_request(self) -> ChatRequest | None:
        """The next batch, for an agent that would rather distil it itself."""
        with self._dreamer(dry_run=False) as dreamer:
            return dreamer.next_request()

    def hand_in(self, answer: str, *, dry_run: bool = False) -> Dream:
        """Apply an answer to `dream_request`, under the same checks as a model's."""
        with self._dreamer(dry_run) as dreamer:
            return dreamer.hand_in(read_answer(ChatReply(answer)), self._standing)

    def try_provider(self) -> str | None:
        """Ask the chosen model for a few tokens, and return its name. None if there is none."""
        if model := self._model():
            Dreamer(self._engine, self.project, "", self._handling).greet(model)
        return model.name if model else None

    def _dream(self, *, dry_run: bool, prompted: bool) -> Dream:
        model = self._model()
        with self._dreamer(dry_run) as dreamer:
            return (
                dreamer.with_model(model, prompted=prompted)
                if model
                else dream_with_extractors(dreamer)
            )

    def dream_gate(self) -> Gate:
        """How much is new here, and whether that calls for a dream."""
        engine, scopes = self._engine, self.project.scopes
        store, by_model = engine.store, bool(engine.settings.get(ProviderSettings).name)
        new = sum(backlog(store, scope, by_model=by_model).characters for scope in scopes)
        needed = engine.settings.get(DreamSettings).gate if by_model else 1  # Extractors are free.
        due = bool(new) and (not by_model or self._model_is_due(new >= needed))
        return Gate(tally(store, scopes).characters, new, needed, due)

    def _model_is_due(self, enough: bool) -> bool:
        engine, store, scopes = self._engine, self._engine.store, self.project.scopes
        with self.rows("dreams") as rows:
            resumes, now = health_here(rows, engine.home.other_origins()).resumes, engine.clock()
        if resumes and now < resumes:
            return False
        night = now.astimezone().replace(hour=_NIGHT_HOUR, minute=0, second=0)
        night -= timedelta(days=night > now)
        firsts = (next(unread(store, scope, 1, by_model=True), None) for scope in scopes)
        overnight = any(each.at < night for batch in firsts if batch for each in batch.episodes[:1])
        return overnight or enough

    def _model(self) -> Model | None:
        settings = self._engine.settings.get(ProviderSettings)
        if not settings.name:
            return None
        provider = choose(self._engine.plugins.providers, settings.name, "provider")
        if not settings.model:
            raise InputError(
                "a provider is chosen, but no model.",
                hint="Run `munshi config set provider.model NAME`.",
            )
        return Model(f"{provider.name}/{settings.model}", partial(ask, provider, settings))

    @contextmanager
    def _dreamer(self, dry_run: bool) -> Iterator[Dreamer]:
        engine = self._engine
        store = engine.store
        intake.drain(engine, store)
        make_folder(engine.home.path)
        with locked(engine.home.dream_lock, store.timeout):
            yield Dreamer(engine, self.project, self._checkout.root, self._handling, dry_run)


class IdleDreams:
    """A thread that dreams once the log has stood still for a while."""

    def __init__(self, head: Callable[[], int], dream: Callable[[], None], seconds: float) -> None:
        self._head, self._dream, self._seconds = head, dream, seconds
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="munshi-dreams", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.__exit__)

    def _watch(self) -> None:
        seen = self._head()
        while not self._leaving.wait(self._seconds):
            if self._head() == seen:
                self._dream()
            seen = self._head()
