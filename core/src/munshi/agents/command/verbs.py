"""What each verb of the command does, and the lines that it answers with."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from munshi.agents.command.pause import is_paused, set_paused
from munshi.agents.contradictions import contradictions
from munshi.base.errors import NotFoundError, UnmatchedError
from munshi.beliefs import actions, queries, review
from munshi.beliefs.describing import of_proposal
from munshi.beliefs.fold import Proposal
from munshi.beliefs.inbox import require_proposal
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.recall.feedback import mark_unhelpful
from munshi.recall.injections import latest_injections, listed
from munshi.text.block import one_line

_MAX_ROWS, _MAX_INJECTIONS, _WIDTH = 30, 200, 200
_COMPARING_SECONDS = 0.2


@dataclass(frozen=True)
class Asking:
    """One use of the command by a person."""

    caller: Caller
    session: str
    command: str
    """What the host calls the command, such as "/munshi"."""
    words: Sequence[str]
    """The words after the verb."""


@dataclass(frozen=True)
class Verb:
    """A verb. `takes` is "" for no words, ends in "..." for several, and has [] if optional."""

    run: Callable[[Asking], list[str]]
    takes: str
    summary: str

    def accepts(self, count: int) -> bool:
        if not count:
            return not self.takes or self.takes.startswith("[")
        return "..." in self.takes or (count == 1 and bool(self.takes))


def _told(asking: Asking) -> list[str]:
    found = []
    with suppress(NotFoundError):
        found = latest_injections(asking.caller, asking.session, _MAX_INJECTIONS)
    own = (each for each in found if each.session.partition("/")[0] == asking.session)
    if not (rows := [row for injection in own for row in listed(injection)]):
        return ["This session has been told nothing."]
    listing = f"munshi told --session {one_line(asking.session, 80)} --limit {_MAX_INJECTIONS}"
    return ["This session was told, the latest first:", *_capped(rows, _in_terminal(listing))]


def _beliefs(asking: Asking) -> list[str]:
    words = [word.casefold() for word in asking.words]
    held = reversed(queries.list_beliefs(asking.caller))
    rows = [_belief(b) for b in held if all(word in b.text.casefold() for word in words)]
    if not rows:
        return ["No belief holds those words." if words else "This project has no beliefs yet."]
    narrow = f"`{asking.command} beliefs WORDS` lists only those that hold the words."
    return ["Beliefs, the newest first:", *_capped(rows, narrow)]


def _inbox(asking: Asking) -> list[str]:
    caller, command, lines = asking.caller, asking.command, ["No proposal waits."]
    if waiting := review.list_inbox(caller):
        rows = [_proposal(caller, proposal) for proposal in waiting[:_MAX_ROWS]]
        if (left := len(waiting) - len(rows)) > 0:
            rows.append(f"and {left:,} more. Answer these to see the rest.")
        lines = ["Waiting for you:", *rows, f"Use `{command} accept ID` or `{command} reject ID`."]
    engine = caller.engine
    clashes = [
        f"{_belief(c.belief)}\n  contradicts {one_line(f'{c.file}:{c.line}: {c.text}', 2 * _WIDTH)}"
        for c in contradictions(engine, engine.store, caller.project, _COMPARING_SECONDS)
    ]
    return [*lines, *_capped(clashes, _in_terminal("munshi inbox"))]


def _forget(asking: Asking) -> list[str]:
    outcomes = actions.forget(asking.caller, *asking.words)
    rows = [f"Forgot {_belief(outcome.belief)}" for outcome in outcomes if outcome.belief]
    return [*rows, f"`{asking.command} undo` reverses this."]


def _unhelpful(asking: Asking) -> list[str]:
    return [
        f"Marked {mark.id[:8]}  {one_line(mark.text, _WIDTH)}\n"
        f"  `{asking.command} undo {mark.batch[:8]}` lets agents be told it again."
        for mark in mark_unhelpful(asking.caller, asking.words)
    ]


def _undo(asking: Asking) -> list[str]:
    def undone(before: Belief) -> str:
        with asking.caller.rows("beliefs") as rows:
            after = BeliefReader(rows, ()).get(before.id)
        return f"Back to {_belief(after)}" if after else f"Removed {_belief(before)}"

    redo, affected = review.undo(asking.caller, *asking.words)
    rows = [undone(belief) for belief in affected[:_MAX_ROWS]] or ["Undid it."]
    more = [f"and {len(affected) - _MAX_ROWS:,} more."] * (len(affected) > _MAX_ROWS)
    return [*rows, *more, f"`{asking.command} undo {redo[:8]}` reverses this."]


def _accept(asking: Asking) -> list[str]:
    return _answer(asking, review.accept)


def _reject(asking: Asking) -> list[str]:
    return _answer(asking, review.reject)


def _answer(asking: Asking, answer: Callable[[Caller, str], Proposal]) -> list[str]:
    """Answer proposals. Every id is resolved first, so that a mistake in one changes nothing."""
    caller, answered = asking.caller, []
    with caller.rows("beliefs") as rows:
        beliefs = BeliefReader(rows, caller.project.sees)
        chosen = [require_proposal(beliefs, word) for word in asking.words]
    for proposal in chosen:
        with suppress(UnmatchedError):  # One answer can close another proposal.
            answered.append(answer(caller, proposal.id))
    said = (f"{p.status.capitalize()}. {of_proposal(caller, p).sentence()}" for p in answered)
    return [one_line(outcome, 4 * _WIDTH) for outcome in said]


def _pause(asking: Asking) -> list[str]:
    set_paused(asking.caller.engine.home, asking.session, True)
    return [
        f"Recording is paused in this session until `{asking.command} resume`. Recall carries on.",
        "A new session is recorded again, and so is one that you clear or fork.",
    ]


def _resume(asking: Asking) -> list[str]:
    home = asking.caller.engine.home
    if not is_paused(home, asking.session):
        return ["This session was not paused."]
    set_paused(home, asking.session, False)
    if not asking.caller.project.capture:
        return ["The pause is over, but capture is off in this project (see `munshi project`)."]
    return ["Recording has resumed. What was said during the pause stays out."]


def _belief(belief: Belief) -> str:
    marks = [
        f"{belief.kind} #{belief.number}" if belief.number else belief.kind,
        belief.scope == "global" and "global",
        belief.pinned and "pinned",
        belief.status != "active" and belief.status,
        belief.teammate or (belief.author != "user" and belief.author),
    ]
    label = one_line(", ".join(mark for mark in marks if mark), _WIDTH)
    return f"{belief.id[:8]}  [{label}]  {one_line(belief.text, _WIDTH)}"


def _proposal(caller: Caller, proposal: Proposal) -> str:
    headline, *rows = of_proposal(caller, proposal).lines(lambda text: one_line(text, 2 * _WIDTH))
    first = f"{proposal.id[:8]}  {headline}  ({one_line(proposal.reason, _WIDTH)})"
    return "\n".join([first, *rows])


def _capped(rows: list[str], for_more: str) -> list[str]:
    left = len(rows) - _MAX_ROWS
    return [*rows[:_MAX_ROWS], f"and {left:,} more. {for_more}"] if left > 0 else rows


def _in_terminal(command: str) -> str:
    return f"In a terminal, `{command}` lists more."


VERBS = {
    "told": Verb(_told, "", "show what this session was told"),
    "beliefs": Verb(_beliefs, "[WORD...]", "list the beliefs, or those that hold the words"),
    "inbox": Verb(_inbox, "", "list what waits for you"),
    "accept": Verb(_accept, "ID...", "accept proposals"),
    "reject": Verb(_reject, "ID...", "reject proposals"),
    "forget": Verb(_forget, "ID...", "take beliefs out of use"),
    "unhelpful": Verb(_unhelpful, "ID...", "keep lines from being told again"),
    "undo": Verb(_undo, "[ID]", "reverse the last change, or the one that is named"),
    "pause": Verb(_pause, "", "stop recording this session"),
    "resume": Verb(_resume, "", "record it again"),
}
