"""Processes that are paused or killed at the worst moment inside LMDB."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from kit import eventually, need, texts
from munshi import Memory
from munshi.store.log.environments import open_environment

LOCKS = Path("/proc/locks")


def announcement(folder):
    """Where `lock.mdb` keeps the number of the commit that transactions start from."""
    latest = open_environment(folder, durable=True).info()["last_txnid"]
    return (folder / "lock.mdb").read_bytes()[:64].rindex(latest.to_bytes(8, sys.byteorder))


def test_a_writer_killed_inside_its_transaction_holds_nobody_up(memory):
    memory.log("before", "user")
    script = (
        "import munshi, time; store = munshi.Memory.open()._caller.engine.store\n"
        "with store.writing(), store.log._environment.writing() as transaction:\n"
        "    transaction.put(b'header', b'half done'); print(flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.kill()
    memory.log("after", "user")
    assert (texts(memory.session("")), memory.verify().mended) == (["before", "after"], [])


def test_a_writer_killed_as_it_commits_makes_no_event_count_twice(machine, memory):
    memory.log("one", "user")
    memory.sessions()
    script = (
        "import munshi, os, pathlib; memory = munshi.Memory.open()\n"
        "store = memory._caller.engine.store\n"
        "memory.log('two', 'user'); memory.sessions(); held = []\n"
        "for each in (store.log._environment, store.view('episodes').build(1).environment):\n"
        "    held.append(each._database.begin(write=True))\n"
        "    table = os.open(os.path.join(each._database.path(), 'lock.mdb'), os.O_RDWR)\n"
        # Where readers learn of the latest commit. This is how it stands a moment before they do.
        "    now, before = ((held[-1].id() - n).to_bytes(8, 'little') for n in (1, 2))\n"
        "    os.pwrite(table, before, os.pread(table, 64, 0).rindex(now))\n"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert memory.head() == 2
    memory.log("three", "user")
    assert (memory.sessions()[0].episodes, memory.verify().mended) == (3, [])


def test_a_reader_overtaken_by_two_commits_never_sees_the_head_go_back(memory, monkeypatch):
    for word in ("one", "two", "three"):
        memory.log(word, "user")
    log = memory._caller.engine.store.log
    environment, place = log._environment, announcement(log.folder)
    latest = environment.info()["last_txnid"]
    # It takes its number, and is paused until the commit after next is written but not announced.
    numbers = iter([latest - 2])

    def begin():
        with (log.folder / "lock.mdb").open("r+b") as table:
            table.seek(place)
            table.write(next(numbers, latest - 1).to_bytes(8, sys.byteorder))
        return environment.begin()

    head = log.head()
    monkeypatch.setattr(log, "_environment", SimpleNamespace(begin=begin, info=environment.info))
    assert [log.head(), log.head()] == [head - 1, head - 1]


@pytest.mark.parametrize("events", [2, 3])
def test_an_opener_killed_while_another_waits_loses_no_event(machine, events):
    need(LOCKS.exists(), "this needs Linux, to see that a process waits for a lock")
    for number in range(events):
        machine.process("log", f"before {number}", "--role", "user").wait()
    log = machine.home / "generations/1/log"
    script = (
        "import fcntl, os, sys, time; table = os.open(sys.argv[1], os.O_RDWR)\n"
        f"fcntl.lockf(table, fcntl.LOCK_EX, 1); os.pwrite(table, bytes(8), {announcement(log)})\n"
        "print(flush=True); time.sleep(60)"
    )
    command = [sys.executable, "-c", script, log / "lock.mdb"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as opener:
        opener.stdout.readline()
        writer = machine.process("log", "after", "--role", "user")
        eventually(lambda: re.search(rf"-> POSIX.* {writer.pid} ", LOCKS.read_text()))
        opener.kill()
    assert writer.wait() == 0
    memory = Memory.open()
    assert texts(memory.session("")) == [*(f"before {n}" for n in range(events)), "after"]
    assert memory.verify().ok
