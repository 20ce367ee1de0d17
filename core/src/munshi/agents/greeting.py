"""What the user, and not the agent, is told as a session starts."""

from pathlib import Path

from munshi.agents.contradictions import contradictions
from munshi.beliefs.inbox import waiting
from munshi.beliefs.reader import BeliefReader
from munshi.beliefs.set_aside import unanswered
from munshi.dream.journal import health_here
from munshi.dream.provider import ProviderSettings
from munshi.engine import Engine
from munshi.projects.model import Project
from munshi.recall.usage import WARNED
from munshi.store.store import Store

_COMPARING_SECONDS = 0.2


def greeting(engine: Engine, store: Store, project: Project) -> tuple[list[str], str]:
    """Return the notices, and the name of any lasting failure among them, which is told once."""
    notices = []
    with store.read("beliefs") as rows:
        if count := len(waiting(BeliefReader(rows, project.sees))):
            waits = "proposal waits" if count == 1 else "proposals wait"
            notices.append(f"{count} {waits} for you in `munshi inbox`")
        if count := len(unanswered(BeliefReader(rows, project.sees))):
            were = "belief was" if count == 1 else "beliefs were"
            notices.append(f"{count} doubtful {were} set aside (see `munshi set-aside`)")
    with engine.diagnostics.guard("beliefs were not compared with the instruction files"):
        if found := contradictions(engine, store, project, _COMPARING_SECONDS):
            some = "a belief contradicts" if len(found) == 1 else f"{len(found)} beliefs contradict"
            names = " and ".join(sorted({Path(each.file).name for each in found}))
            notices.append(f"{some} {names} (see `munshi inbox`)")
    with store.read("dreams") as dreams, store.read("usage") as usage:
        health = health_here(dreams, engine.home.other_origins())
        failure = f"dreams since {health.succeeded}"
        failing = health.failures and engine.settings.get(ProviderSettings).name
        if failing and not usage.get(WARNED, failure):
            return [*notices, f"dreams are failing (see `munshi doctor`): {health.cause}"], failure
    return notices, ""
