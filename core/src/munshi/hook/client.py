"""The program that an agent's hook runs: `python -I -S client.py AGENT HOME [VARIABLE...]`.

It starts on every prompt and tool call, so it imports next to nothing. It hands its input to the
daemon or, failing that, to a `munshi hook`, and exits 0 by the deadline whatever happens. When the
daemon does not answer at once, a detached copy carries on with the input in its memory, so that
leaving at the deadline loses nothing and no unredacted text is written to a file.
"""

import _socket
import _thread
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

RELEASE = "0.1.1"
PROTOCOL = "1"
SOCKET, START_LOCK, DECLINED = "daemon.sock", "start.lock", "declined.txt"
RECEIVED, ANSWERED = b".", b"+"
"""The daemon sends the first when it has read a hook's request, and the second before an answer."""

MAX_BYTES = 32 << 20
TOO_LONG = b'{"munshi": "too long"}'
"""This is sent in place of an input of more than `MAX_BYTES`."""

DEADLINE, DAEMON_WAIT = 1.75, 0.9
TIMEOUT = 10.0
"""A daemon that has been starting, or working on one request, for this long is given up on."""
OUR_VARIABLES = ("MUNSHI_DAEMON", "MUNSHI_EMBEDDER")

_GRACE = 0.75  # Hosts wait 3 s at the least.
_DISCARDING = 0.5  # How long an overlong input is read for.
_SESSION_WORDS = ("session", "conversation", "thread")
_undelivered = _thread.allocate_lock()  # Held while the input would be lost with this process.


def disabled() -> bool:
    return os.environ.get("MUNSHI_DISABLED", "").lower() not in ("", "0", "false", "no", "off")


def read_input() -> bytes:
    """Return standard input, or `TOO_LONG` if there is too much of it."""
    until = time.monotonic() + _DISCARDING
    if len(payload := sys.stdin.buffer.read(MAX_BYTES + 1)) <= MAX_BYTES:
        return payload
    while time.monotonic() < until and sys.stdin.buffer.read(1 << 20):
        pass  # A host may take a closed pipe for a failed hook.
    return TOO_LONG


def sessions_in(payload: bytes) -> "list[str]":
    """Find session ids by the names of their fields, since no agent's plugin is loaded here."""
    import json

    try:
        fields = json.loads(payload.decode("utf-8-sig", "replace")).items()
    except (ValueError, RecursionError, AttributeError):
        return []
    named = (value for key, value in fields if any(word in key.lower() for word in _SESSION_WORDS))
    ids = (value.get("id") if isinstance(value, dict) else value for value in named)
    return [str(value) for value in ids if type(value) in (str, int)]


def session_digest(session: str) -> str:
    from _blake2 import blake2b  # hashlib would load OpenSSL.

    return blake2b(session.encode(errors="replace"), digest_size=12).hexdigest()


def mark_declined(home: str, sessions: "Iterable[str]", at: float) -> None:
    """Mark that a hook of these sessions recorded nothing, so that no import records it later."""
    # The line break comes first, so that a line cut short by a full disk spoils no other.
    if lines := [f"\n{session_digest(name)} {at * 1000:013.0f}" for name in sessions if name]:
        with open(_open(home, DECLINED, os.O_WRONLY | os.O_APPEND), "wb") as marks:
            marks.write("".join(lines).encode())


def message(agent: str, variables: "list[str]", payload: bytes, started: float) -> bytes:
    """Encode a request. Each field ends at a NUL, and the header ends at an empty field."""
    try:
        folder = os.getcwd()  # noqa: PTH109
    except OSError:
        folder = os.sep  # It was deleted. The payload names a folder too.
    names = [name for name in (*OUR_VARIABLES, *variables) if name in os.environ]
    fields = [PROTOCOL, RELEASE, agent, os.urandom(12).hex(), repr(started), folder]
    fields += [f"{name}={os.environ[name]}" for name in names]
    return os.fsencode("\0".join(fields)) + b"\0\0" + payload


def ask_daemon(
    home: str, request: bytes, seconds: float, when_busy: "Callable[[], None]" = lambda: None
) -> "bytes | None":
    """Return the daemon's answer, or None if it is absent, frozen for `seconds`, or dies.

    A daemon that has the request by then is only busy: call `when_busy`, and wait longer.
    """
    if sys.platform == "win32":
        return None
    deadline, answer, busy = time.monotonic() + seconds, b"", False
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        os.chdir(home)  # A socket's path may be only about 100 bytes long.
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
                deadline, busy = deadline + TIMEOUT, True
    except OSError:
        return None
    finally:
        connection.close()
    answer = answer.removeprefix(RECEIVED)
    return answer[1:] if answer[:1] == ANSWERED else None


