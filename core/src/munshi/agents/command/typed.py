"""Recognising the command in a prompt, checking that a person typed it, and answering it."""

import hashlib
import time
from dataclasses import dataclass
from typing import Any, NoReturn

from munshi.agents.agent import Agent, Moment
from munshi.agents.command.offer import pointing, verbs_of
from munshi.agents.command.pause import is_paused
from munshi.agents.command.verbs import VERBS, Asking
from munshi.agents.responder import Delivery
from munshi.base.errors import InputError, MunshiError, StoreError, did_you_mean
from munshi.base.files import locked, replace_file
from munshi.caller import Caller
from munshi.diagnostics import describe
from munshi.engine import Engine
from munshi.episodes.model import Turn
from munshi.projects.checkout import Checkout
from munshi.text.block import one_line

_LOCK_SECONDS = 1.0
_ELSEWHERE = "Type it yourself at the agent's own prompt, or use `munshi` in a terminal."


@dataclass(frozen=True)
class TypedCommand:
    """A prompt that is the command. It is answered, and is neither recorded nor sent on."""

    engine: Engine
    agent: Agent
    moment: Moment
    prompt: Turn
    payload: dict[str, Any]
    delivery: Delivery
    checkout: Checkout

    def answer(self) -> str:
        """Carry the command out, and return the text for the person. A failure is told too."""
        try:
            return "\n".join(self._run())
        except MunshiError as error:
            if isinstance(error, StoreError):
                self.engine.diagnostics.report(f"{self.agent.command} failed", error)
            problem, hint = str(error), error.hint
        except Exception as error:
            self.engine.diagnostics.report(f"{self.agent.command} failed", error)
            problem, hint = describe(error), "See `munshi doctor`."
        return f"Munshi: {one_line(problem, 400)}\n{pointing(one_line(hint, 400), self.agent)}"

    def _run(self) -> list[str]:
        command, *words = self.prompt.text.split()
        if not self._is_a_persons():
            raise InputError(
                f"only a person can use {command}, and this seems to come from an agent, a "
                "script or a schedule. Nothing was done.",
                hint=_ELSEWHERE,
            )
        name, verbs = words.pop(0).lower() if words else "help", verbs_of(self.agent)
        name = "beliefs" if name == "list" else name
        if name in ("help", "--help", "-h"):
            return self._help()
        if name not in VERBS:
            hint = f"{did_you_mean(name, verbs)}`{command}` alone lists what it can do."
            raise InputError(f"{command} has no {name[:40]!r}.", hint=hint)
        if name not in verbs:
            raise InputError(
                f"{self.agent.title} does not show who sent a prompt, so {command} only lists.",
                hint="Make changes with `munshi` in a terminal.",
            )
        if not (verb := VERBS[name]).accepts(len(words)):
            usage = " ".join(filter(None, (command, name, verb.takes)))
            raise InputError("nothing was done.", hint=f"Type `{usage}`.")
        caller = Caller(self.engine, self.checkout, "user", _no_memory)
        asking = Asking(caller, self.moment.session, command, words)
        return self._undo_once(asking) if name == "undo" and not words else verb.run(asking)

    def _is_a_persons(self) -> bool:
        """Say whether a person typed it. `review.headless` does not count: agents start scripts."""
        prompt = self.prompt
        is_relayed = prompt.headless or prompt.standing not in (None, "user")
        return not (is_relayed or self.moment.subagent) and self.agent.was_typed(self.payload)

    def _undo_once(self, asking: Asking) -> list[str]:
        """Undo the last change. Of all verbs, only this would do more if it ran twice.

        A hook may be wired twice, and a person who sees no answer types the command again.
        """
        home, moment = self.engine.home, self.moment
        same = (self.agent.name, moment.session, moment.stamp or self.delivery.nonce)
        key = hashlib.sha256(ascii(same).encode()).hexdigest().encode()
        with locked(home.undo_lock, _LOCK_SECONDS):
            if home.last_undo.exists() and home.last_undo.read_bytes() == key:
                return ["The last change was undone once for this turn, and is not undone again."]
            if time.time() > self.delivery.deadline:
                raise InputError("it took too long, so nothing was undone.", hint="Type it again.")
            lines = VERBS["undo"].run(asking)
            replace_file(home.last_undo, key)
        return lines

    def _help(self) -> list[str]:
        offered = {name: verb for name, verb in VERBS.items() if name in verbs_of(self.agent)}
        usages = {f"{name} {verb.takes}": verb.summary for name, verb in offered.items()}
        paused = is_paused(self.engine.home, self.moment.session)
        return [
            f"After {self.agent.command}, type one of these:",
            *(f"  {usage:<19}{summary}" for usage, summary in usages.items()),
            *["Recording is paused in this session."] * paused,
        ]


def _no_memory(caller: Caller) -> NoReturn:
    raise TypeError("a hook has no Memory to hand to a plugin")
