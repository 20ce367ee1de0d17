"""How each connected agent stands now."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from munshi.agents.agent import Agent
from munshi.agents.install import entries, launch, record
from munshi.agents.install.edits import carry_out
from munshi.agents.install.setup import Setup
from munshi.base.home import Home
from munshi.hook.request import PROBE
from munshi.memory import Memory
from munshi.recall.usage import LAST_HOOK

_TRIES = 3  # The first may meet a cold start, and so the client's deadline.


@dataclass(frozen=True)
class Connection:
    """An agent that `munshi install` connected to a store."""

    agent: Agent
    setup: Setup
    """What installing it again would do."""
    since: datetime
    moved: bool
    """This environment leads to other files than were wired, so they cannot be looked at."""
    _memory: Memory

    @classmethod
    def all(cls, memory: Memory) -> Iterator["Connection"]:
        engine = memory._caller.engine
        for each in record.installed(engine.home):
            repository = Path(os.fsdecode(each.repository.encode())) if each.repository else None
            agent = engine.plugins.agents.get(each.agent)
            if agent and (repository is None or repository.is_dir()):
                agent.wire(setup := Setup(agent, engine.home, repository=repository))
                moved = set(each.files).isdisjoint(map(launch.spelt, setup.files))
                yield cls(agent, setup, each.at, moved, memory)

    def heard(self) -> datetime | None:
        """When a session's start or a prompt last came through its hook, on this machine."""
        elsewhere = self._memory._caller.engine.home.other_origins()
        with self._memory.rows("usage") as rows:
            times = rows.scan(LAST_HOOK, self.agent.name)
            return max((at for author, at in times if author not in elsewhere), default=None)

    def missing(self) -> list[str]:
        """The events with no hook of ours, or else our files that are not as they were written."""
        if not self.setup.hook_files:
            return [str(edit.path) for edit in self.setup.edits]
        found = self._commands()
        return [e for events in self.setup.hook_files.values() for e in events if e not in found]

    def probe(self) -> str | None:
        """Run each command that the host would, leaving no memory. Returns what is wrong."""
        configured = {*self._commands().values()} if sys.platform != "win32" else set()
        problems = (
            map(self._probe, sorted(configured)) if configured else [self._probe(self.setup.hook)]
        )
        return next((each for each in problems if each), None)

    def repair(self) -> None:
        self._memory._caller.require_person("connect an app")
        carry_out(self.setup.edits)

    def _commands(self) -> dict[str, str]:
        settings = map(self.setup.settings, self.setup.hook_files)
        return {k: v for each in settings for k, v in entries.our_commands(each).items()}

    def _probe(self, command: str | list[str]) -> str | None:
        # Without them, since it is the command's own store and settings that are in question.
        environment = {
            k: v for k, v in os.environ.items() if k not in ("MUNSHI_HOME", "MUNSHI_DISABLED")
        }
        for _ in range(_TRIES):
            try:
                done = subprocess.run(
                    command,
                    shell=isinstance(command, str),
                    input=PROBE,
                    env=environment,
                    capture_output=True,
                    timeout=15,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return f"it cannot be run: {error}"
            if done.stdout.startswith(b'{"home"'):
                return _problem(json.loads(done.stdout), self._memory._caller.engine.home)
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"it gives no answer{said and f': {said}'}"


def _problem(answer: dict[str, str], home: Home) -> str | None:
    if Path(answer["home"]) != home.path:
        return f"it writes to another store, {answer['home']}"
    return answer["problem"] or None