def take_start_lock(home: str) -> "int | None":
    """Return a descriptor that holds the right to start the daemon, or None if another has it.

    It is handed down to the daemon, which closes it once it listens.
    """
    if sys.platform == "win32":
        return None
    import fcntl

    descriptor = _open(home, START_LOCK, os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    os.utime(descriptor)
    return descriptor


def _wait_for_start(home: str) -> None:
    """Wait while the daemon is being started, unless that seems to be stuck."""
    assert sys.platform != "win32"
    import fcntl

    with open(_open(home, START_LOCK, os.O_RDONLY), "rb") as lock:
        time.sleep(0.01)  # Whoever took the lock is about to note the time.
        while abs(time.time() - os.fstat(lock.fileno()).st_mtime) < TIMEOUT:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                time.sleep(0.02)


def _open(home: str, name: str, flags: int) -> int:
    """Open a file of the store, for its owner alone. This may be the store's first use."""
    before = os.umask(0o077)
    try:
        os.makedirs(home, exist_ok=True)  # noqa: PTH103
        return os.open(f"{home}{os.sep}{name}", flags | os.O_CREAT, 0o600)
    finally:
        os.umask(before)


def _detach() -> None:
    """Fork, and return in the copy, which has no deadline. The original relays its output."""
    if sys.platform == "win32" or not _undelivered.locked():
        return
    import warnings

    warnings.simplefilter("ignore")  # Python warns of a fork beside the thread, which only sleeps.
    source, sink = os.pipe()
    child = os.fork()
    _undelivered.release()
    if child:
        os.close(sink)
        with os.fdopen(source, "rb") as answer:
            _print(answer.read())
        os._exit(0)
    os.setsid()
    os.close(source)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard, replacement in enumerate((nowhere, sink, nowhere)):
        os.dup2(replacement, standard)  # A host waits until its own pipes are closed.


def _pipe(size: int) -> "tuple[int, int]":
    """Make a pipe. On Windows, which cannot fork, it is large enough for all input at once."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        source, sink = _winapi.CreatePipe(None, size + 4096)
        return msvcrt.open_osfhandle(source, os.O_RDONLY), msvcrt.open_osfhandle(sink, 0)
    return os.pipe()


def _ask_fallback(agent: str, home: str, request: bytes, start_lock: "int | None") -> bytes:
    import subprocess

    command = [sys.executable, "-EPXutf8", "-m", "munshi", "hook", agent, "--relayed"]
    source, sink = _pipe(len(request))
    child = subprocess.Popen(
        [*command, "--home", home, *(["--start-lock", str(start_lock)] if start_lock else [])],
        stdin=source,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pass_fds=[start_lock] if start_lock else [],
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    for descriptor in filter(None, (source, start_lock)):
        os.close(descriptor)
    with os.fdopen(sink, "wb") as pipe:
        pipe.write(request)
    if _undelivered.locked():
        _undelivered.release()
    assert child.stdout
    return child.stdout.read()  # Do not wait for it to end, which a plugin's thread can delay.


def _deliver(agent: str, home: str, request: bytes) -> bytes:
    """Get a request answered by the daemon, or else by a `munshi hook` process.

    Of the hooks that find no daemon, one starts it, and the others wait for it to listen.
    """
    wanted = os.environ.get("MUNSHI_DAEMON") != "off" and sys.platform != "win32"
    if wanted and (answer := ask_daemon(home, request, DAEMON_WAIT, _detach)) is not None:
        return answer
    _detach()
    start_lock = None
    try:
        if wanted and not (start_lock := take_start_lock(home)):
            _wait_for_start(home)
            if (answer := ask_daemon(home, request, DAEMON_WAIT)) is not None:
                return answer
    except OSError:
        pass  # The store cannot be written. The fallback reports that, and may still recall.
    return _ask_fallback(agent, home, request, start_lock)


def _print(answer: bytes) -> None:
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()


def _leave_at_deadline() -> None:
    time.sleep(DEADLINE)
    _undelivered.acquire(timeout=_GRACE)  # Only a starved machine has not got that far by now.
    os._exit(0)


def main() -> None:
    started = time.time()
    _thread.start_new_thread(_leave_at_deadline, ())
    agent, home, *variables = sys.argv[1:]
    payload = read_input()
    _undelivered.acquire()
    home = os.path.abspath(os.path.expanduser(os.environ.get("MUNSHI_HOME") or home))  # noqa: PTH100, PTH111
    if disabled():
        mark_declined(home, sessions_in(payload), started)
    else:
        _print(_deliver(agent, home, message(agent, variables, payload, started)))


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        sys.excepthook(*sys.exc_info())  # Hosts keep stderr for their debug logs.
    os._exit(0)
