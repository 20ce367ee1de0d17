"""Windows: the daemon behind its pipe, and files that cannot be deleted while they are open.

`.ci/wine` runs this file under Wine.
"""

import ctypes
import json
import re
import subprocess
import sys
import threading
import time
from importlib.metadata import entry_points
from itertools import count
from pathlib import Path

import psutil
import pytest

from kit import context, eventually, texts
from munshi import Memory
from munshi.base.files import locked, replace_file
from munshi.base.home import Home
from munshi.daemon import control
from munshi.hook import client

if sys.platform != "win32":
    pytest.skip("these need Windows, or Wine as `.ci/wine` sets it up", allow_module_level=True)

import _winapi

from munshi.hook import named_pipe

RULE = "From now on, store money as integer cents, never as floats."
SESSIONS = (f"session-{number}" for number in count())


def prompt(machine, text):
    return machine.payload("UserPromptSubmit", next(SESSIONS), prompt=text)


def said(memory):
    return [event.body["text"] for event in memory.replay(types=["episode"])]


def state(machine):
    return control.order(Home(machine.home), "status") or {}


def no_problems(machine):
    path = Home(machine.home).diagnostics
    assert not (path.exists() and path.read_text())


@pytest.fixture
def by_meaning(machine, daemon, monkeypatch):
    if "scripted" not in entry_points(group="munshi").names:
        pytest.skip("the daemon needs the scripted embedder that `.ci/wine` installs")
    monkeypatch.delenv("MUNSHI_EMBEDDER")
    machine.configure(embedder="scripted")


def test_the_installed_hook_starts_a_daemon_that_briefs_recalls_and_purges(machine, by_meaning):
    machine.cli("install", "claude-code", "--yes")
    settings = json.loads((machine.user / ".claude/settings.json").read_text("utf-8"))
    [hook] = settings["hooks"]["UserPromptSubmit"][0]["hooks"]
    assert hook["shell"] == "powershell"
    quoted = re.fullmatch(r"& ((?:'(?:[^']|'')*' ?)+); exit 0", hook["command"])[1]
    words = [word.replace("''", "'") for word in re.findall(r"'((?:[^']|'')*)'", quoted)]

    def told(payload):
        done = subprocess.run(words, input=payload, capture_output=True, timeout=30)
        assert (done.returncode, done.stderr) == (0, b"")
        return context(json.loads(done.stdout or "{}"))

    memory = Memory.open()  # Like an MCP server, it has the store open all along.
    told(prompt(machine, RULE))
    eventually(lambda: state(machine).get("warm") and said(memory))
    start = lambda: told(machine.payload("SessionStart", next(SESSIONS), source="startup"))  # noqa: E731
    assert "integer cents" in eventually(start)

    memory.remember("The kitten dozes on the sofa in Zanzibar.")
    assert "Zanzibar" in eventually(lambda: told(prompt(machine, "Which couch has a cat napping?")))
    assert "Zanzibar" in str(texts(memory.search("cat couch")))  # This maps the vectors here too.

    pid, before = state(machine)["pid"], set((machine.home / "generations").iterdir())
    assert machine.process("purge", "--text", "Zanzibar", "--yes").wait(90) == 0
    assert not before & set((machine.home / "generations").iterdir())
    assert len(list((machine.home / "generations").iterdir())) == 1
    assert "integer cents" in eventually(start)
    assert state(machine)["pid"] == pid
    assert not any("Zanzibar" in text for text in texts(memory.beliefs()))
    machine.cli("daemon", "stop")
    assert b"zanzibar" not in machine.bytes_on_disk().lower()
    no_problems(machine)


def test_a_frozen_or_killed_daemon_loses_nothing_and_doubles_nothing(machine, daemon, memory):
    home = Home(machine.home)
    memory.remember("There is something to back up.")
    process = psutil.Process(control.start(home)["pid"])
    eventually(lambda: any(home.backups.glob("[!.]*")), 40)  # The daemon's child does that.
    lines = [f"Line {number} is about invoices." for number in range(3)]

    def send(line):
        message = client.message("claude-code", [], prompt(machine, line), time.time())
        return control.ask(home, message, 30)

    assert send(lines[0]) is not None
    with locked(home.write_lock, 30):  # The daemon has the request, and cannot write it.
        machine.fire(prompt(machine, lines[1]))
    process.suspend()
    machine.fire(prompt(machine, lines[2]))
    process.kill()
    eventually(lambda: not control.running(home))
    assert control.start(home)["pid"] != process.pid

    def sent():
        return [text for text in said(memory) if text.startswith("Line")]

    eventually(lambda: len(sent()) >= len(lines) and not machine.processes("hook"))
    assert sorted(sent()) == lines


