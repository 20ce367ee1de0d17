"""The shape that the reports share: groups of findings, each with its ids and its commands."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from munshi import Belief, Reported
from munshi_reports.wording import brief, label

LIMIT = 20
"""How many findings are shown under each heading, unless more are asked for."""

_TEXT_CHARS = 400


@dataclass(frozen=True)
class Action:
    """A `munshi` command that a finding suggests, and what it is for."""

    purpose: str
    words: tuple[str, ...]

    @property
    def command(self) -> str:
        return shlex.join(("munshi", *self.words))


def to(purpose: str, *words: str) -> Action:
    """Build an action: `to("keep it", "confirm", id)` prints "keep it: munshi confirm ID"."""
    return Action(purpose, words)


@dataclass(frozen=True)
class Finding:
    """One item of a report, with the commands that would deal with it."""

    ids: Sequence[str]
    """Ids of beliefs, episodes, sessions, tasks or proposals. The first is its main subject."""
    text: str
    details: Sequence[str]
    actions: Sequence[Action]
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The figures behind the details, for programs."""


@dataclass(frozen=True)
class Group:
    """The findings under one heading. `name` is its key in the JSON."""

    name: str
    heading: str
    findings: Sequence[Finding]


def belief_finding(
    belief: Belief, details: Sequence[str], *actions: Action, **facts: Any
) -> Finding:
    return Finding([belief.id], label(belief), details, actions, facts)


def why(belief: Belief) -> Action:
    return to("see why", "why", belief.id[:8])


def read_session(session: str) -> Action:
    """Return the action that reads a session. A host chose the id, so it is cut to what prints."""
    start = "".join(takewhile(str.isprintable, session))
    return to("read it", "sessions", *(["--"] if start.startswith("-") else []), start)


def keep_or_retire(belief: Belief) -> tuple[Action, Action]:
    short = belief.id[:8]
    return to("vouch for it", "confirm", short), to("retire it", "mark", short, "archived")


def sheet(summary: Sequence[str], groups: Sequence[Group], limit: int, **figures: Any) -> Reported:
    """Build a report. The text omits empty groups, and the JSON keeps them for a fixed shape."""
    lines, data = list(summary), {}
    for group in groups:
        total, shown = len(group.findings), group.findings[: limit or None]
        data[group.name] = {"total": total, "findings": list(map(_data, shown))}
        if shown:
            lines += ["", f"{group.heading} ({total:,})"]
            lines += (line for finding in shown for line in _lines(finding))
        if len(shown) < total:
            lines.append(f"  … and {total - len(shown):,} more, which `--limit 0` shows.")
    return Reported({"summary": " ".join(summary), **figures, "groups": data}, lines)


def _data(finding: Finding) -> dict[str, Any]:
    return {
        "ids": list(finding.ids),
        "text": finding.text,
        "details": list(finding.details),
        "actions": [{"purpose": x.purpose, "command": x.command} for x in finding.actions],
        **finding.facts,
    }


def _lines(finding: Finding) -> Iterator[str]:
    head = f"  {brief(finding.ids[0])[:8]:<8}  {brief(finding.text, _TEXT_CHARS)}"
    if len(finding.actions) == 1 and not finding.details:
        yield f"{head}  → {finding.actions[0].command}"
        return
    yield head
    yield from (" " * 12 + brief(detail, _TEXT_CHARS) for detail in finding.details)
    yield from (" " * 12 + f"→ {action.purpose}: {action.command}" for action in finding.actions)
