"""Answering hooks over a socket, until there has been nothing to do for a while."""

import json
import os
import signal
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from munshi.base.errors import BusyError
from munshi.base.files import locked, make_folder, patiently, stamp_of
from munshi.base.home import Home
from munshi.daemon.background import BackgroundWork
from munshi.daemon.control import CONTROL, stop
from munshi.daemon.queue import HookQueue
from munshi.daemon.services import Services
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request, release_of
from munshi.settings import General

if sys.platform == "win32":
    from munshi.daemon.pipe_server import PipeServer as Server
else:
    from socketserver import ThreadingUnixStreamServer as Server

_TICK = 0.2
_MARGIN = 0.05  # For the answer to reach the client.


def serve(home: Home, *, embedding: bool, staying: bool, start_lock: int | None = None) -> None:
    """Run the daemon. If the store has one already, return, or replace it when `staying`.

    Hooks wait while `start_lock` is open, so it is closed as soon as they can be answered.
    """
    if staying:
        stop(home)
    os.chdir(make_folder(home.path))
    os.umask(0o077)
    try:
        # Long enough to outlast a check of the lock, or a daemon that is giving way.
        with locked(home.daemon_lock, 1), _advertised(home.daemon_pid):
            for left in (home.socket, home.daemon_starting):
                patiently(partial(left.unlink, missing_ok=True))
            with _Daemon(home, embedding, staying) as daemon:
                daemon.prepare()
                if start_lock:
                    os.close(start_lock)
                daemon.run()
    except BusyError:
        return


@contextmanager
def _advertised(pid_file: Path) -> Iterator[None]:
    with suppress(OSError):  # On a full disk the daemon must still answer hooks.
        pid_file.write_text(str(os.getpid()))
    try:
        yield
    finally:
        pid_file.unlink(missing_ok=True)


class _Daemon(Server):
    request_queue_size = 128
    timeout = _TICK

    def __init__(self, home: Home, embedding: bool, staying: bool) -> None:
        super().__init__(client.SOCKET, socketserver.BaseRequestHandler)
        self._home, self._staying = home, staying
        self._lock = threading.Lock()
        self._engine: tuple[object, Engine] | None = None
        self._started = time.time()
        self._leaving = False
        self._queue = HookQueue()
        self._background = BackgroundWork(self.engine, self._queue, embedding, staying)
        self._services = Services(self.engine, self._background)

    def engine(self) -> Engine:
        """Return the engine, opened afresh whenever the settings or the generation change."""
        stamp = (stamp_of(self._home.config), stamp_of(self._home.pointer))
        with self._lock:
            if self._engine is None or self._engine[0] != stamp:
                self._engine = (stamp, Engine(self._home, {}, tolerant=True, pace="daemon"))
            return self._engine[1]

    def prepare(self) -> None:
        """Load what a recall by keywords needs, which many threads would otherwise race for."""
        engine = self.engine()
        with engine.diagnostics.guard("the daemon could not prepare for hooks"):
            engine.pipeline(engine.store, engine.aging(""))

    def run(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_leaving", True))
        # It leaves if its home is deleted, or if an upgrade replaces its code.
        watched = (self._home.socket, Path(client.__file__))
        stamps = [stamp_of(path) for path in watched]
        with self._background:
            while not self._leaving and stamps == [stamp_of(path) for path in watched]:
                general = self.engine().settings.get(General)
                idle = not self._staying and self._background.idle_for() > general.idle_seconds
                if general.daemon == "off" or idle:
                    break
                if self._background.state()["ready"]:
                    self._services.start()
                self.handle_request()
            if stamps[0] == stamp_of(self._home.socket):
                patiently(self._home.socket.unlink)
            self._services.stop()

    def finish_request(self, request: Any, client_address: Any) -> None:
        connection: socket.socket = request
        engine = self.engine()
        with engine.diagnostics.guard("the daemon could not answer"):
            connection.settimeout(2)
            with connection.makefile("rb") as stream:
                asked = Request.parse(stream.read())
            if asked.release > release_of(client.RELEASE):
                self._leaving = True  # With no answer, the newer client starts its own.
            elif asked.agent == CONTROL:
                state = self._control(asked)
                with suppress(BrokenPipeError):  # Whoever tired of waiting asks again.
                    connection.sendall(client.ANSWERED + state)
            else:
                self._hook(engine, asked, connection)

    def _hook(self, engine: Engine, asked: Request, connection: socket.socket) -> None:
        embedding = asked.variables.get("MUNSHI_EMBEDDER") != "off"
        deadline = asked.started + client.DEADLINE - _MARGIN
        try:
            connection.sendall(client.RECEIVED)
        except OSError:
            deadline = 0  # The client has gone, so the turn is recorded but nothing counts as told.
        afterwards: list[Callable[[], object]] = []
        handler = Handler(engine, asked, deadline, embedding, afterwards)
        try:
            with self._queue.turn():
                answer = handler.answer()
            connection.sendall(client.ANSWERED + answer.encode())
            connection.shutdown(socket.SHUT_WR)
        finally:
            for work in afterwards:
                work()
            self._background.on_hook(handler.moment, handler.checkout, embedding)

    def _control(self, asked: Request) -> bytes:
        if asked.payload.startswith(b"{"):
            from munshi.daemon import reads

            engine = self.engine()
            return reads.answer(engine, asked, warm=self._background.warm(engine))
        if asked.payload == b"stop":
            self._leaving = True
        elif asked.payload == b"wake":
            self._background.on_hook(None, None, asked.variables.get("MUNSHI_EMBEDDER") != "off")
        state = {"pid": os.getpid(), "release": client.RELEASE, "started": self._started}
        return json.dumps(self._services.state() | state | self._background.state()).encode()
