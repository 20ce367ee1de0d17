"""The agents that are connected to a store, and whether their hooks still work."""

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
from munshi.agents.install.edits import apply_edits
from munshi.agents.install.setup import Setup
from munshi.base.home import Home
from munshi.hook.request import PROBE
from munshi.memory import Memory
from munshi.recall.usage import LAST_HOOK

_TRIES = 3  # The first may meet a cold start, and so the client's deadline.


@dataclass(frozen=True)
class Connection:
    """An agent that `munshi install` connected to a store. A sync's link is a `Channel`."""

    agent: Agent
    setup: Setup
    """The plan of what installing it again would do."""
    since: datetime
    moved: bool
    """Whether this environment leads to other files than were wired, which cannot be checked."""
    _memory: Memory

    @classmethod
    def all(cls, memory: Memory) -> Iterator["Connection"]:
        """Yield a store's connections, less those whose plugin or repository is gone."""
        engine = memory._caller.engine
        for install in record.installed(engine.home):
            repository = (
                Path(os.fsdecode(install.repository.encode())) if install.repository else None
            )
            agent = engine.plugins.agents.get(install.agent)
            if agent and (repository is None or repository.is_dir()):
                agent.wire(setup := Setup(agent, engine.home, repository=repository))
                moved = set(install.files).isdisjoint(map(launch.spelt, setup.files))
                yield cls(agent, setup, install.at, moved, memory)

    def heard(self) -> datetime | None:
        """Return when its hook last delivered a session's start or a prompt on this machine."""
        elsewhere = self._memory._caller.engine.home.other_origins()
        with self._memory.rows("usage") as rows:
            times = rows.scan(LAST_HOOK, self.agent.name)
            return max((at for author, at in times if author not in elsewhere), default=None)

    def missing(self) -> list[str]:
        """List the events that lack Munshi's hook or, with no hook files, the files that differ."""
        if not self.setup.hook_files:
            changed = (edit.path for edit in self.setup.edits)
            return [str(path) for path in changed if path not in self.setup.command_files]
        found = self._commands()
        return [e for events in self.setup.hook_files.values() for e in events if e not in found]

    def lacks_command(self) -> bool:
        """Say whether a file that defines the host's `/munshi` command is missing or changed."""
        return any(edit.path in self.setup.command_files for edit in self.setup.edits)

    def probe(self) -> str | None:
        """Run each command that the host would, recording nothing, and return any problem."""
        configured = {*self._commands().values()} if sys.platform != "win32" else set()
        problems = (
            map(self._probe, sorted(configured)) if configured else [self._probe(self.setup.hook)]
        )
        return next(filter(None, problems), None)

    def repair(self) -> None:
        """Wire the agent again. Only a person can."""
        self._memory._caller.require_person("connect an app")
        apply_edits(self.setup.edits)
        engine = self._memory._caller.engine
        record.record_install(engine.home, self.agent.name, self.setup, self.since)

    def _commands(self) -> dict[str, str]:
        files = map(self.setup.settings, self.setup.hook_files)
        return {k: v for settings in files for k, v in entries.our_commands(settings).items()}

    def _probe(self, command: str | list[str]) -> str | None:
        # These two are left out, because the command's own store and settings are being tested.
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
