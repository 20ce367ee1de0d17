"""What a hook does, in the daemon or in a process of its own: record, then recall."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from munshi import intake
from munshi.diagnostics import describe
from munshi.engine import Engine
from munshi.episodes import marks
from munshi.episodes.checkout import UNRECOGNISED, Checkout, inspect
from munshi.episodes.model import MOST_CHARS, Turn
from munshi.errors import BusyError, InputError, RenewedError, StoreError
from munshi.hook import client
from munshi.hook.request import PROBE, Request
from munshi.hook.teller import Teller
from munshi.plugins.agent import Agent, Moment
from munshi.plugins.registry import choose
from munshi.settings import General
from munshi.text.block import one_line
from munshi.text.redaction import redact

_PATIENCE = 0.25  # For each lock. A hook meets a few, and has under two seconds in all.


@dataclass
class Handler:
    """Never raises. A failure is recorded, and the agent gets whatever was ready."""

    engine: Engine
    request: Request
    deadline: float
    """When the client stops listening. What it never hears does not count as told."""
    by_meaning: bool
    moment: Moment | None = None
    checkout: Checkout | None = None
    _notices: list[str] = field(default_factory=list)
    _episodes: tuple[str, ...] = ()

    def answer(self) -> str:
        engine, request = self.engine, self.request
        with engine.diagnostics.guard(f"a hook for {request.agent} failed"):
            if request.payload == PROBE:
                return self._probed()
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
            working = Path(request.folder, moment.folder or "")
            checkout = self.checkout = inspect(Path(moment.project) if moment.project else working)
            turns, blocks = list(filter(None, moment.turns)), list[str]()
            # A late briefing comes before the capture, or it would say that work stopped here.
            if moment.wants == "recall" and agent.briefs_with_prompt and turns:
                blocks.append(self._tell(agent, moment, checkout, None))
            if turns:
                self._capture(agent, moment, turns, checkout, working)
            if moment.wants == "briefing" or (moment.wants and turns):
                about = turns[0] if moment.wants == "recall" else None
                blocks.append(self._tell(agent, moment, checkout, about))
            if moment.wants == "briefing" and not moment.subagent:
                with engine.diagnostics.guard("the user was not told of a failure"):
                    self._notices[:0] = engine.alarms.untold()
            context = "\n".join(filter(None, blocks))
            notice = one_line(f"Munshi: {'; '.join(self._notices)}", 400) if self._notices else ""
            return agent.answer(moment, context, notice) if context or notice else ""
        return ""

    def _probed(self) -> str:
        """Go as far as a prompt would, short of recording anything."""
        engine, problem = self.engine, ""
        try:
            choose(engine.plugins.agents, self.request.agent, "agent")
            store = engine.store.hurried(_PATIENCE)
            with store.writing("projects", "beliefs"):
                engine.recognise(store, inspect(Path(self.request.folder)))
        except Exception as error:
            problem = describe(error)
        if engine.settings.get(General).disabled:
            problem = "the `disabled` setting is on."
        return json.dumps({"home": str(engine.home.path), "problem": problem})

    def _capture(
        self, agent: Agent, moment: Moment, heard: list[Turn], checkout: Checkout, working: Path
    ) -> None:
        engine = self.engine
        here = inspect(working) if moment.project and Path(moment.project) != working else checkout
        said = datetime.fromtimestamp(self.request.started, UTC)
        about = {"session": moment.session, "agent": agent.name, "at": said, "branch": here.branch}
        turns = [
            engine.cleaned(
                replace(turn, folder=here.folder, files=_within(turn, here, checkout), **about),
                "user",
            )
            for turn in heard
        ]
        if any(len(turn.text) > MOST_CHARS for turn in heard):
            engine.diagnostics.report("a turn was cut", f"it ran past {MOST_CHARS:,} characters")
        nonce = self.request.nonce
        if moment.stamp:
            same = (agent.name, moment.session, moment.stamp, *(turn.text for turn in turns))
            nonce = hashlib.sha256(repr(same).encode()).hexdigest()
        capture = intake.Capture(checkout.visiting(here), tuple(t for t in turns if t.text), nonce)
        if not capture.turns:
            return
        try:
            store = engine.store.hurried(_PATIENCE)
            project = engine.recognise(store, capture.checkout)
            if checkout.trouble and (project.capture or project.undecided):
                engine.diagnostics.report(UNRECOGNISED, checkout.trouble)
            if project.undecided:
                intake.spool(engine, capture, undecided=True)
            elif project.capture:
                intake.drain(engine, store)
                late = time.time() > self.deadline  # A purge may have come in between.
                receipt = intake.record(engine, store, capture, waited=late)
                self._notices += receipt.notices
                self._episodes = tuple(episode.id for episode in receipt.episodes)
            else:
                with engine.diagnostics.guard("a session was not marked as kept out"):
                    marks.mark(store, capture.turns)
        except Exception as error:
            intake.spool(engine, capture)
            engine.diagnostics.report("a capture waits in the spool", error)

    def _tell(self, agent: Agent, moment: Moment, checkout: Checkout, about: Turn | None) -> str:
        """Recall for a turn or, with none, a briefing."""
        engine, audience = self.engine, "/".join(filter(None, (moment.session, moment.subagent)))
        with engine.diagnostics.guard("an agent went without its memory"):
            store = engine.store.hurried(_PATIENCE)
            teller = Teller(
                engine,
                store,
                agent,
                checkout,
                redact(audience, 300),
                self.request.nonce,
                self.request.started,
                self.deadline,
            )
            if about:
                return teller.recall(about, self._episodes, by_meaning=self.by_meaning)
            try:
                text = teller.brief(moment)
            except StoreError as error:
                if not isinstance(error, BusyError | RenewedError):
                    engine.alarms.sound(
                        "store", f"the store is failing (see `munshi doctor`): {error}"
                    )
                raise
            self._notices += teller.notices
            return text
        return ""


def _decoded(payload: bytes) -> dict[str, object]:
    if payload == client.TOO_LONG:
        raise InputError(
            f"its input was over {client.MOST_BYTES >> 20} MB, so it was not recorded.",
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


def _within(turn: Turn, *checkouts: Checkout) -> tuple[str, ...]:
    """Its files, relative to the project where they lie inside it."""
    roots = [
        each.root for each in checkouts if set(each.fingerprints) & set(checkouts[-1].fingerprints)
    ]

    def shortened(file: str) -> str:
        try:
            path = Path(file).resolve() if Path(file).is_absolute() else Path(file)
        except (OSError, ValueError, RuntimeError):  # A model may name any path, or a link's loop.
            return file
        inside = (path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root))
        return next(inside, file)

    return tuple(map(shortened, turn.files))
