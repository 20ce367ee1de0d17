"""What a hook does, in the daemon or in a process of its own: record, then recall."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from munshi.agents.agent import Agent, Moment
from munshi.agents.responder import HOOK_LOCK_TIMEOUT, Delivery, Responder
from munshi.base.errors import BusyError, InputError, StoreError
from munshi.beliefs.placing import UNPLACED, hand_down, reclaim
from munshi.beliefs.recheck import recheck
from munshi.diagnostics import describe
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.request import PROBE, Request
from munshi.plugins.registry import choose
from munshi.projects.checkout import Checkout, inspect
from munshi.settings import General
from munshi.store.store import Store
from munshi.text.block import one_line

_RECHECK_SECONDS = 0.3
_LOOK_BACK = 400  # Episodes. A dream reads the rest of a longer session.


@dataclass
class Handler:
    """The handler of one hook's request.

    It never raises. A failure is recorded, and the agent gets whatever was ready.
    """

    engine: Engine
    request: Request
    deadline: float
    """When the client stops listening. An answer that comes later does not count as served."""
    by_meaning: bool
    moment: Moment | None = None
    checkout: Checkout | None = None
    _notices: list[str] = field(default_factory=list)

    def answer(self) -> str:
        """Return the hook's output, or "" if there is nothing to say."""
        engine, request = self.engine, self.request
        with engine.diagnostics.guard(f"a hook for {request.agent} failed"):
            if request.payload == PROBE:
                return self._answer_probe()
            if disabled := engine.settings.get(General).disabled:
                sessions = client.sessions_in(request.payload)
                client.mark_declined(str(engine.home.path), sessions, request.started)
                if not engine.settings_notices():
                    return ""
            agent = choose(engine.plugins.agents, request.agent, "agent")
            moment = self.moment = agent.read(_decoded(request.payload), request.variables)
            if moment is None:
                return ""
            if moment.wants == "briefing" and not moment.subagent:
                with engine.diagnostics.guard("the settings were not checked"):
                    self._notices += engine.settings_notices()
            if disabled:
                notice = one_line(f"Munshi: {self._notices[0]}", 400) if self._notices else ""
                return notice and agent.answer(moment, "", notice)
            context = self._respond(agent, moment)
            if moment.wants == "briefing" and not moment.subagent:
                with engine.diagnostics.guard("the user was not told of a failure"):
                    self._notices[:0] = engine.alarms.untold()
            notice = one_line(f"Munshi: {'; '.join(self._notices)}", 400) if self._notices else ""
            return agent.answer(moment, context, notice) if context or notice else ""
        return ""

    def _answer_probe(self) -> str:
        """Answer `munshi doctor`: go as far as a prompt would, short of recording anything."""
        engine, problem = self.engine, ""
        try:
            choose(engine.plugins.agents, self.request.agent, "agent")
            store = engine.store.with_timeout(HOOK_LOCK_TIMEOUT)
            with store.writing("projects", "beliefs"):
                engine.recognise(store, inspect(Path(self.request.folder)))
        except Exception as error:
            problem = describe(error)
        if engine.settings.get(General).disabled:
            problem = "the `disabled` setting is on."
        return json.dumps({"home": str(engine.home.path), "problem": problem})

    def _respond(self, agent: Agent, moment: Moment) -> str:
        request = self.request
        working = Path(request.folder, moment.folder or "")
        top = Path(moment.project or working)
        checkout = self.checkout = inspect(top)
        if moment.wants == "briefing" and not moment.subagent:
            recheck(self.engine, checkout, _RECHECK_SECONDS, HOOK_LOCK_TIMEOUT)
            with self.engine.diagnostics.guard(UNPLACED), suppress(StoreError):
                reclaim(self.engine, self._store, checkout)
        delivery = Delivery(
            nonce=request.nonce,
            at=datetime.fromtimestamp(request.started, UTC),
            by_meaning=self.by_meaning,
            from_hook=True,
            deadline=self.deadline,
        )
        responder = Responder(self.engine, agent, moment, delivery, checkout, self._notices)
        is_elsewhere = top != working and (any(moment.turns) or moment.action)
        context = responder.respond(inspect(working) if is_elsewhere else checkout, working)
        if any(episode.role == "assistant" for episode in responder.episodes):
            with self.engine.diagnostics.guard(UNPLACED), suppress(BusyError):  # A dream retries.
                session = responder.episodes[0].session
                hand_down(self.engine, self._store, checkout, session, _LOOK_BACK)
        return context

    @property
    def _store(self) -> Store:
        return self.engine.store.with_timeout(HOOK_LOCK_TIMEOUT)


def _decoded(payload: bytes) -> dict[str, object]:
    if payload == client.TOO_LONG:
        raise InputError(
            f"its input was over {client.MAX_BYTES >> 20} MB, so it was not recorded.",
            hint="Give the agent a text of that size as a file.",
        )
    try:
        # Not msgspec, which refuses the lone surrogates that JavaScript hosts can send.
        decoded = json.loads(payload.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        decoded = None
    if not isinstance(decoded, dict):
        raise InputError(
            f"its input, of {len(payload)} bytes, is not a JSON object.",
            hint="A hook is for the agent to run. To record by hand, use `munshi log`.",
        )
    return decoded
