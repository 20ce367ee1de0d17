"""The store under a limit on address space, in a second PID namespace, and with no PATH."""

import fcntl
import hmac
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from kit import need, texts
from munshi import Event, Memory, StoreError
from munshi.base import files
from munshi.store.log.machine import machine_id

LIMITED = """
import resource, sys, munshi
munshi.Memory.open(sys.argv[2]).search("loads every module")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (int(sys.argv[1]) << 20), resource.RLIM_INFINITY))
memory = munshi.Memory.open()
"""


class Filler(Event, frozen=True, tag="test.filler.v1"):
    filler: bytes


def limited(machine, megabytes, script):
    """A process that may map only so much more than Python and its modules have."""
    need(sys.platform == "linux", "only Linux enforces a limit on address space")
    command = [sys.executable, "-c", LIMITED + script, str(megabytes), machine.root / "other"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("megabytes", [150, 1100, 8300, 132_000])
def test_the_store_works_under_any_limit_that_its_data_fits(machine, megabytes):
    script = "memory.remember('Use tabs.'); print(len(memory.search('tabs')), memory.verify().ok)"
    assert limited(machine, megabytes, script).communicate()[0] == "1 True\n"


def test_a_map_grows_with_its_own_writes_and_with_those_of_others(machine, memory):
    script = """
class Big(munshi.Event, frozen=True, tag="test.big.v1"):
    filler: bytes
store = memory._caller.engine.store
print(len(memory.search("walrus")), flush=True); input()
with store.writing() as writer:
    for _ in range(4): writer.append(Big(filler=bytes(7 << 20)), "global")
print(len(memory.search("walrus")), memory.status().problems)
"""
    with limited(machine, 500, script) as process:
        assert process.stdout.readline() == "0\n"
        memory.log("The walrus.", "user")
        with memory._caller.engine.store.writing() as writer:
            for _ in range(3):
                writer.append(Filler(filler=bytes(7 << 20)), "global")
        build = memory._caller.engine.store.view("text").build(9)
        with build.rows(write=True) as rows:
            rows.put_raw(b"filler", bytes(20 << 20))
        assert process.communicate("\n")[0] == "1 []\n"


def test_a_store_too_large_for_the_limit_names_the_limit(machine, memory):
    with memory._caller.engine.store.writing() as writer:
        for _ in range(6):
            writer.append(Filler(filler=bytes(7 << 20)), "global")
    script = "try: memory.head()\nexcept munshi.StoreError as error: print(error, error.hint)"
    said = limited(machine, 10, script).communicate()[0]
    assert "MB of address space. Raise the limit that `ulimit -v` shows." in said


def test_a_projection_skips_no_event_for_want_of_memory(memory, monkeypatch):
    def fail(*_):
        raise MemoryError

    memory.log("The walrus.", "user")
    with monkeypatch.context() as patch:
        patch.setattr(memory._caller.engine.store.view("episodes").projection, "apply", fail)
        with pytest.raises(StoreError, match="not enough memory"):
            memory.sessions()
    assert texts(memory.session("")) == ["The walrus."]


def apart(*words):
    """A command that runs as process 1 of a namespace of its own."""
    command = ["unshare", "-rpf", "--kill-child"]
    possible = shutil.which("unshare") and subprocess.run([*command, "true"]).returncode == 0
    need(possible, "this needs `unshare`, and the right to make a PID namespace")
    return [*command, sys.executable, *words]


@contextmanager
def process_1_elsewhere():
    script = "import munshi; (m := munshi.Memory.open()).log('one', 'user'); input('open\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(apart("-c", script), **pipes) as holder:
        holder.stdout.readline()
        yield
        holder.communicate(b"\n")


def test_a_command_shares_the_store_with_a_process_of_the_same_id():
    with process_1_elsewhere():
        logged = subprocess.run(apart("-m", "munshi", "log", "-", "--role", "user"), input=b"two")
        refused = subprocess.run(apart("-m", "munshi", "forget", "abcdef"))
    assert (logged.returncode, refused.returncode) == (0, 1)
    assert texts(Memory.open().session("")) == ["one", "two"]


def test_a_program_whose_id_is_taken_is_told_so():
    with process_1_elsewhere():
        command = apart("-c", "import munshi; munshi.Memory.open().head()")
        said = subprocess.run(command, stderr=subprocess.PIPE, text=True).stderr
    assert "under the same process id as this one, 1," in said


def test_the_name_of_a_mac_does_not_depend_on_the_path(monkeypatch):
    uuid = "17A28A73-BEA9-4D4B-AF5B-03A5AAE9B92C"
    listing = f'+-o Root\n  {{\n    "model" = <"Mac">\n    "IOPlatformUUID" = "{uuid}"\n  }}\n'
    printed = {"/usr/sbin/ioreg": listing.encode()}
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(subprocess, "check_output", lambda command, **_: printed[command[0]])
        name = machine_id.__wrapped__()
    assert name == hmac.new(uuid.encode(), b"munshi", "sha256").hexdigest()


def test_a_mac_flushes_its_drive_for_the_pointer_and_what_that_names(machine, monkeypatch):
    flushed = []
    with monkeypatch.context() as patch:
        patch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", lambda file, _: flushed.append(os.fstat(file).st_ino))
        Memory.open().head()
    paths = ["generations/1/log", "generations/1", "generations", "CURRENT", ".", ".."]
    assert flushed == [(machine.home / each).stat().st_ino for each in paths]
