"""One session of a Python agent loop."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from munshi.agents.agent import Agent, Moment
from munshi.agents.responder import Delivery, Responder
from munshi.agents.tool_calls import call, named_toolset
from munshi.base.errors import InputError
from munshi.base.vocabulary import ROLES, Role
from munshi.caller import Caller
from munshi.episodes.calls import Action
from munshi.episodes.model import Episode, Turn
from munshi.indexes.actions import make_ready
from munshi.settings import General
from munshi.store.log.envelope import new_id
from munshi.text.redaction import redact


class Conversation:
    """One session of a Python agent loop, which gets from it what a host gets from hooks.

    Within one conversation, nothing is told twice.
    """

    def __init__(self, caller: Caller, session: str, agent: str) -> None:
        self.session = session
        """The session's id, with which it can be resumed."""
        self._caller, self._agent = caller, _Loop(agent)

    def briefing(self) -> str:
        """Return a block for the system prompt. Ask again whenever the history has been cleared."""
        return self._respond(None, "briefing")[0]

    def prompt(self, text: str) -> str:
        """Record what the user said, and return a block to send with it, or "" if nothing fits."""
        make_ready(self._caller)  # This is the daemon's work where there are hooks.
        return self._respond(Turn(text=text, role="user"), "recall")[0]

    def action(self, *, command: str = "", files: Sequence[str] = ()) -> str:
        """Return a block of the beliefs that name a command or files to be edited, or "".

        Send it with the tool's result. Relative paths are from the top of the project.
        """
        edited = (files,) if isinstance(files, str) else tuple(files)
        return self._respond(None, None, Action(command=command, files=edited))[0]

    def log(self, text: str, role: Role = "assistant") -> Episode | None:
        """Record a turn, unless it is empty or capture is off."""
        if role not in ROLES:
            raise InputError(f"{role!r} is not a role.", hint=f"Choose from: {', '.join(ROLES)}.")
        return next(iter(self._respond(Turn(text=text, role=role), None)[1]), None)

    def tools(self) -> list[dict[str, Any]]:
        """Return the tools' definitions, each with a `name`, a `description` and `parameters`."""
        return [
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in named_toolset(self._caller).tools
            if tool.name != "log_turn"
        ]

    def execute(self, tool: str, arguments: Mapping[str, Any] | str) -> str:
        """Run the model's call of one of `tools`. `arguments` may be JSON."""
        return call(self._caller, tool, arguments).text

    def _respond(
        self,
        turn: Turn | None,
        wants: Literal["briefing", "recall"] | None,
        action: Action | None = None,
    ) -> tuple[str, list[Episode]]:
        engine, checkout = self._caller.engine, self._caller.checkout
        if engine.settings.get(General).disabled:
            return "", []
        moment = Moment(
            event="conversation", session=self.session, turns=[turn], wants=wants, action=action
        )
        delivery = Delivery(nonce=new_id(), at=engine.clock(), standing=self._caller.standing)
        responder = Responder(engine, self._agent, moment, delivery, checkout)
        return responder.respond(checkout, Path(checkout.root)), responder.episodes


class _Loop(Agent):
    """A Python loop as a host. It has no files to wire, and no limit on its context."""

    most_bytes = sys.maxsize

    def __init__(self, name: str) -> None:
        self.name = self.title = redact(name, 300)

    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> None:
        return None

    def present(self) -> bool:
        return False

    def wire(self, setup: object) -> None:
        return None
