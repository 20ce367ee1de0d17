"""Starting dreams: now, when one is due, or whenever things go quiet."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import NamedTuple, Self

from msgspec.structs import replace

from munshi.base.errors import InputError
from munshi.base.files import locked, make_folder
from munshi.beliefs.notices import leave_notice
from munshi.beliefs.placing import hand_down
from munshi.beliefs.queries import list_beliefs
from munshi.caller import Caller
from munshi.dream.batches import backlog, unread
from munshi.dream.dreamer import Dream, Dreamer, Model
from munshi.dream.extracting import dream_with_extractors
from munshi.dream.journal import DreamSettings, health_here
from munshi.dream.prompt import read_answer
from munshi.dream.provider import ChatReply, ChatRequest, ProviderSettings, ask
from munshi.episodes import spool
from munshi.episodes.projection import tally
from munshi.plugins.registry import choose

_NIGHT_HOUR = 3


class Gate(NamedTuple):
    """How near a project is to its next automatic dream. The counts are of characters."""

    recorded: int
    new: int
    needed: int
    due: bool


def dream_now(caller: Caller, *, dry_run: bool = False) -> Dream:
    return _dream(caller, dry_run=dry_run, prompted=True)


def dream_if_due(caller: Caller) -> Dream | None:
    return _dream(caller, dry_run=False, prompted=False) if dream_gate(caller).due else None


def dream_without_model(caller: Caller) -> Dream:
    with _open_dreamer(caller, dry_run=False) as dreamer:
        return dream_with_extractors(dreamer)


def dreaming(caller: Caller, idle_seconds: float | None = None) -> "IdleDreams":
    engine = caller.engine

    def attempt() -> None:
        with engine.diagnostics.guard("a background dream failed"):
            dream_if_due(caller)

    seconds = idle_seconds or engine.settings.get(DreamSettings).idle_seconds
    return IdleDreams(lambda: engine.store.log.head(), attempt, seconds)


def dream_request(caller: Caller) -> ChatRequest | None:
    with _open_dreamer(caller, dry_run=False) as dreamer:
        return dreamer.next_request()


def hand_in(caller: Caller, answer: str, *, dry_run: bool = False) -> Dream:
    before = {belief.id for belief in list_beliefs(caller)}
    with _open_dreamer(caller, dry_run) as dreamer:
        dream = dreamer.hand_in(read_answer(ChatReply(answer)), caller.standing)
    for belief in list_beliefs(caller):
        if belief.author == "user" and belief.id not in before:
            leave_notice(caller.engine.home, belief)
    return dream


def try_provider(caller: Caller) -> str | None:
    if model := _chosen_model(caller):
        Dreamer(caller.engine, caller.project, "", caller.handling).greet(model)
    return model.name if model else None


def dream_gate(caller: Caller) -> Gate:
    engine, scopes = caller.engine, caller.project.scopes
    store, by_model = engine.store, bool(engine.settings.get(ProviderSettings).name)
    new = sum(backlog(store, scope, by_model=by_model).characters for scope in scopes)
    needed = engine.settings.get(DreamSettings).gate if by_model else 1  # Extractors are free.
    due = bool(new) and (not by_model or _model_is_due(caller, new >= needed))
    return Gate(tally(store, scopes).characters, new, needed, due)


def _dream(caller: Caller, *, dry_run: bool, prompted: bool) -> Dream:
    model = _chosen_model(caller)
    with _open_dreamer(caller, dry_run) as dreamer:
        return (
            dreamer.with_model(model, prompted=prompted)
            if model
            else dream_with_extractors(dreamer)
        )


def _model_is_due(caller: Caller, enough: bool) -> bool:
    """Say whether to ask the model: there is `enough` to read, or some has waited overnight.

    It is never due while it is backing off after a failure.
    """
    engine, store, scopes = caller.engine, caller.engine.store, caller.project.scopes
    with caller.rows("dreams") as rows:
        resumes, now = health_here(rows, engine.home.other_origins()).resumes, engine.clock()
    if resumes and now < resumes:
        return False
    night = now.astimezone().replace(hour=_NIGHT_HOUR, minute=0, second=0)
    night -= timedelta(days=night > now)
    firsts = (next(unread(store, scope, 1, by_model=True), None) for scope in scopes)
    overnight = any(
        episode.at < night for batch in firsts if batch for episode in batch.episodes[:1]
    )
    return overnight or enough


def _chosen_model(caller: Caller) -> Model | None:
    settings = caller.engine.settings.get(ProviderSettings)
    if not settings.name:
        return None
    provider = choose(caller.engine.plugins.providers, settings.name, "provider")
    settings = replace(settings, model=settings.model or provider.default_model)
    if not settings.model:
        raise InputError(
            "a provider is chosen, but no model.",
            hint="Run `munshi config set provider.model NAME`.",
        )
    name = f"{provider.name}/{settings.model}"
    return Model(name, partial(ask, provider, settings), provider.overhead)


@contextmanager
def _open_dreamer(caller: Caller, dry_run: bool) -> Iterator[Dreamer]:
    engine = caller.engine
    store = engine.store
    spool.drain(engine, store)
    make_folder(engine.home.path)
    with locked(engine.home.dream_lock, store.timeout):
        dreamer = Dreamer(engine, caller.project, caller.checkout.root, caller.handling, dry_run)
        yield dreamer
        for session in () if dry_run else sorted(dreamer.sessions):
            hand_down(engine, store, caller.checkout, session)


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
