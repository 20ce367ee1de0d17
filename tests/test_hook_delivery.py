"""A turn reaches the log whatever happens between the hook client and the store."""

import json
import os
import resource
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kit import context, eventually, repository
from munshi.base.files import locked

# The real client, with another deadline, and with a script in the place of the Python it starts.
CLIENT = """
import os, runpy, sys
sys.executable, deadline = sys.argv[1:3]
del sys.argv[:3]
main = runpy.run_path(sys.argv[0])["main"]
main.__globals__.update(DEADLINE=float(deadline), _BUSY_TIMEOUT=80)
main.__globals__["_relay"]()._START_TIMEOUT = 80
main()
os._exit(0)
"""


class SlowStart:
    """Each process that a client starts is held until `release`."""

    def __init__(self, machine):
        self._machine, self._python = machine, machine.root / "python"
        self._gate, self._starts = machine.root / "gate", machine.root / "starts"
        gate, starts, python = map(
            shlex.quote, map(str, (self._gate, self._starts, sys.executable))
        )
        waits = f"echo >> {starts}; until [ -e {gate} ]; do sleep 0.05; done"
        self._python.write_text(f'#!/bin/sh\n{waits}\nexec {python} "$@"\n')
        self._python.chmod(0o700)
        self._client = machine.client()

    def prompt(self, text, session="one", deadline=1.0):
        python, flags, rest = self._client[0], self._client[1:3], self._client[3:]
        command = [python, *flags, "-c", CLIENT, self._python, str(deadline), *rest]
        payload = self._machine.payload("UserPromptSubmit", session, prompt=text)
        done = subprocess.run(command, input=payload, capture_output=True, check=True, timeout=90)
        return context(json.loads(done.stdout or "{}"))

    def release(self):
        self._gate.touch()

    def started(self):
        return len(self._starts.read_text()) if self._starts.exists() else 0


def recorded(machine):
    eventually(lambda: not machine.processes("hook"))
    machine.cli("project", "--capture", "on")  # Any writer drains the spool.
    return [each["text"] for each in machine.episodes() if each]


@pytest.mark.parametrize("size", [100_000, 10_000_000])
def test_a_long_prompt_outlives_its_client_and_is_in_no_file_meanwhile(machine, monkeypatch, size):
    monkeypatch.setenv("TMPDIR", str(machine.folder("tmp")))
    slow = SlowStart(machine)
    assert slow.prompt("The password is hunter2!x here. " + "a log line " * (size // 11)) == ""
    eventually(slow.started)
    files = [each for each in machine.root.rglob("*") if each.is_file()]
    assert [each for each in files if b"hunter2" in each.read_bytes()] == []
    slow.release()
    (text,) = recorded(machine)
    assert text.startswith("The password is [redacted] here.")


def test_of_sessions_that_start_at_once_one_starts_the_daemon_and_all_are_answered(machine, daemon):
    birds = ["heron", "osprey", "plover", "raven", "curlew", "gannet"]
    for bird in birds:
        machine.cli("log", f"The {bird} and {bird}ling use the parcels queue.", "--role", "note")
    machine.cli("search", "queue")
    slow = SlowStart(machine)
    with ThreadPoolExecutor(6) as pool:
        told = pool.map(lambda x: slow.prompt(f"Where is the {x} and {x}ling?", x, 80), birds)
        # Each client has a detached copy by then, and one of them has a child.
        eventually(lambda: slow.started() > 1 or len(machine.processes("hook")) >= 13)
        assert slow.started() == 1
        slow.release()
        assert ["parcels" in each for each in told] == [True] * 6
    assert len(recorded(machine)) == 12
    assert len(machine.processes("run")) == 1


def test_a_start_that_is_stuck_is_not_waited_for(machine, daemon):
    machine.cli("remember", "The shipping queue is named parcels")
    slow = SlowStart(machine)
    slow.release()
    with locked(machine.home / "start.lock", 0):
        os.utime(machine.home / "start.lock", (0, 0))
        assert "parcels" in slow.prompt("What is the shipping queue named?", deadline=80)


def test_a_daemon_that_dies_after_the_client_has_left_loses_nothing(machine, daemon, monkeypatch):
    repository(machine.project)
    path, asked = os.environ["PATH"], machine.root / "asked"
    stalling = machine.folder("bin") / "git"
    stalling.write_text(f"#!/bin/sh\nkill -STOP $PPID\ntouch {shlex.quote(str(asked))}\n")
    stalling.chmod(0o700)
    environment = os.environ | {"PATH": f"{stalling.parent}:{path}"}
    machine.process("daemon", "start", env=environment, cwd=machine.user).wait()
    (server,) = machine.processes("run")
    slow = SlowStart(machine)
    slow.prompt("Why does this fail? " + "a log line " * 20_000, deadline=1.2)
    eventually(asked.exists)
    server.send_signal(signal.SIGKILL)
    slow.release()
    (text,) = recorded(machine)
    assert text.startswith("Why does this fail?")


@pytest.mark.parametrize("direct", [False, True])
def test_a_gigabyte_of_input_is_refused_under_a_memory_cap(machine, direct):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))

    with (machine.root / "huge").open("wb+") as huge:
        huge.truncate(1 << 30)
        command = [sys.executable, "-m", "munshi", "hook", "claude-code"]
        done = subprocess.run(
            command if direct else machine.client(), stdin=huge, capture_output=True, preexec_fn=cap
        )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    eventually(lambda: not machine.processes())
    assert "over 32 MB" in machine.json("status")["problems"][0]["cause"]


def test_a_turn_that_is_delivered_after_a_purge_of_its_words_stays_out(machine):
    machine.cli("log", "Zanzibar pays late", "--role", "note")
    slow = SlowStart(machine)
    slow.prompt("Zanzibar is the client", deadline=1.75)
    machine.cli("purge", "--text", "Zanzibar", "--yes")
    slow.release()
    assert recorded(machine) == []


def test_a_tool_call_with_an_impossible_path_is_recorded(machine):
    (machine.project / "loop").symlink_to("loop")
    for name in ("loop/a.py", "a\0b.py"):
        edit = {"file_path": f"{machine.project}/{name}"}
        machine.hook("PostToolUse", tool_name="Edit", tool_input=edit)
    assert len(machine.episodes()) == 2
