"""Whatever befalls the disk, the clock or a process: a clear message, or self-repair."""

import json
import mmap
import subprocess
import sys
from pathlib import Path

import pytest

from kit import ROOT, need, texts
from munshi import Memory
from munshi.beliefs.events import BeliefSuperseded

HERE = Path(__file__).parent


def evaluate(script, *arguments):
    command = [sys.executable, ROOT / "eval" / script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_kills_lose_nothing_double_nothing_and_leave_the_store_sound():
    figures = evaluate("turmoil.py", "--kills", 60)
    assert figures["failures"] == []
    assert figures["acknowledged events"] > 0


def test_each_file_truncated_zeroed_and_flipped_gives_no_wrong_answer(
    machine, embedder, monkeypatch
):
    monkeypatch.setenv("MUNSHI_ONNX_FOLDER", machine.json("config", "get", "onnx.folder"))
    figures = evaluate("damage.py", "--flips", 1)
    assert figures["failures"] == []
    assert figures["trials"] == 4 * figures["files"] > 100


def test_a_page_that_faults_lmdb_ends_in_a_message_and_then_a_remedy(machine):
    machine.process("log", "a-plain-marker", "--role", "user").wait()
    data = machine.home / "generations/1/log/data.mdb"
    content, key = bytearray(data.read_bytes()), b"\xff" + (2).to_bytes(8)
    content[content.rindex(key + b"\xffMu") - 4] |= 1  # Its value is now said to be on other pages,
    content[content.rindex(key + b"\xffMu") - 5] |= 0x10  # and to be 256 MB long.
    data.write_bytes(content)
    for command in ("replay", "verify"):
        run = machine.process(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        said = run.communicate()[0]
        assert (run.returncode, b"Hint:" in said, b"Traceback" in said) == (1, True, False)
    assert b"--salvage" in said
    assert machine.process("restore", "--salvage", "--yes").wait() == 0
    assert texts(Memory.open().search("marker")) == ["a-plain-marker"]


PAGE_HARMS = {
    "said to be loose": (11, lambda flags: flags | 0x40),
    "said to be kept in memory": (11, lambda flags: flags | 0x80),
    "said to overflow": (10, lambda flags: flags | 0x04),
    "said to hold a row less": (12, lambda end: (end - 2) % 256),
}


def harm_pages(machine, database, harm):
    machine.process("log", "The walrus slept.", "--role", "user").wait()
    for number in range(2):
        machine.process("log", f"The walrus slept {number} times.", "--role", "user").wait()
        machine.process("search", "walrus").wait()
    [data] = machine.home.glob(f"generations/1/{database}/data.mdb")
    content, (offset, change) = bytearray(data.read_bytes()), PAGE_HARMS[harm]
    for at in range(2 * mmap.PAGESIZE + offset, len(content), mmap.PAGESIZE):
        content[at] = change(content[at])
    data.write_bytes(content)


@pytest.mark.parametrize("harm", PAGE_HARMS)
def test_a_projection_whose_page_headers_are_wrong_is_built_anew(machine, harm):
    harm_pages(machine, "projections/text/*", harm)
    memory = Memory.open()
    memory.log("The walrus woke.", "user")
    assert len(memory.search("walrus")) == 4
    assert [each.event for each in memory.status().problems] == ["the text index is being rebuilt"]


@pytest.mark.parametrize("harm", list(PAGE_HARMS)[:3])
def test_an_event_that_lmdb_did_not_flush_is_not_acknowledged(machine, harm):
    harm_pages(machine, "log", harm)
    assert machine.process("log", "The walrus woke.", "--role", "user").wait() == 1
    assert machine.process("restore", "--salvage", "--yes").wait() == 0
    assert len(Memory.open().search("slept")) == 3


@pytest.mark.parametrize("fault", ["full", "read_only"])
def test_a_disk_that_takes_no_write(machine, fault):
    possible = subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode == 0
    need(possible, "this needs `unshare`, and the right to mount in a namespace")
    machine.home.mkdir()
    command = ["unshare", "-rm", sys.executable, HERE / "small_disk.py", fault]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_clock_that_is_put_back_changes_no_outcome(memory, clock):
    memory.remember("The pool size is 4.")
    doomed = memory.remember("Deploys go out on Tuesday.").belief
    clock.advance(days=-30)
    memory.remember("The pool size is 8.")
    memory.edit(doomed.id, text="Deploys go out on Monday.")
    assert {*texts(memory.beliefs())} == {"Deploys go out on Monday.", "The pool size is 8."}
    clock.advance(days=-30)
    memory.forget(doomed.id)
    memory.log("The code is quince-4471.", "user")
    memory.purge(text="quince", apply=True)
    assert (texts(memory.beliefs()), memory.search("quince")) == (["The pool size is 8."], [])
    ids = [each.id for each in memory.replay()]
    assert (ids, memory.verify().ok) == (sorted(ids), True)


def test_verify_finds_a_projection_that_is_well_formed_but_wrong(memory):
    memory.remember("The pool size is 4.")
    with memory._caller.engine.store.view("beliefs").build(1).rows(write=True) as rows:
        key, value = next(rows.scan_raw(b"belief\0"))
        rows.put_raw(key, value.replace(b"size is 4", b"size is 5"))
    assert texts(memory.beliefs()) == ["The pool size is 5."]
    assert memory.verify().mended == ["the beliefs index did not match the log."]
    assert texts(memory.beliefs()) == ["The pool size is 4."]


def test_verify_names_a_belief_that_leads_nowhere_and_its_remedy_works(machine, memory):
    belief = memory.remember("The pool size is 4.").belief
    memory.append(BeliefSuperseded(by="a" * 16), subject=belief.id)
    assert f"{belief.id[:8]} was replaced" in machine.cli("verify", code=1).stdout
    memory.undo(memory.why(belief.id).history[-1].batch)
    assert memory.verify().ok


def test_verify_names_a_gap(machine, memory):
    for word in ("one", "two", "three"):
        memory.log(word, "user")
    memory.export("events", path := machine.root / "events.jsonl")
    lines = path.read_text().replace('"events":4', '"events":3').splitlines()
    path.write_text("\n".join(lines[:3] + lines[4:]))
    other = Memory.open(machine.root / "other")
    other.import_from(path, apply=True)
    assert "with 1 missing" in other.verify().faults[0].what
