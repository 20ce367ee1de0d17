"""A hook answered with no daemon, in a process of its own."""

import contextlib
import math
import os
import sys
import time

from munshi.base.home import Home
from munshi.daemon import control
from munshi.diagnostics import Diagnostics
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request
from munshi.plugins.registry import choose
from munshi.settings import General

_CLIENT_LEFT = OSError if sys.platform == "win32" else BrokenPipeError  # Windows says EINVAL.


def answer(home: Home, agent: str, received: bytes, started: float, *, relayed: bool) -> None:
    """Write a hook's answer to stdout.

    `received` is a client's message if `relayed`, and otherwise the host's own payload.
    """
    with Diagnostics(home.diagnostics).guard(f"a hook for {agent} failed"):
        # A plugin's thread may print, or outlive this. Neither must reach or hold up the client.
        out = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        engine = Engine(home, os.environ, tolerant=True, pace="hook")
        general, message, reply = engine.settings.get(General), received, None
        if not relayed:
            variables = choose(engine.plugins.agents, agent, "agent").variables
            message = client.message(agent, list(variables), received, started)
            if general.daemon == "on":
                reply = control.ask(
                    home, message, max(0.1, started + client.DAEMON_WAIT - time.time())
                )
        if reply is None:
            request = Request.parse(message)
            deadline = request.started + client.DEADLINE - 0.1 if relayed else math.inf
            # With the daemon switched off, every prompt would have to wait for the model.
            by_meaning = relayed and general.daemon == "on"
            reply = Handler(engine, request, deadline, by_meaning).answer().encode()
        if not relayed:
            control.summon_for_hook(home)
        # A client that has left by its deadline is no failure: the capture is safe by now.
        with contextlib.suppress(_CLIENT_LEFT), out:
            out.write(reply)
