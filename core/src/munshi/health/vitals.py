"""What can be said of Munshi's health at a glance, without asking a model or writing anything."""

import re
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import msgspec

from munshi.base.errors import MunshiError
from munshi.base.files import replace_file
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.diagnostics import Problem, describe
from munshi.dream import actions as dream_actions
from munshi.dream import journal
from munshi.dream.batches import unread
from munshi.dream.dreamer import Model
from munshi.dream.prompt import estimate_tokens, request_for
from munshi.dream.provider import ProviderError
from munshi.health.check import Sign
from munshi.recall.usage import LAST_HOOK

_NEARLY_SPENT = 0.95  # Of the daily cap.
_BELIEFS_SHOWN = 30  # About so many go into a dream's request.
_REFUSAL = re.compile(r"(.*?) (?:answered (\d+)|did not answer): (.*)")


class Vitals(msgspec.Struct, frozen=True, kw_only=True):
    """The result of `Memory.vitals`. It is about the whole store, on this machine."""

    provider: Sign
    """How the chat model's last request went, whether a dream or a test sent it."""
    spend: Sign
    """Today's tokens, with a remedy if the daily cap holds dreams back."""
    parked: int
    """How many batches of turns wait because the model gave no usable answer."""
    embedder: str | None
    """The name of the chosen embedder, whether or not it works."""
    heard: dict[str, datetime]
    """When each agent's hook last answered a prompt or a session's start."""
    problems: list[Problem]
    """The failures of the last day that Munshi carried on after."""


class _Test(msgspec.Struct):
    """The outcome of the last test of the chat model."""

    at: datetime
    model: str
    detail: str
    remedy: str = ""


def vitals(caller: Caller) -> Vitals:
    engine = caller.engine
    elsewhere, heard = engine.home.other_origins(), dict[str, datetime]()
    with caller.rows("dreams") as rows:
        health, parked = journal.health_here(rows, elsewhere), journal.parked_here(rows, elsewhere)
        spent = journal.spent_on(rows, engine.clock())
    with caller.rows("usage") as rows:
        for agent in engine.plugins.agents:
            if times := [at for by, at in rows.scan(LAST_HOOK, agent) if by not in elsewhere]:
                heard[agent] = max(times)
    try:
        model = dream_actions._chosen_model(caller)
        provider = _last_request(caller, model, health)
    except MunshiError as error:
        model, provider = None, Sign(describe(error), error.hint)
    return Vitals(
        provider=provider,
        spend=_spend(caller, model, spent),
        parked=len(parked),
        embedder=engine.embedder.name if engine.embedder else None,
        heard=heard,
        problems=engine.diagnostics.since(engine.clock() - timedelta(days=1)),
    )


def try_provider(caller: Caller) -> str | None:
    """Test the chat model, and keep the outcome, so that `vitals` need not ask again."""
    if not (model := dream_actions._chosen_model(caller)):
        return None

    def keep(detail: str, remedy: str = "") -> None:
        test = _Test(caller.engine.clock(), model.name, detail, remedy)
        with caller.engine.diagnostics.guard("the test of the model was not noted"):
            replace_file(_test_file(caller), msgspec.json.encode(test))

    try:
        dream_actions.try_provider(caller)
    except MunshiError as error:
        keep(describe(error), error.hint)
        raise
    keep(f"{model.name} answers")
    return model.name


def _last_request(caller: Caller, model: Model | None, health: journal.Health) -> Sign:
    if not model:
        return Sign("no model is chosen, so Munshi learns by its built-in rules")
    dreamt, test = health.failed or health.succeeded, _last_test(caller)
    if test and test.model == model.name and not (dreamt and dreamt > test.at):
        return Sign(test.detail, test.remedy)
    if health.failures and (refusal := _REFUSAL.match(health.cause)):
        provider, status, detail = refusal.groups()
        if not status:  # Each provider has remedies of its own for this, which the log lacks.
            return Sign(health.cause, "Run `munshi doctor`, which tests it and names the remedy.")
        return Sign(health.cause, ProviderError(provider, int(status), detail).hint)
    return Sign(f"{model.name} answers" if dreamt else f"{model.name} has not been asked yet")


def _last_test(caller: Caller) -> _Test | None:
    try:
        return msgspec.json.decode(_test_file(caller).read_bytes(), type=_Test)
    except (FileNotFoundError, msgspec.DecodeError):  # The next test writes it afresh.
        return None


def _test_file(caller: Caller) -> Path:
    return caller.engine.home.path / "provider-test.json"


def _spend(caller: Caller, model: Model | None, spent: int) -> Sign:
    cap = caller.engine.settings.get(journal.DreamSettings).daily_tokens
    used = f"{spent:,} of the daily cap of {cap:,} tokens are spent"
    raising = "the cap with `munshi config set dream.daily_tokens NUMBER`."
    if not model:
        return Sign(used)
    needed = _next_request(caller, model, cap - spent)
    if spent < _NEARLY_SPENT * cap and spent + needed <= cap:
        return Sign(used)
    detail = f"dreams have stopped: {used}"
    detail += f", and the next one may need {needed:,}" * bool(needed)
    if needed > cap or not cap:
        return Sign(detail, f"Raise {raising}")
    return Sign(detail, f"Wait until tomorrow (UTC), or raise {raising}")


def _next_request(caller: Caller, model: Model, left: int) -> int:
    """Estimate the dearest next request of any project, or return 0 if `left` is plenty."""
    store, settings = caller.engine.store, caller.engine.settings.get(journal.DreamSettings)
    if left > 2 * (settings.batch_chars + settings.reply_tokens + model.overhead) + 10_000:
        return 0
    costs = [0]
    for project in caller.projects():
        for scope in project.scopes:
            if batch := next(unread(store, scope, settings.batch_chars, by_model=True), None):
                with caller.rows("beliefs") as rows:
                    live = (b for b in BeliefReader(rows, project.sees).all() if not b.ended)
                    held = list(islice(live, _BELIEFS_SHOWN))
                request = request_for(batch, held, [], settings.reply_tokens)
                costs.append(estimate_tokens(request) + model.overhead)
    return max(costs)
