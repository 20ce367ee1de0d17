"""What the hook client does when no daemon answers at once, or when Munshi is disabled.

On Windows it also asks the daemon, through `named_pipe`.
It is kept apart because Python compiles the client afresh on every run. Like the client, it can
import nothing but the standard library.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable, Iterable
    from subprocess import Popen
    from typing import Any

START_LOCK, DECLINED = "start.lock", "declined.txt"

_START_TIMEOUT = 10.0  # A daemon that has been starting for this long is given up on.
_SESSION_WORDS = ("session", "conversation", "thread")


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


def take_start_lock(home: str) -> "int | None":
    """Return a descriptor that holds the right to start the daemon, or None if another has it.

    It is handed down to the daemon, which closes it once it listens.
    """
    assert sys.platform != "win32"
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
        while abs(time.time() - os.fstat(lock.fileno()).st_mtime) < _START_TIMEOUT:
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


def detach(undelivered: "LockType") -> None:
    """Fork, and return in the copy, which has no deadline. The original relays its output.

    The lock `undelivered` is held while the input would be lost with this process.
    """
    assert sys.platform != "win32"
    if not undelivered.locked():
        return
    import warnings

    warnings.simplefilter("ignore")  # Python warns of a fork beside the thread, which only sleeps.
    source, sink = os.pipe()
    child = os.fork()
    undelivered.release()
    if child:
        os.close(sink)
        with os.fdopen(source, "rb") as answer:
            sys.stdout.buffer.write(answer.read())
        sys.stdout.buffer.flush()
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


def start_apart(command: "list[str]", **options: "Any") -> "Popen[bytes]":
    """Start a process that outlives this one. On Windows it has no window, nor do its children."""
    import subprocess

    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:  # A host may end all of a hook's job with the hook.
            apart = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(command, creationflags=apart, **options)
        except PermissionError:  # The job lets nobody leave.
            return subprocess.Popen(command, creationflags=flags, **options)
    return subprocess.Popen(command, **options)


class _Fallback:
    """A `munshi hook` process that has a request. It acts once it is asked, or this one ends."""

    def __init__(
        self, agent: str, home: str, request: bytes, start_lock: "int | None", held: "LockType"
    ) -> None:
        import subprocess

        command = [sys.executable, "-EPXutf8", "-m", "munshi", "hook", agent, "--relayed"]
        source, sink = _pipe(len(request))
        self._child = start_apart(
            [*command, "--home", home, *(["--start-lock", str(start_lock)] if start_lock else [])],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[start_lock] if start_lock else [],
        )
        for descriptor in filter(None, (source, start_lock)):
            os.close(descriptor)
        self._input = os.fdopen(sink, "wb")
        self._input.write(request)
        self._input.flush()
        if held.locked():
            held.release()

    def ask(self) -> bytes:
        self._input.close()
        assert self._child.stdout
        return self._child.stdout.read()  # Do not wait for its end, which a plugin can delay.

    def dismiss(self) -> None:
        self._child.kill()
        self._child.wait()


def deliver(
    agent: str,
    home: str,
    request: bytes,
    undelivered: "LockType",
    ask_daemon: "Callable[[], bytes | None] | None",
) -> bytes:
    """Get a request answered by a daemon that is starting, or else by a `munshi hook` process.

    Of the hooks that find no daemon, one starts it, and the others wait for it to listen.
    """
    detach(undelivered)
    start_lock = None
    try:
        if ask_daemon and not (start_lock := take_start_lock(home)):
            _wait_for_start(home)
            if (answer := ask_daemon()) is not None:
                return answer
    except OSError:
        pass  # The store cannot be written. The fallback reports that, and may still recall.
    return _Fallback(agent, home, request, start_lock, undelivered).ask()


def deliver_on_windows(
    agent: str,
    home: str,
    request: bytes,
    undelivered: "LockType",
    ask_daemon: "Callable[[Callable[[], None], Any], bytes | None] | None",
) -> bytes:
    """Get a request answered by the daemon, or else by a `munshi hook` process.

    Windows cannot fork. So while the daemon is busy that process stands by with the request, and
    records it if the daemon dies or the client leaves at its deadline.
    """
    standby: list[_Fallback] = []

    def stand_by() -> None:
        standby.append(_Fallback(agent, home, request, None, undelivered))

    answer = ask_daemon(stand_by, __import__("named_pipe").Connection()) if ask_daemon else None
    if answer is not None:
        for fallback in standby:
            fallback.dismiss()
        return answer
    if not standby:
        stand_by()
    return standby[0].ask()
