"""Accepting connections on Windows, where Python has no Unix sockets."""

import _winapi
import secrets
import socket
import socketserver
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from munshi.base.files import replace_file
from munshi.hook import named_pipe

assert sys.platform == "win32"

_BACKLOG = 32  # Windows waits for at most 64 things at once. Further clients try again.


class PipeServer(socketserver.ThreadingMixIn, socketserver.BaseServer):
    """A server on a named pipe. Its name is random, and is kept in the file `address`."""

    timeout: float

    def __init__(self, address: str, handler: type[socketserver.BaseRequestHandler]) -> None:
        super().__init__(address, handler)
        name = secrets.token_bytes(16)
        self._name, self._owner = name.hex(), named_pipe.account()
        self._waiting: list[tuple[int, _winapi.Overlapped | None]] = []
        for _ in range(_BACKLOG):
            self._listen()
        replace_file(Path(address).absolute(), name)

    def handle_request(self) -> None:
        """Start a thread for the next client, if one comes within `timeout`."""
        arrivals = [arrival for _, arrival in self._waiting]
        if None in arrivals:
            index = arrivals.index(None)
        else:
            events = [arrival.event for arrival in arrivals if arrival]
            index = _winapi.WaitForMultipleObjects(events, False, round(1000 * self.timeout))
            if index == _winapi.WAIT_TIMEOUT:
                return
        handle, _ = self._waiting.pop(index)
        self._listen()
        connection: Any = named_pipe.Connection(handle)
        self.process_request(connection, self._name)

    def shutdown_request(self, request: Any) -> None:
        with suppress(OSError):  # The client has its answer, or has left at its deadline.
            request.shutdown(socket.SHUT_WR)
        request.close()

    def server_close(self) -> None:
        for handle, arrival in self._waiting:
            if arrival:
                arrival.cancel()
                with suppress(OSError):  # This only waits until Windows has let go of it.
                    arrival.GetOverlappedResult(True)
            _winapi.CloseHandle(handle)
        super().server_close()

    def _listen(self) -> None:
        handle = named_pipe.create(self._name, self._owner, first=not self._waiting)
        try:
            self._waiting.append((handle, _winapi.ConnectNamedPipe(handle, overlapped=True)))
        except OSError as error:
            if error.winerror != _winapi.ERROR_NO_DATA:
                raise
            self._waiting.append((handle, None))  # A client has come and gone already.
