"""Choosing several beliefs at once, by filters or from a numbered list."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from munshi.cli import when
from munshi.cli.output import belief_line, minute

if TYPE_CHECKING:
    from munshi.beliefs.model import Belief

_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


def filter_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the filters that `Memory.beliefs` takes."""
    options = [
        when.since,
        when.until,
        click.option("--author", help="Only those from: user, agent, outside, or a teammate."),
        click.option("--session", metavar="ID", help="Only those first said in this session."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def numbered(beliefs: "Sequence[Belief]") -> list[str]:
    return [f"{n:>4}  {minute(b.at)}  {belief_line(b)}" for n, b in enumerate(beliefs, 1)]


def chosen(answer: str, beliefs: "Sequence[Belief]") -> "list[Belief]":
    """Return the beliefs that an answer such as "1,3-5", "all" or "none" names."""
    answer, numbers = answer.strip().lower(), set[int]()
    if answer in ("all", "none"):
        return list(beliefs) if answer == "all" else []
    for part in answer.replace(",", " ").split() or [""]:
        span = _RANGE.fullmatch(part)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= len(beliefs):
            raise click.UsageError(
                f"{part!r} is not in the list. "
                f"Give numbers from 1 to {len(beliefs)}, as in 1,3-5, or all, or none."
            )
        numbers.update(range(first, last + 1))
    return [beliefs[number - 1] for number in sorted(numbers)]


def pick(beliefs: "Sequence[Belief]", question: str) -> "list[Belief]":
    """Ask which beliefs of a numbered list are meant, until the answer is a valid one."""
    question += " (numbers such as 1,3-5, or all, or none)"
    picked: list[Belief] = click.prompt(question, value_proc=lambda x: chosen(x, beliefs), err=True)
    return picked
