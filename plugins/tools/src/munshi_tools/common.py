"""The arguments that most tools take, and the lines that they answer with."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from munshi import Belief, Memory, Reply, block
from munshi_tools import ToolSettings

ToolSpec = tuple[Callable[..., Reply | str], str, dict[str, Any]]
"""A tool's function, title and arguments."""


def string(description: str, **more: Any) -> dict[str, Any]:
    return {"type": "string", "description": description, **more}


def boolean(description: str) -> dict[str, Any]:
    return {"type": "boolean", "description": description}


def integer(description: str, least: int, most: int) -> dict[str, Any]:
    return {"type": "integer", "description": description, "minimum": least, "maximum": most}


PROJECT = {"project": string("A project's absolute path or its name. Default: the current one.")}
BELIEF = {"belief": string("A belief's id, or a rule's number such as \"2\".")}
KINDS = ["identity", "rule", "preference", "decision", "fact", "question", "artifact", "summary"]


def for_project(memory: Memory, project: str | None) -> Memory:
    """Return the memory of a project given by path or name, or else the current one."""
    if not project:
        return memory
    is_path = project.startswith((".", "~")) or Path(project).name != project
    return memory.at(project) if is_path else memory.named(project)


def within_budget(
    memory: Memory, lines: Sequence[str], otherwise: str, longest: int = 600, *, beside: str = ""
) -> str:
    """Join the lines that fit the tools' budget, or return `otherwise` if there are none.

    `beside` is the rest of the result, which shares the budget.
    """
    room = memory.settings(ToolSettings).budget - len(beside)
    return block(lines, room, longest=longest) or otherwise


def labelled(text: str, *labels: object) -> str:
    """Return a list item such as "- [a, b] text", leaving out empty labels."""
    return f"- [{', '.join(str(label) for label in labels if label).replace(']', ')')}] {text}"


def belief_line(belief: Belief) -> str:
    return labelled(
        belief.text,
        belief.id[:8],
        f"{belief.kind} #{belief.number}" if belief.number else belief.kind,
        belief.scope == "global" and "global",
        belief.pinned and "pinned",
        belief.status != "active" and belief.status,
        belief.affirmed.date(),
        f"from {belief.author}",
    )
