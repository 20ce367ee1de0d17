"""What an agent is told as it edits a file or runs a command: the beliefs that name either."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from munshi.beliefs.inbox import with_doubt
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.calls import Action
from munshi.recall.lines import Budget, line
from munshi.recall.mentions import COMMANDS, PATHS, filed
from munshi.recall.named_commands import commands_in, names_of
from munshi.recall.named_paths import Target, paths_in
from munshi.recall.query import Candidate, Recall
from munshi.recall.serve import RecallServer
from munshi.recall.usage import Told
from munshi.text.block import as_block
from munshi.text.shell import read_script

_MAX_FILES = 100


@dataclass(frozen=True)
class Subjects:
    """The commands and the files that an action is about."""

    commands: set[str]
    files: Sequence[Target]

    @classmethod
    def of(cls, action: Action, folder: Path, roots: Sequence[Path]) -> "Subjects":
        """Read an action that is taken in `folder`. `roots` are the project's checkouts."""
        script = read_script(action.command)
        written = dict.fromkeys((*action.files, *script.written), True)
        files = [*(dict.fromkeys(script.executed, False) | written).items()][:_MAX_FILES]
        targets = [
            Target(path, next(filter(path.is_relative_to, roots), roots[0]), is_written)
            for file, is_written in files
            for path in _resolved(file, folder)
        ]
        return cls(names_of(script), targets)

    def named_by(self, belief: Belief) -> bool:
        if self.commands and self.commands & commands_in(belief.text):
            return True
        return any(file.is_named(path) for path in paths_in(belief) for file in self.files)


def recall_at_action(server: RecallServer, subjects: Subjects, budget: Budget) -> Recall:
    """Choose the beliefs to tell. Those that do not fit are left for the next such action."""
    lines, served = list[str](), list[Candidate]()
    untold = server.store.retry_if_replaced(lambda: _untold(server, subjects))
    for belief in sorted(untold, key=_precedence):
        limits = [f"only for {' or '.join(belief.when)}"] if belief.when else []
        limits += [f"not for {' or '.join(belief.unless)}"] if belief.unless else []
        text = line(belief, belief.text, limits, 0 if lines else budget.room - 1)
        if budget.take(text):
            lines.append(text)
            served.append(_candidate(belief))
    return Recall(text=as_block(lines), served=tuple(served))


def _untold(server: RecallServer, subjects: Subjects) -> list[Belief]:
    """List the live beliefs that name the action, less those that the recipient has."""
    store, scopes, recipient = server.store.pinned(), server.project.sees, server.recipient
    keys = {key for file in subjects.files for key in file.keys}
    with store.read("mentions") as rows:
        ids = {*filed(rows, COMMANDS, scopes, subjects.commands), *filed(rows, PATHS, scopes, keys)}
    if not ids:
        return []
    aging = server.engine.aging(server.checkout.root)
    with store.read_head("beliefs") as rows, store.read("usage") as usage:
        reader, told = BeliefReader(rows, scopes), Told(usage, recipient.audience, recipient.loaded)
        return [
            with_doubt(aging(belief), reader)
            for belief in filter(None, map(reader.get, ids))
            if belief.status in LIVE_STATUSES and belief.scope in scopes
            if belief.kind != "summary" and _candidate(belief) not in told
            if subjects.named_by(belief)
        ]


def _candidate(belief: Belief) -> Candidate:
    return Candidate(id=belief.id, version=belief.version, text=belief.text)


def _precedence(belief: Belief) -> tuple[object, ...]:
    lesser = (not belief.pinned, belief.trust != "user", belief.kind not in GUIDELINES)
    return (*lesser, belief.priority, -belief.affirmed.timestamp(), belief.id)


def _resolved(file: str, folder: Path) -> Iterator[Path]:
    """Yield a file's absolute path, unless no file could have it. A model may name any path."""
    try:
        path = folder / Path(file).expanduser()
        if len(os.fsencode(path)) < 4096 and str(path).encode():
            yield Path(os.path.realpath(path.parent), path.name)
    except (OSError, ValueError, RuntimeError):
        return
