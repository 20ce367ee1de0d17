"""`status` and `search` as plain data, which the daemon works out so that a command need not.

Loading the engine, the plugins and the model takes most of such a command's time.
"""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from munshi.agents.install.record import installed
from munshi.base.errors import InputError, MunshiError
from munshi.base.files import stamp_of
from munshi.base.home import Home
from munshi.caller import Caller
from munshi.daemon.control import running
from munshi.engine import Engine
from munshi.hook.client import RELEASE
from munshi.hook.request import Request, release_of
from munshi.memory import Memory
from munshi.projects.actions import existing_folder
from munshi.settings import General
from munshi.transfer.mirrors import mirror_lags


def status(memory: Memory) -> dict[str, Any]:
    report, home = memory.status(), Home(memory.home)
    try:
        agents = list(dict.fromkeys(entry.agent for entry in installed(home)))
    except InputError as error:
        agents = []
        report.degraded.append(f"{error} {error.hint}")
    daemon = "running" if running(home) else "stopped"
    return {**msgspec.to_builtins(report), "daemon": daemon, "agents": agents}


def search(memory: Memory, **options: Any) -> list[dict[str, Any]]:
    return list(msgspec.to_builtins(memory.search(**options)))


READS: dict[str, Callable[..., Any]] = {"status": status, "search": search}


def answer(engine: Engine, asked: Request, *, warm: bool) -> bytes:
    """Answer a command's request, or return nothing if it might not get the same by itself.

    After any trouble the command does the work again, and so shows the error or the warning.
    """
    has_model = warm or engine.settings.get(General).embedder == "off"
    if asked.release != release_of(RELEASE) or engine.settings._mistakes() or not has_model:
        return b""
    if any(mirror_lags(engine, mirror) for mirror in engine.plugins.mirrors.values()):
        return b""  # The command refreshes it, and shows what came of that.
    request, problems = json.loads(asked.payload), stamp_of(engine.home.diagnostics)
    try:
        memory = Memory(Caller(engine, existing_folder(request["folder"]), "agent", Memory))
        value = READS[request["read"]](memory, **request["options"])
    except MunshiError:
        return b""
    untroubled = problems == stamp_of(engine.home.diagnostics)
    return json.dumps({"value": value}).encode() if untroubled else b""
