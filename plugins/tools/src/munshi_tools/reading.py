"""The tools that change nothing."""

from typing import Any

from munshi import Episode, Memory, Tool
from munshi_tools import ToolSettings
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

_AROUND, _MAX_TURN_CHARS = 3, 2000
_UNNAMED = "(unnamed)"
"""Stands for the session of the turns that name none."""


def recall(memory: Memory, query: str = "", budget: int = 4000, project: str = "") -> str:
    """What memory holds that bears on a request, or nothing. With no query: the standing rules,
    open tasks and where work stopped."""
    most = min(budget, memory.settings(ToolSettings).budget)
    found = for_project(memory, project).recall(query.strip() or None, budget=most, agent="tool")
    return found.text or "Nothing in memory bears on this."


def search(
    memory: Memory,
    query: str,
    all_projects: bool = False,
    kind: str | None = None,
    mode: Any = "hybrid",
    limit: int = 8,
    project: str = "",
) -> str:
    """Rank beliefs and past turns against a query, even weak matches. Give a hit's id to
    read_session for the turns around it, or to why."""
    hits = for_project(memory, project).search(
        query, limit=limit, all_projects=all_projects, kind=kind, mode=mode
    )
    lines = [
        labelled(
            hit.passage,
            hit.id[:8],
            all_projects and f"in {hit.project}",
            hit.at.date(),
            hit.role or hit.kind,
            hit.standing != "user" and f"{hit.standing} text",
            hit.agent,
            hit.outdated and "no longer holds",
        )
        for hit in hits
    ]
    return within_budget(memory, lines, "Nothing matches.")


def read_session(
    memory: Memory, session: str = "", around: str = "", skip: int = 0, project: str = ""
) -> str:
    """Read a past session in order, or the turns around a search hit. With neither argument, list
    the sessions. These are the words as they were said, so some may have been reversed since."""
    memory = for_project(memory, project)
    if around:
        centre = memory.episode(around)
        turns = memory.named(centre.scope).session(centre.session)
        place = turns.index(centre)
        lines = list(map(_turn_line, turns[max(0, place - _AROUND) : place + _AROUND + 1]))
        heading = f"Turn {place + 1} of {len(turns)} in session {centre.session or _UNNAMED}:"
        share = memory.settings(ToolSettings).budget // (len(lines) + 2)
        return within_budget(memory, [heading, *lines], "", share)
    if session:
        turns = memory.session("" if session == _UNNAMED else session)
        lines = list(map(_turn_line, turns[skip:]))
        return within_budget(memory, lines, "There are no more turns.", _MAX_TURN_CHARS)
    lines = [
        labelled(
            s.title, s.id or _UNNAMED, s.ended.date(), s.agent, s.branch, f"{s.episodes} turns"
        )
        for s in memory.sessions()[skip:]
    ]
    return within_budget(memory, lines, "There are no sessions.")


def list_beliefs(
    memory: Memory, kind: str = "", ended: bool = False, skip: int = 0, project: str = ""
) -> str:
    """Show the memory: the numbered rules first, then the other beliefs, the newest first."""
    beliefs = [b for b in for_project(memory, project).beliefs(all=ended) if kind in ("", b.kind)]
    beliefs.sort(key=lambda b: (not b.number, b.number or 0, -b.affirmed.timestamp()))
    return within_budget(memory, list(map(belief_line, beliefs[skip:])), "There are no beliefs.")


def why(memory: Memory, belief: str, project: str = "") -> str:
    """Account for a belief: who said it and where, what it replaced, and what happened to it."""
    explanation = for_project(memory, project).why(belief)
    quotes = {cited.episode: cited.quote for cited in explanation.belief.evidence}
    lines = [
        belief_line(explanation.belief),
        *(f"Evidence {_turn_line(turn, quotes[turn.id])}" for turn in explanation.episodes),
        *(f"Replaced {belief_line(old)}" for old in explanation.replaced),
        *(f"{step.at.date()}: {step.what}" for step in explanation.history if not step.undone),
        f"Served to agents {len(explanation.served)} times.",
    ]
    return within_budget(memory, lines, "")


def inbox(memory: Memory, skip: int = 0, project: str = "") -> str:
    """List the changes that wait for the user. They do not hold yet, so do not follow them."""
    memory, lines = for_project(memory, project), []
    for proposal in memory.inbox()[skip:]:
        change = memory.describe_proposal(proposal).sentence()
        lines.append(labelled(change, proposal.id[:8], f"waits because {proposal.reason}"))
    return within_budget(memory, lines, "The inbox is empty.")


def _turn_line(turn: Episode, quote: str = "") -> str:
    claimed = turn.role in ("user", "note") and turn.standing != "user" and f"{turn.standing} text"
    about = (turn.id[:8], turn.at.date(), turn.role, claimed, turn.speaker, turn.agent)
    return labelled(quote or turn.text, *about)


_SKIP = {"skip": integer("How many to pass over, to see what did not fit.", 0, 10**9)}

_SPECS: list[ToolSpec] = [
    (
        recall,
        "Recall",
        {
            "query": string("The user's request, in their words."),
            "budget": integer("The most characters to return. Default: 4000.", 200, 10**6),
        },
    ),
    (
        search,
        "Search memory",
        {
            "query": string("Words, or a question."),
            "all_projects": boolean("Search every project, and name each."),
            "kind": string("Only these.", enum=["episode", "belief", *KINDS]),
            "mode": string("Default: hybrid.", enum=["hybrid", "keyword", "semantic"]),
            "limit": integer("Default: 8.", 1, 50),
        },
    ),
    (
        read_session,
        "Read a session",
        {"session": string("A session's id."), "around": string("A hit's id."), **_SKIP},
    ),
    (
        list_beliefs,
        "Show memory",
        {
            "kind": string("Only these.", enum=KINDS),
            "ended": boolean("Include the superseded, archived and forgotten."),
            **_SKIP,
        },
    ),
    (why, "Explain a belief", BELIEF),
    (inbox, "Show the inbox", _SKIP),
]
TOOLS = [Tool(run, args | PROJECT, read_only=True, title=title) for run, title, args in _SPECS]
