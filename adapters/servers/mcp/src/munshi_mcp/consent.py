"""Putting a waiting change to the user in a form, which the model cannot fill in."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from munshi import InputError, Memory, Reply

# From this version on, a server asks by answering the call, and the client then repeats the call.
ASKS_BY_ANSWERING = "2026-07-28"
_MAX_OPEN, _MAX_QUESTION_CHARS = 100, 2000
# A field that must be chosen, because some hosts accept an empty form unasked.
_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {
        "decision": {"type": "string", "title": "Decision", "enum": ["later", "accept", "reject"]}
    },
    "required": ["decision"],
}


class Consent:
    """The forms that ask the user about proposals, with those that await an answer."""

    def __init__(self, report: Callable[[str, BaseException], None]) -> None:
        self._report = report
        self._open: dict[str, Reply] = {}

    async def ask(
        self, memory: Memory, reply: Reply, context: ServerRequestContext[Any]
    ) -> Reply | types.InputRequiredResult:
        """Put a reply's proposals to the user, if the host can show a form.

        Return the outcome, or the form itself where the client answers by repeating the call.
        """
        if memory.standing != "user":  # An agent could fill in its own form.
            return reply
        able = context.session.client_capabilities
        forms = able and able.elicitation and (able.elicitation.form or not able.elicitation.url)
        question = _question(memory, reply) if reply.waiting and forms else ""
        if not 0 < len(question) <= _MAX_QUESTION_CHARS:  # Nobody can agree to what is cut off.
            return reply
        if context.protocol_version >= ASKS_BY_ANSWERING:
            self._open[ticket := secrets.token_hex()] = reply
            if len(self._open) > _MAX_OPEN:
                del self._open[next(iter(self._open))]
            form = types.ElicitRequestFormParams(message=question, requested_schema=_FORM)
            requests: types.InputRequests = {"decision": types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=requests, request_state=ticket)
        try:
            answer = await context.session.elicit_form(question, _FORM, context.request_id)
        except MCPError as error:
            self._report("the host could not show a form", error)
            return reply  # It says what else to do.
        return await asyncio.to_thread(_apply_answer, memory, reply, answer)

    async def resume(self, memory: Memory, params: types.CallToolRequestParams) -> Reply | None:
        """Return the outcome if this call brings the answer to a form, or else None."""
        if params.request_state is None:
            return None
        if (reply := self._open.pop(params.request_state, None)) is None:
            raise InputError("that question has lapsed.", hint="It waits in `munshi inbox`.")
        answer = (params.input_responses or {}).get("decision")
        return await asyncio.to_thread(_apply_answer, memory, reply, answer)


def _question(memory: Memory, reply: Reply) -> str:
    """Word the form's question.

    It names the project, which the agent chose and which may not be the one on screen.
    """
    name = memory.named(reply.project).project.name
    effects = (f"- {effect}" for proposal in reply.waiting for effect in proposal.effects)
    lines = [f"An agent asks to change your Munshi memory, in the project {name}:", *effects]
    return "\n".join("".join(filter(str.isprintable, " ".join(line.split()))) for line in lines)


def _apply_answer(memory: Memory, reply: Reply, answer: object) -> Reply:
    """Accept or reject the proposals as the user chose.

    A declined form rejects nothing, since a headless host declines them all.
    """
    filled = isinstance(answer, types.ElicitResult) and answer.action == "accept" and answer.content
    decision = filled.get("decision") if filled else None
    if decision not in ("accept", "reject"):
        return reply
    project = memory.named(reply.project)
    for proposal in reply.waiting:
        (project.accept if decision == "accept" else project.reject)(proposal.id)
    if reply.settled:
        return Reply(reply.settled(decision == "accept"))
    return Reply(f"The user was asked, and chose to {decision} this change.")
