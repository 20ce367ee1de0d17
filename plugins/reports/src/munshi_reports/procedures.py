"""Ways of working that recur, offered as draft skills."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from munshi import Belief, Memory, Reported
from munshi_reports.drafts import bullet, by_name, document, pick
from munshi_reports.selection import GUIDELINES
from munshi_reports.sheet import LIMIT, Finding, Group, sheet, to
from munshi_reports.wording import count, mentions
from munshi_reports.workflows import MIN_SESSIONS, Step, Workflow, workflows

_MIN_RULES = 3
_ACTIVITIES = {
    "committing": r"commit\w*",
    "deploying": r"deploy\w*|roll(?:out|back)s?",
    "merging": r"push\w*|merg\w+|rebas\w+|pull requests?",
    "migrating": r"migrat\w+",
    "releasing": r"releas\w+|publish\w*|changelog",
    "reviewing": r"review\w*",
    "testing": r"\w*tests?|testing|coverage",
}
_NONE = (
    f"No workflow has recurred yet. It takes the same commands in {MIN_SESSIONS} sessions, "
    f"or {_MIN_RULES} rules about one activity."
)


@dataclass(frozen=True)
class _Playbook:
    """Rules about one activity."""

    activity: str
    rules: Sequence[Belief]


def procedures(memory: Memory, limit: int = LIMIT, draft: str = "") -> Reported:
    found: list[Workflow | _Playbook] = [*_playbooks(memory), *workflows(memory.episodes())]
    offered = by_name(found, _title)
    if draft:
        return document(draft, list(_skill(draft, pick(offered, draft, "procedures"))))
    runs = [_finding(name, item) for name, item in offered.items() if isinstance(item, Workflow)]
    books = [_finding(name, item) for name, item in offered.items() if isinstance(item, _Playbook)]
    groups = [
        Group("workflows", "Commands that are run together", runs),
        Group("playbooks", "Rules about one activity", books),
    ]
    summary = f"{count(len(offered), 'draft skill')}. Read one before you save it as a SKILL.md."
    return sheet([summary if offered else _NONE], groups, limit)


def _playbooks(memory: Memory) -> Iterator[_Playbook]:
    rules = [b for b in memory.beliefs() if b.kind in GUIDELINES and b.status == "active"]
    for activity, words in _ACTIVITIES.items():
        about = [rule for rule in rules if re.search(rf"\b(?:{words})\b", rule.text, re.I)]
        if len(about) >= _MIN_RULES:
            yield _Playbook(activity, about)


def _title(found: Workflow | _Playbook) -> str:
    if isinstance(found, _Playbook):
        return found.activity
    return ", ".join(step.gist for step in found.steps)


def _finding(name: str, found: Workflow | _Playbook) -> Finding:
    action = to("draft a skill", "report", "procedures", "--draft", name)
    if isinstance(found, _Playbook):
        ids, text = [rule.id for rule in found.rules], f"{len(found.rules):,} for {found.activity}"
        return Finding(ids, text, mentions(found.rules), [action], {"name": name})
    ids = list(dict.fromkeys(step.episode for step in found.steps))
    details = [f"{number}. {step.command}" for number, step in enumerate(found.steps, 1)]
    facts = {"name": name, "sessions": found.sessions}
    return Finding(
        ids, f"In {found.sessions:,} sessions: {_title(found)}", details, [action], facts
    )


def _skill(name: str, found: Workflow | _Playbook) -> Iterator[str]:
    if isinstance(found, _Playbook):
        purpose = f"Use when {found.activity} in this project."
        body = ["Follow these rules:", "", *map(bullet, found.rules)]
    else:
        purpose = f"Use to run this project's usual sequence: {_title(found)}."
        lead = f"These ran in this order in {found.sessions:,} sessions. Adapt their arguments."
        body = [lead, "", "```sh", *map(_example, found.steps), "```"]
    # A JSON string is a YAML string, whatever is in it.
    yield from ("---", f"name: {json.dumps(name)}", f"description: {json.dumps(purpose)}", "---")
    yield from ("", f"# {name}", "", *body)


def _example(step: Step) -> str:
    """Return a step's command for a skill, or only its gist if it is cut short or unsafe.

    A host runs what follows "!" in backticks as it loads a skill, so no backtick may get in.
    """
    whole = step.command.isprintable() and not re.search("[`…]", step.command)
    return step.command if whole else f"{step.gist}  # Add the arguments."