def test_a_request_outlives_a_daemon_that_took_it_and_never_answered(machine, daemon, memory):
    machine.configure(daemon="off")  # So that the fallback starts no real one.
    replace_file(Home(machine.home).socket, name := machine.root.name.encode()[-16:])
    handle = named_pipe.create(name.hex(), named_pipe.account(), first=True)
    arrival, connection = _winapi.ConnectNamedPipe(handle, True), named_pipe.Connection(handle)
    long = "The invoice is late. " + "x" * 100_000
    hook = threading.Thread(target=machine.fire, args=(prompt(machine, long),))
    hook.start()
    assert _winapi.WaitForSingleObject(arrival.event, 30_000) == 0
    connection.settimeout(30)
    assert long.encode() in connection.makefile("rb").read()
    connection.sendall(client.RECEIVED)
    hook.join()
    connection.close()
    [recorded] = eventually(lambda: said(memory))
    assert recorded.startswith("The invoice is late.")


WRITER = """
import itertools, sys
from munshi import Memory
from munshi.store.log import maps
maps.SPARE = 1 << 18
memory = Memory.open()
for number in itertools.count():
    memory.log(f"{sys.argv[1]} {number} " + f"word{number} " * 1500, role="note")
    print(number, flush=True)
"""


def test_killed_writers_lose_nothing_that_they_acknowledged(machine, monkeypatch):
    monkeypatch.setattr("munshi.store.log.maps.SPARE", 1 << 18)  # So that they grow soon.
    memory = Memory.open()
    memory.remember("The store is open here while its files grow.")
    command = [sys.executable, "-c", WRITER]
    writers = {name: subprocess.Popen([*command, name], stdout=-1) for name in ("ant", "bee")}
    acknowledged = set()
    for name, writer in writers.items():
        lines = [writer.stdout.readline() for _ in range(8 if name == "ant" else 16)]
        writer.kill()
        lines += writer.communicate()[0].splitlines()
        acknowledged |= {(name, str(int(line))) for line in lines}
    assert acknowledged <= {tuple(text.split()[:2]) for text in said(memory)}
    [data] = machine.home.glob("generations/*/log/data.mdb")
    assert 1 << 18 < data.stat().st_size < 4 << 20
    assert machine.json("verify")["ok"]


def test_a_restore_replaces_a_log_that_is_open(machine, memory):
    memory.remember("Orders are kept in Postgres.")
    machine.cli("backup", backup := machine.root / "saved.munshi")
    memory.remember("Invoices are sent on Fridays.")
    machine.cli("restore", backup, "--yes")
    assert texts(memory.beliefs()) == ["Orders are kept in Postgres."]
    assert len(list((machine.home / "generations").iterdir())) == 1


def test_the_demo_tells_its_story_and_leaves_nothing(machine, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(scratch := machine.folder("scratch")))
    assert "integer cents" in machine.cli("demo").stdout.partition("Tuesday")[2]
    assert not list(scratch.iterdir())


def test_the_pipe_admits_its_owner_alone(machine):
    handle = named_pipe.create(machine.root.name, owner := named_pipe.account(), first=True)
    security, descriptor, text = ctypes.WinDLL("advapi32"), ctypes.c_void_p(), ctypes.c_wchar_p()
    out, spell = ctypes.byref, security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    pipe = ctypes.c_void_p(handle)
    assert not security.GetSecurityInfo(pipe, 6, 5, None, None, None, None, out(descriptor))
    assert spell(descriptor, 1, 5, out(text), None)
    spelt_owner, entries = re.fullmatch(r"O:(.+?)D:[A-Z]*(.*)", text.value).groups()
    assert re.fullmatch(rf"\(A;;\w+;;;{spelt_owner}\)", entries)
    assert named_pipe.owner_of(handle) == owner
    _winapi.CloseHandle(handle)


def test_the_client_sends_nothing_to_another_accounts_pipe(machine, monkeypatch):
    replace_file(Home(machine.home).socket, name := machine.root.name.encode()[-16:])
    handle = named_pipe.create(name.hex(), named_pipe.account(), first=True)
    monkeypatch.setattr(named_pipe, "account", lambda: "S-1-5-21-1-2-3-1001")
    assert control.ask(Home(machine.home), b"private words", 5) is None
    with pytest.raises(BrokenPipeError):
        _winapi.PeekNamedPipe(handle)
    _winapi.CloseHandle(handle)


def test_the_daemons_child_ends_with_it(machine):
    watch = "from munshi.daemon.worker import _exit_with_parent as e; print(flush=True); e(0)"
    child = subprocess.Popen([sys.executable, "-c", watch], stdin=-1, stdout=-1)
    child.stdout.readline()
    assert child.poll() is None
    child.stdin.close()  # As the system does when the daemon is killed.
    assert child.wait(30) == 0


def test_the_installed_client_has_its_parts_beside_it(machine):
    folder = Path(machine.client()[3]).parent
    assert {"client.py", "relay.py", "named_pipe.py"} <= {path.name for path in folder.iterdir()}
