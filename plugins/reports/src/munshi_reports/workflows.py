"""Runs of shell commands that recur from one session to the next."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from munshi import Episode

MIN_SESSIONS = 3

_MAX_STEPS = 8
_SHELL_CALL = re.compile(r"\w*(?:bash|shell|terminal|exec|command)\w*: (.+)", re.IGNORECASE)
_PART = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<!&)&(?!&)|[^;&])+""")  # Ends at ; or &&.
_PROGRAM = re.compile(r"\s*(?:\w+=\S*\s+)*(?:\S*/)?([A-Za-z][\w.-]*)(?!\S)(.*)")
_VERB = re.compile(r"-m|[a-z][a-z:-]*")
_RUNNERS = ("run", "exec", "compose", "-m")
_ONLY_LOOKS = re.compile(
    r"(?:cd|ls|cat|head|tail|less|echo|printf|pwd|grep|rg|find|sed|awk|wc|which|tree|sleep|true"
    r"|for|do|done|if|then|else|fi|git (?:status|diff|log|show|branch|blame|grep))(?: |$)"
)


class Step(NamedTuple):
    """One shell command, and the id of the episode that ran it."""

    gist: str
    """The program and its verb, such as "git commit". Arguments differ from run to run."""
    command: str
    episode: str


@dataclass(frozen=True)
class Workflow:
    """A run of commands, and the number of sessions in which it recurred."""

    steps: Sequence[Step]
    """The commands as they were last run."""
    sessions: int


def workflows(episodes: Iterable[Episode]) -> Iterator[Workflow]:
    """Yield recurring runs, most commands first, except any that mostly repeats another."""
    sessions = defaultdict[str, list[Step]](list)
    for episode in sorted(filter(_ran, episodes), key=lambda episode: episode.at):
        steps = sessions[episode.session]
        for step in _steps(episode):
            if steps and steps[-1].gist == step.gist:
                steps.pop()
            steps.append(step)
    covered = set[frozenset[str]]()
    for workflow in sorted(_recurring(sessions), key=lambda w: -w.sessions * len(w.steps)):
        links = {frozenset(pair) for pair in pairwise(step.gist for step in workflow.steps)}
        if 2 * len(links & covered) <= len(links):
            covered |= links
            yield workflow


def _ran(episode: Episode) -> bool:
    return episode.role == "tool" and not episode.failed


def _steps(episode: Episode) -> Iterator[Step]:
    call = _SHELL_CALL.match(episode.text)
    for part in _PART.findall(call[1] if call else ""):
        if program := _PROGRAM.match(part):
            verbs = list(takewhile(_VERB.fullmatch, program[2].split()[:2]))
            gist = " ".join([program[1], *verbs[: 2 if verbs and verbs[0] in _RUNNERS else 1]])
            if not _ONLY_LOOKS.match(gist):
                yield Step(gist, part.strip(), episode.id)


def _recurring(sessions: Mapping[str, Sequence[Step]]) -> Iterator[Workflow]:
    """Yield every run that recurs. Its start must recur too, so each round extends the last."""
    starts = [(name, place) for name, steps in sessions.items() for place in range(len(steps))]
    for length in range(2, _MAX_STEPS + 1):
        runs = defaultdict[tuple[str, ...], list[tuple[str, int]]](list)
        for name, place in starts:
            gists = tuple(step.gist for step in sessions[name][place : place + length])
            if len(set(gists)) == length:
                runs[gists].append((name, place))
        starts = []
        for places in runs.values():
            if (spread := len({name for name, _ in places})) >= MIN_SESSIONS:
                starts += places
                name, place = places[-1]
                yield Workflow(sessions[name][place : place + length], spread)
