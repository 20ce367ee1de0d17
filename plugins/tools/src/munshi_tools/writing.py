"""The tools that write. They have an agent's standing, so much of what they ask waits."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from munshi import Dream, InputError, Memory, NotFoundError, Outcome, Proposal, Reply, Tool
from munshi_tools.common import (
    BELIEF,
    KINDS,
    PROJECT,
    Offer,
    belief_line,
    labelled,
    string,
    switch,
    told,
    whole,
    within,
)


def remember(
    memory: Memory,
    text: str,
    kind: Any = None,
    everywhere: bool = False,
    tags: Sequence[str] = (),
    confidence: float = 0.8,
    project: str = "",
) -> Reply:
    """Save one rule, preference, decision or fact that will matter in later sessions. If the user
    stated it, pass their sentence word for word."""
    memory = within(memory, project)
    details = {"tags": tags, "confidence": confidence}
    return _reply(
        memory, memory.remember(text, kind=kind, everywhere=everywhere, **details), "Saved"
    )


def revise(
    memory: Memory, belief: str, text: str = "", priority: int = 0, project: str = ""
) -> Reply:
    """Change a belief's wording, or a rule's priority."""
    fields = {name: value for name, value in (("text", text), ("priority", priority)) if value}
    if not fields:
        raise InputError("there is nothing to change.", hint="Give text or priority.")
    memory = within(memory, project)
    return _reply(memory, memory.edit(belief, **fields), "Changed")


def forget(memory: Memory, belief: str, project: str = "") -> Reply:
    """Take one belief out of use. Other rules keep their numbers."""
    memory = within(memory, project)
    return _reply(memory, memory.forget(belief)[0], "Forgot")


def review(memory: Memory, proposal: str, project: str = "") -> Reply:
    """Put a proposal from the inbox to the user, who alone can accept or reject it."""
    memory = within(memory, project)
    found = [each for each in memory.inbox() if proposal and each.id.startswith(proposal)]
    if len(found) != 1:
        raise NotFoundError(f"no one proposal has the id {proposal!r}.", hint="See inbox.")
    return _waiting(memory, found[0])


def todo(memory: Memory, add: str = "", done: str = "", project: str = "") -> str:
    """Show the open tasks, which every new session is told. Add one or tick one off first."""
    memory = within(memory, project)
    if done:
        memory.tick_task(done)
    if add:
        memory.add_task(add)
    lines = [labelled(task.text, task.id[:8], f"from {task.author}") for task in memory.tasks()]
    return told(memory, lines, "There are no open tasks.")


def log_turn(memory: Memory, text: str, role: Any, session: str = "", project: str = "") -> str:
    """Record a turn word for word, in a host whose hooks do not. A note reaches the next few days'
    sessions."""
    memory = within(memory, project)
    if not memory.would_record(text):
        return "Not recorded: capture is off here, or there is nothing in it to keep."
    return f"Recorded as {memory.log(text, role, session=session).id[:8]}."


def dream(memory: Memory, myself: bool = False, result: str = "", project: str = "") -> str:
    """Distil new turns into beliefs. To do the distilling yourself, call with myself for the
    instructions and the next batch, then again with your JSON as result."""
    memory = within(memory, project)
    if result:
        return _dreamt(memory, memory.hand_in(result))
    if not myself:
        return _dreamt(memory, memory.dream())
    if (request := memory.dream_request()) is None:
        return "Nothing is new."
    data = request.prompt.replace("<", "\\u003c")  # The same JSON, with no tag for a host to read.
    return f"{request.system}\nIts schema: {json.dumps(request.schema)}\n\n{data}"


def _dreamt(memory: Memory, done: Dream) -> str:
    trouble = [*done.parked[:1], *filter(None, [done.stopped])]
    count = len(memory.inbox())
    waiting = [f"{count} wait for the user: see inbox, and ask with review."] if count else []
    head = "\n".join([f"Read {done.episodes} turns.", *trouble, *waiting, ""])
    return head + told(memory, done.changes, "No belief changed.", beside=head)


def _reply(memory: Memory, outcome: Outcome, verb: str) -> Reply:
    if outcome.result == "proposed" and outcome.proposal:
        return _waiting(memory, outcome.proposal)
    if outcome.belief is None:
        return Reply("Not saved: this was forgotten, replaced or rejected before.")
    verb = "Already known" if outcome.result in ("dropped", "reinforced") else verb
    done = f"{verb}:\n{told(memory, [belief_line(outcome.belief)], '', 300)}"
    return _waiting(memory, outcome.proposal, done) if outcome.proposal else Reply(done)


def _waiting(memory: Memory, proposal: Proposal, done: str = "Nothing has changed yet.") -> Reply:
    project = memory.project
    place = f" --project {shlex.quote(project.root)}" if project.root else ""
    head = f"{done}\nThis waits for the user, because {proposal.reason}:\n"
    tail = f"\nThey can accept it in their own terminal: munshi accept {proposal.id[:8]}{place}"
    effects = told(memory, proposal.effects, "", beside=head + tail)
    return Reply(head + effects + tail, [proposal], project.id)


_OFFERED: list[Offer] = [
    (
        remember,
        "Remember",
        {
            "text": string("One sentence that stands on its own."),
            "kind": string("Left out, it is worked out.", enum=KINDS),
            "everywhere": switch("It holds in every project."),
            "tags": {"type": "array", "items": {"type": "string"}},
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
        },
    ),
    (
        revise,
        "Change a belief",
        BELIEF | {"text": string("Its new wording."), "priority": whole("1 is first.", 1, 5)},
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
        {"myself": switch("Fetch the next batch."), "result": string("Your answer to it.")},
    ),
]
TOOLS = [Tool(run, takes | PROJECT, title=title) for run, title, takes in _OFFERED]
