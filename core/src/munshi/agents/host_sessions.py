"""What sessions cost, by the hosts' own transcripts."""

from collections.abc import Iterator
from pathlib import Path

from munshi.agents.agent import HostSession
from munshi.caller import Caller
from munshi.projects.checkout import inspect


def host_sessions(caller: Caller) -> Iterator[HostSession]:
    engine, ours, projects = caller.engine, caller.project.id, dict[str, str]()
    for agent in engine.plugins.agents.values():
        for session in agent.sessions():
            if session.folder not in projects:
                checkout = inspect(Path(session.folder))
                projects[session.folder] = engine.recognise(engine.store, checkout).id
            if projects[session.folder] == ours:
                yield session
