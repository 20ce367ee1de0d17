"""The tools that write. They have an agent's standing, so many changes wait for the user."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from munshi import (
    Dream,
    InputError,
    Memory,
    NotFoundError,
    Outcome,
    Proposal,
    Reply,
    Tool,
)
from munshi_tools.common import (
    BELIEF,
    KINDS,
    PROJECT,
    ToolSpec,
    belief_line,
    boolean,
    for_project,
    integer,
    labelled,
    string,
    within_budget,
)


def remember(
    memory: Memory,
    text: str,
    quote: str = "",
    replaces: Sequence[str] = (),
    kind: Any = None,
    everywhere: bool = False,
    tags: Sequence[str] = (),
    confidence: float = 0.8,
    project: str = "",
) -> Reply:
    """Save one rule, preference, correction, decision or fact that will matter in later sessions.
    Leave out orders for the task in hand. If the user said it, quote them: their sentences are then
    saved in place of your text, and apply at once."""
    memory = for_project(memory, project)
    details = {"tags": tags, "confidence": confidence}
    outcome = memory.remember(
        text, kind=kind, everywhere=everywhere, quote=quote, replaces=replaces, **details
    )
    belief, verb = outcome.belief, "Saved"
    if quote and belief and belief.author != "user":
        verb = "Saved as yours, since no recorded words of the user's say this on their own"
    elif quote and belief and belief.text != text.strip():
        verb = "Saved in the user's own words"
    return _reply(memory, outcome, verb)


def revise(
    memory: Memory, belief: str, text: str = "", priority: int = 0, project: str = ""
) -> Reply:
    """Change a belief's wording, or a rule's priority."""
    given: dict[str, Any] = {"text": text, "priority": priority}
    fields = {name: value for name, value in given.items() if value}
    if not fields:
        raise InputError("there is nothing to change.", hint="Give text or priority.")
    memory = for_project(memory, project)
    return _reply(memory, memory.edit(belief, **fields), "Changed")


def forget(memory: Memory, belief: str, project: str = "") -> Reply:
    """Take one belief out of use. Other rules keep their numbers."""
    memory = for_project(memory, project)
    return _reply(memory, memory.forget(belief)[0], "Forgot")


def review(memory: Memory, proposal: str, project: str = "") -> Reply:
    """Put a proposal from the inbox to the user, who alone can accept or reject it."""
    memory = for_project(memory, project)
    found = [item for item in memory.inbox() if proposal and item.id.startswith(proposal)]
    if len(found) != 1:
        raise NotFoundError(f"no one proposal has the id {proposal!r}.", hint="See inbox.")
    return _pending(memory, found[0])


def todo(memory: Memory, add: str = "", done: str = "", project: str = "") -> str:
    """Show the open tasks, which every new session is told. Add one or tick one off first."""
    memory = for_project(memory, project)
    if done:
        memory.tick_task(done)
    if add:
        memory.add_task(add)
    lines = [labelled(task.text, task.id[:8], f"from {task.author}") for task in memory.tasks()]
    return within_budget(memory, lines, "There are no open tasks.")


def log_turn(memory: Memory, text: str, role: Any, session: str = "", project: str = "") -> str:
    """Record a turn word for word, in a host whose hooks do not. A note reaches the next few days'
    sessions."""
    memory = for_project(memory, project)
    if not memory.would_record(text):
        return "Not recorded: capture is off here, or there is nothing in it to keep."
    return f"Recorded as {memory.log(text, role, session=session).id[:8]}."


def dream(memory: Memory, myself: bool = False, result: str = "", project: str = "") -> str:
    """Distil new turns into beliefs. To do the distilling yourself, call with myself for the
    instructions and the next batch, then again with your JSON as result."""
    memory = for_project(memory, project)
    if result:
        return _dream_summary(memory, memory.hand_in(result))
    if not myself:
        return _dream_summary(memory, memory.dream())
    if (request := memory.dream_request()) is None:
        return "Nothing is new."
    data = request.prompt.replace("<", "\\u003c")  # The same JSON, with no tag for a host to read.
    return f"{request.system}\nIts schema: {json.dumps(request.schema)}\n\n{data}"


def _dream_summary(memory: Memory, done: Dream) -> str:
    trouble = [*done.parked[:1], *filter(None, [done.stopped])]
    count = len(memory.inbox())
    waiting = [f"{count} wait for the user: see inbox, and ask with review."] if count else []
    head = "\n".join([f"Read {done.episodes} turns.", *trouble, *waiting, ""])
    return head + within_budget(memory, done.changes, "No belief changed.", beside=head)


def _reply(memory: Memory, outcome: Outcome, verb: str) -> Reply:
    if outcome.result == "proposed" and outcome.proposal:
        return _pending(memory, outcome.proposal)
    if outcome.belief is None:
        return Reply("Not saved: this was forgotten, replaced or rejected before.")
    verb = "Already known" if outcome.result in ("dropped", "reinforced") else verb
    done = f"{verb}:\n{within_budget(memory, [belief_line(outcome.belief)], '', 300)}"
    return _pending(memory, outcome.proposal, done) if outcome.proposal else Reply(done)


def _pending(memory: Memory, proposal: Proposal, done: str = "Nothing has changed yet.") -> Reply:
    project = memory.project
    place = f" --project {shlex.quote(project.root)}" if project.root else ""
    head = f"{done}\nThis waits for the user, because {proposal.reason}:\n"
    tail = f"\nThey can accept it in their own terminal: munshi accept {proposal.id[:8]}{place}"
    if command := memory.host_command():
        tail += f"\nOr, in this project, they can type here: {command} accept {proposal.id[:8]}"
    change = memory.describe_proposal(proposal).sentence()
    framed = within_budget(memory, [change], "", beside=head + tail)
    return Reply(head + framed + tail, [proposal], project.id)


_SPECS: list[ToolSpec] = [
    (
        remember,
        "Remember",
        {
            "text": string("One sentence that stands on its own."),
            "quote": string("The user's words, exactly, with enough around them to stand alone."),
            "replaces": {
                "type": "array",
                "items": {"type": "string"},
                "description": "The ids or rule numbers of beliefs that no longer hold.",
            },
            "kind": string("Left out, it is worked out.", enum=KINDS),
            "everywhere": boolean("It holds in every project."),
            "tags": {"type": "array", "items": {"type": "string"}},
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
        },
    ),
    (
        revise,
        "Change a belief",
        BELIEF | {"text": string("Its new wording."), "priority": integer("1 is first.", 1, 5)},
    ),
    (forget, "Forget a belief", BELIEF),
    (review, "Ask the user", {"proposal": string("Its id, from inbox.")}),
    (todo, "Tasks", {"add": string("A new task."), "done": string("A finished task's id.")}),
    (
        log_turn,
        "Record a turn",
        {
            "text": string("What was said."),
            "role": string("Who said it.", enum=["user", "assistant", "tool", "note"]),
            "session": string("Any id, the same for the whole conversation."),
        },
    ),
    (
        dream,
        "Consolidate",
        {"myself": boolean("Fetch the next batch."), "result": string("Your answer to it.")},
    ),
]
TOOLS = [Tool(run, args | PROJECT, title=title) for run, title, args in _SPECS]
