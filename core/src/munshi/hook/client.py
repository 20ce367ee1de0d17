"""The program that an agent's hook runs: `python -I -S client.py AGENT HOME [VARIABLE...]`.

It starts on every prompt and tool call, and Python compiles it each time, so it is short and
imports next to nothing: even `os` would cost more than the daemon's answer. It hands its input to
the daemon, and exits 0 by the deadline whatever happens. When the daemon does not answer at once,
`relay` carries on in a detached copy with the input in its memory, so that leaving at the deadline
loses nothing and no unredacted text is written to a file.
"""

import _socket
import _thread
import sys
import time

if sys.platform == "win32":
    import os as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

RELEASE = "0.1.1"
PROTOCOL = "1"
SOCKET = "daemon.sock"
RECEIVED, ANSWERED = b".", b"+"
"""The daemon sends the first when it has read a hook's request, and the second before an answer."""

MAX_BYTES = 32 << 20
TOO_LONG = b'{"munshi": "too long"}'
"""This is sent in place of an input of more than `MAX_BYTES`."""

DEADLINE, DAEMON_WAIT = 1.75, 0.9
OUR_VARIABLES = ("MUNSHI_DAEMON", "MUNSHI_EMBEDDER")

_BUSY_TIMEOUT = 10.0  # A daemon that has worked on one request for this long is given up on.
_GRACE = 0.75  # Hosts wait 3 s at the least.
_DISCARDING = 0.5  # How long an overlong input is read for.
_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
_undelivered = _thread.allocate_lock()  # Held while the input would be lost with this process.


def variable(name: str) -> "str | None":
    if sys.platform == "win32":
        return system.environ.get(name)
    value = system.environ.get(name.encode())
    return None if value is None else value.decode(*_CODEC)


def disabled() -> bool:
    return (variable("MUNSHI_DISABLED") or "").lower() not in ("", "0", "false", "no", "off")


def read_input() -> bytes:
    """Return standard input, or `TOO_LONG` if there is too much of it."""
    until = time.monotonic() + _DISCARDING
    if len(payload := sys.stdin.buffer.read(MAX_BYTES + 1)) <= MAX_BYTES:
        return payload
    while time.monotonic() < until and sys.stdin.buffer.read(1 << 20):
        pass  # A host may take a closed pipe for a failed hook.
    return TOO_LONG


def message(agent: str, variables: "list[str]", payload: bytes, started: float) -> bytes:
    """Encode a request. Each field ends at a NUL, and the header ends at an empty field."""
    try:
        folder = system.getcwd()
    except OSError:
        folder = "/"  # It was deleted. The payload names a folder too.
    fields = [PROTOCOL, RELEASE, agent, system.urandom(12).hex(), repr(started), folder]
    for name in (*OUR_VARIABLES, *variables):
        if (value := variable(name)) is not None:
            fields.append(f"{name}={value}")
    return "\0".join(fields).encode(*_CODEC) + b"\0\0" + payload


def ask_daemon(
    home: str,
    request: bytes,
    seconds: float,
    when_busy: "Callable[[], None]" = lambda: None,
    pipe: "Any" = None,  # Windows has this in place of a socket.
) -> "bytes | None":
    """Return the daemon's answer, or None if it is absent, frozen for `seconds`, or dies.

    A daemon that has the request by then is only busy: call `when_busy`, and wait longer.
    """
    deadline, answer, busy = time.monotonic() + seconds, b"", False
    connection = pipe or _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        system.chdir(home)  # A socket's path may be only about 100 bytes long.
        connection.connect(SOCKET)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        while True:
            connection.settimeout(max(0.001, deadline - time.monotonic()))
            try:
                if not (part := connection.recv(65536)):
                    break
                answer += part
            except TimeoutError:
                if busy or not answer:
                    raise
                when_busy()
                deadline, busy = deadline + _BUSY_TIMEOUT, True
    except OSError:
        return None
    finally:
        connection.close()
    answer = answer.removeprefix(RECEIVED)
    return answer[1:] if answer[:1] == ANSWERED else None


def _relay() -> "Any":
    """Import the module beside this file. The client runs outside its package."""
    if "relay" not in sys.modules:
        sys.dont_write_bytecode = True  # An uninstall would leave the file behind.
        sys.path.append(__file__.removesuffix("client.py"))
    return __import__("relay")


def _answer(agent: str, home: str, request: bytes) -> bytes:
    def ask() -> "bytes | None":
        return ask_daemon(home, request, DAEMON_WAIT, lambda: _relay().detach(_undelivered))

    wanted = variable("MUNSHI_DAEMON") != "off"
    if sys.platform == "win32":
        asking = (lambda *how: ask_daemon(home, request, DAEMON_WAIT, *how)) if wanted else None
        return bytes(_relay().deliver_on_windows(agent, home, request, _undelivered, asking))
    if wanted and (answer := ask()) is not None:
        return answer
    return bytes(_relay().deliver(agent, home, request, _undelivered, ask if wanted else None))


def _leave_at_deadline() -> None:
    time.sleep(DEADLINE)
    _undelivered.acquire(timeout=_GRACE)  # Only a starved machine has not got that far by now.
    system._exit(0)


def main() -> None:
    started = time.time()
    _thread.start_new_thread(_leave_at_deadline, ())
    agent, home, *variables = sys.argv[1:]
    payload = read_input()
    _undelivered.acquire()
    home = variable("MUNSHI_HOME") or home
    if not home.startswith("/"):
        from os.path import abspath, expanduser

        home = abspath(expanduser(home))  # noqa: PTH100, PTH111
    if disabled():
        _relay().mark_declined(home, _relay().sessions_in(payload), started)
    else:
        sys.stdout.buffer.write(_answer(agent, home, message(agent, variables, payload, started)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        sys.excepthook(*sys.exc_info())  # Hosts keep stderr for their debug logs.
    system._exit(0)
