"""Starting, asking and stopping the daemon. A lock shows that one runs."""

import contextlib
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from munshi.base.errors import BusyError, InputError, StoreError
from munshi.base.files import locked, make_folder, stamp_of
from munshi.base.home import Home
from munshi.diagnostics import Diagnostics
from munshi.hook import client, relay
from munshi.settings import General, Settings

CONTROL = ":control"
"""The agent's name in a request that is for the daemon itself, and is no hook."""

_START_TIMEOUT = 10.0


def running(home: Home) -> bool:
    if not home.daemon_lock.exists():
        return False
    try:
        with locked(home.daemon_lock, 0):
            return False
    except BusyError:
        return True


def ask(home: Home, request: bytes, seconds: float) -> bytes | None:
    with contextlib.chdir(os.curdir):  # Undoes the client's change of folder.
        if sys.platform == "win32":
            from munshi.hook.named_pipe import Connection

            return client.ask_daemon(str(home.path), request, seconds, pipe=Connection())
        return client.ask_daemon(str(home.path), request, seconds)


def order(home: Home, word: str, seconds: float = 2) -> dict[str, Any] | None:
    """Send the daemon "status", "wake" or "stop", and return its state if it answers."""
    answer = ask(home, client.message(CONTROL, [], word.encode(), time.time()), seconds)
    return json.loads(answer) if answer else None


def spawn(
    home: Home, *arguments: str, detached: bool, inherited: tuple[int, ...] = ()
) -> "subprocess.Popen[bytes]":
    """Run `munshi daemon` in a child, with the store's settings and none of the caller's."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MUNSHI_", "GIT_"))}
    command = [sys.executable, "-EPXutf8", "-m", "munshi", "daemon", *arguments]
    start: Callable[..., subprocess.Popen[bytes]] = relay.start_apart
    stdin = subprocess.DEVNULL
    if sys.platform == "win32" and not detached:
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        start = partial(subprocess.Popen, creationflags=flags)
        stdin = subprocess.PIPE  # It breaks when this process ends, which the child watches for.
    return start(
        [*command, "--home", str(home.path)],
        cwd=make_folder(home.path),
        env=environment | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"},
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=detached,
        pass_fds=inherited,
    )


def summon(home: Home, general: General | None = None, start_lock: int | None = None) -> None:
    """Start a daemon without waiting for it, if the settings allow and nobody else is doing so.

    A `start_lock` that the caller holds is closed here, or passed on to the daemon.
    """
    try:
        general = general or _general(home)
        if general.daemon == "on" and not general.disabled and not running(home):
            cold = ["--cold"] if general.embedder == "off" else []
            if sys.platform == "win32":
                if _mark_start(home):
                    spawn(home, "run", *cold, detached=True)
            elif start_lock := start_lock or relay.take_start_lock(str(home.path)):
                arguments = ["run", *cold, "--start-lock", str(start_lock)]
                spawn(home, *arguments, detached=True, inherited=(start_lock,))
    finally:
        if start_lock:
            os.close(start_lock)


def _mark_start(home: Home) -> bool:
    """Mark that a daemon is being started, unless another is. Windows hands no lock to a child."""
    mark = home.daemon_starting
    with contextlib.suppress(BusyError), locked(make_folder(home.path) / relay.START_LOCK, 0):
        if not (stamp := stamp_of(mark)) or abs(time.time() - stamp[1] / 1e9) > _START_TIMEOUT:
            mark.touch()
            return True
    return False


def summon_for_hook(home: Home, start_lock: int | None = None) -> None:
    """Summon a daemon, and record a failure instead of raising it."""
    with Diagnostics(home.diagnostics).guard("the daemon could not be started"):
        settings = Settings(home.config, os.environ, lambda _: None)  # The hook reports bad ones.
        summon(home, settings.get(General), start_lock)


def start(home: Home, seconds: float = 60) -> dict[str, Any]:
    """Start the daemon if need be, and return its state once it is fully ready."""
    general = _general(home)
    if general.daemon == "off" or general.disabled:
        raise InputError(
            "the daemon is switched off.",
            hint="Hooks work without it. See `daemon` and `disabled` in `munshi config`.",
        )
    deadline, summoned = time.monotonic() + seconds, -math.inf
    while time.monotonic() < deadline:
        if (state := order(home, "wake", 1)) and state["ready"]:
            return state
        if time.monotonic() - summoned > 5:
            summon(home, general)
            summoned = time.monotonic()
        time.sleep(0.05)
    raise StoreError("the daemon did not start.", hint="`munshi status` shows recent problems.")


def stop(home: Home, seconds: float = 10) -> bool:
    """Stop the daemon, and say whether there was one."""
    was_running, deadline = running(home), time.monotonic() + seconds
    while running(home):
        if time.monotonic() > deadline:
            raise BusyError("the daemon does not answer.", hint=_how_to_end(home))
        order(home, "stop", 1)
        time.sleep(0.02)
    return was_running


def _how_to_end(home: Home) -> str:
    """Leave the kill to a person, since an id means another process in another PID namespace."""
    if not (pid := home.daemon_pid.exists() and home.daemon_pid.read_text()):
        return f"End the process that holds {home.daemon_lock}."
    kill = "taskkill /F /PID" if sys.platform == "win32" else "kill -9"
    return f"End it with `{kill} {pid}`. Nothing that it recorded is lost."


def _general(home: Home) -> General:
    return Settings(home.config, os.environ).get(General)
