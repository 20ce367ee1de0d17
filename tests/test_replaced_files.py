"""A sync tool or a restore of files changes a database under a process that has it open."""

import shutil
import subprocess
import sys

import pytest

from kit import eventually, texts
from munshi import Memory, StoreError


@pytest.fixture
def memory():
    """On the system's clock, as the other processes are."""
    with Memory.open() as memory:
        yield memory


def copy_of(path, machine):
    """Another process reads it, since closing a lock file drops this one's locks."""
    subprocess.run(["cp", "-Rp", path, machine.root / "copy"], check=True)
    return machine.root / "copy"


def by_rename(copy, path):
    if path.is_dir():
        shutil.rmtree(path)
    copy.replace(path)


def in_place(copy, path):
    subprocess.run(["cp", "-Rp", f"{copy}/." if copy.is_dir() else copy, path], check=True)


def on_disk():
    """What a new process finds."""
    script = "import munshi; print(*(each.text for each in munshi.Memory.open().session('')))"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


@pytest.mark.parametrize("put_back", [by_rename, in_place])
@pytest.mark.parametrize("part", ["1/log/data.mdb", "1/log/lock.mdb", "1/log", ".."])
def test_writes_go_to_the_files_that_are_there_now(machine, memory, part, put_back):
    memory.log("one", "user")
    path = (machine.home / "generations" / part).resolve()
    put_back(copy_of(path, machine), path)
    assert machine.process("log", "two", "--role", "user").wait() == 0
    assert texts(memory.session("")) == ["one", "two"]
    memory.log("three", "user")
    assert on_disk() == ["one", "two", "three"]
    assert memory.verify().ok


@pytest.mark.parametrize("put_back", [by_rename, in_place])
@pytest.mark.parametrize("since", [1, 2])
def test_a_log_put_back_with_its_note_is_followed(machine, memory, put_back, since):
    memory.log("one", "user")
    log = machine.home / "generations/1/log"
    copy = copy_of(log, machine)
    for _ in range(since):
        memory.log("undone", "user")
    assert len(memory.search("undone")) == since
    for name in ("data.mdb", "head"):
        put_back(copy / name, log / name)
    for word in ("two", "three"):
        assert machine.process("log", word, "--role", "user").wait() == 0
    memory.log("four", "user")
    assert on_disk() == texts(memory.session("")) == ["one", "two", "three", "four"]
    assert (memory.search("undone"), texts(memory.search("two"))) == ([], ["two"])


@pytest.mark.parametrize("put_back", [by_rename, in_place])
def test_an_older_log_takes_no_write_until_it_is_salvaged(machine, memory, put_back):
    memory.log("one", "user")
    copy = copy_of(data := machine.home / "generations/1/log/data.mdb", machine)
    memory.log("two", "user")
    put_back(copy, data)
    with pytest.raises(StoreError, match="ends at event 2, but once held 3"):
        memory.log("refused", "user")
    assert machine.process("restore", "--salvage", "--yes").wait() == 0
    memory.log("three", "user")
    # A file that was only unlinked is rescued by whoever has it open.
    assert on_disk() == (["one", "two", "three"] if put_back is by_rename else ["one", "three"])


def test_a_log_that_is_replaced_during_a_write_does_not_acknowledge_it(machine, memory):
    memory.log("one", "user")
    copy = copy_of(data := machine.home / "generations/1/log/data.mdb", machine)
    store = memory._caller.engine.store

    def write():
        with store.writing() as writer:
            writer.append(store.entry(2).event, "global")
            by_rename(copy, data)

    with pytest.raises(StoreError, match="was replaced"):
        write()
    memory.log("two", "user")
    assert on_disk() == ["one", "two"]


@pytest.mark.parametrize("put_back", [by_rename, in_place])
def test_an_older_projection_misses_no_event(machine, memory, put_back):
    memory.log("walrus one", "user")
    memory.search("walrus")
    [data] = machine.home.glob("generations/1/projections/text/*/data.mdb")
    copy = copy_of(data, machine)
    memory.log("walrus two", "user")
    memory.search("walrus")
    put_back(copy, data)
    assert machine.process("log", "walrus three", "--role", "user").wait() == 0
    assert len(memory.search("walrus")) == 3
    assert memory.verify().mended == []


@pytest.mark.usefixtures("daemon")
def test_the_daemon_records_prompts_in_a_log_that_replaced_its_own(machine):
    def say(word):
        machine.fire(machine.payload("UserPromptSubmit", prompt=word))
        eventually(lambda: word.encode() in data.read_bytes(), 20)

    data = machine.home / "generations/1/log/data.mdb"
    machine.process("log", "start", "--role", "user").wait()
    machine.process("daemon", "start").wait()
    say("before-the-swap")
    by_rename(copy_of(data, machine), data)
    say("after-the-swap")
    machine.stop_everything()
    assert len(Memory.open().search("swap")) == 2
