"""What a hook does, in the daemon or in a process of its own: record, then recall."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from munshi.agents.agent import Agent, Moment
from munshi.agents.command.offer import is_offered, pointing
from munshi.agents.command.pause import is_paused
from munshi.agents.responder import HOOK_LOCK_TIMEOUT, Delivery, Responder
from munshi.base.errors import BusyError, InputError, StoreError
from munshi.beliefs.placing import UNPLACED, hand_down, reclaim
from munshi.beliefs.recheck import recheck
from munshi.diagnostics import describe
from munshi.engine import Engine
from munshi.episodes.model import Turn
from munshi.health.check import SWITCHED_OFF
from munshi.hook import client, relay
from munshi.hook.request import PROBE, Request
from munshi.plugins.registry import choose
from munshi.projects.checkout import Checkout, inspect
from munshi.settings import General
from munshi.store.store import Store
from munshi.text.block import one_line

_RECHECK_SECONDS = 0.3
_QUOTED = re.compile(r"(?=: (?!`munshi ))")  # What follows a colon in a notice is someone's words.
_LOOK_BACK = 400  # Episodes. A dream reads the rest of a longer session.


@dataclass
class Handler:
    """The handler of one hook's request.

    It never raises. A failure is recorded, and the agent gets whatever was ready.
    """

    engine: Engine
    request: Request
    deadline: float
    """When the client stops listening. An answer that comes later is logged as late."""
    by_meaning: bool
    afterwards: list[Callable[[], object]] | None = None
    """Where to put work that can wait until the answer has been sent."""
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
                sessions = relay.sessions_in(request.payload)
                relay.mark_declined(str(engine.home.path), sessions, request.started)
                if not engine.settings_notices():
                    return ""
            agent = choose(engine.plugins.agents, request.agent, "agent")
            payload = _decoded(request.payload)
            moment = self.moment = agent.read(payload, request.variables)
            if moment is None:
                return ""
            if not disabled and (prompt := _command_in(moment, agent)) and self._offers(agent):
                return self._answer_command(agent, moment, prompt, payload)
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
                if is_paused(engine.home, moment.session):
                    self._notices.insert(0, f"recording is paused until `{agent.command} resume`")
            self._point_to_command(agent)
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
            problem = SWITCHED_OFF
        return json.dumps({"home": str(engine.home.path), "problem": problem})

    def _answer_command(
        self, agent: Agent, moment: Moment, prompt: Turn, payload: dict[str, object]
    ) -> str:
        # Other hooks need none of its imports.
        from munshi.agents.command.typed import TypedCommand

        checkout = self.checkout = inspect(self._top)
        typed = TypedCommand(self.engine, agent, moment, prompt, payload, self._delivery, checkout)
        return agent.reply(moment, typed.answer())

    def _offers(self, agent: Agent) -> bool:
        with self.engine.diagnostics.guard(f"it is not known whether {agent.command} is installed"):
            return is_offered(self.engine.home, agent, self._top)
        return False

    def _point_to_command(self, agent: Agent) -> None:
        if any("`munshi " in notice for notice in self._notices) and self._offers(agent):
            parts = (_QUOTED.split(notice, maxsplit=1) for notice in self._notices)
            self._notices = [pointing(own, agent) + "".join(quoted) for own, *quoted in parts]

    def _respond(self, agent: Agent, moment: Moment) -> str:
        working, top = self._working, self._top
        checkout = self.checkout = inspect(top)
        if moment.wants == "briefing" and not moment.subagent:
            recheck(self.engine, checkout, _RECHECK_SECONDS, HOOK_LOCK_TIMEOUT)
            with self.engine.diagnostics.guard(UNPLACED), suppress(StoreError):
                reclaim(self.engine, self._store, checkout)
        responder = Responder(self.engine, agent, moment, self._delivery, checkout, self._notices)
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

    @property
    def _working(self) -> Path:
        """The folder that the agent is in."""
        return Path(self.request.folder, (self.moment and self.moment.folder) or "")

    @property
    def _top(self) -> Path:
        """The folder that the session began in."""
        return Path((self.moment and self.moment.project) or self._working)

    @property
    def _delivery(self) -> Delivery:
        return Delivery(
            nonce=self.request.nonce,
            at=datetime.fromtimestamp(self.request.started, UTC),
            by_meaning=self.by_meaning,
            from_hook=True,
            deadline=self.deadline,
            afterwards=self.afterwards,
        )


def _command_in(moment: Moment, agent: Agent) -> Turn | None:
    """Find a prompt that is the host's command and no more. In a longer text it is only quoted."""
    for turn in moment.turns:
        if turn and turn.role == "user" and turn.text.split(maxsplit=1)[:1] == [agent.command]:
            return turn if len(turn.text.strip().splitlines()) == 1 else None
    return None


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
