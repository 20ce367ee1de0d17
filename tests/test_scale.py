"""What keeps a large store quick gives the same answers as the long way round."""

import json
import os
import signal
import subprocess
import sys

import pytest

from kit import eventually, texts
from munshi import Memory
from munshi.beliefs.reader import BeliefReader
from munshi.transfer.importing.run import ImportRun

KINDS = ("fact", "decision", "question", "artifact", "summary", "fact", "fact", "rule", "identity")


def imported(machine, memory, rows, **options):
    rows = [{"id": str(n), "author": "user"} | row for n, row in enumerate(rows)]
    source = machine.write_turns(*rows, name="beliefs.jsonl")
    return memory.import_from(source, format="beliefs", apply=True, trust=True, **options)


def filler(count):
    return [{"text": f"The parcel zq{n}x is on a shelf"} for n in range(count)]


def test_a_briefing_is_the_same_from_the_shortlist_as_from_every_belief(
    machine, memory, clock, monkeypatch
):
    (machine.project / "gone.py").touch()
    held = [memory.remember(f"zq{n}x", kind=KINDS[n % 9]).belief for n in range(45)]
    clock.advance(days=1)
    for number in range(7):
        memory.remember(f"gone.py zs{number}x", kind="fact")
    (machine.project / "gone.py").unlink()
    memory.remember("zq0x", kind="fact")
    memory.pin(held[3].id)
    memory.forget(held[1].id)
    memory.forget(held[5].id)
    memory.undo()
    memory.supersede(held[7].id, held[16].id)
    memory.remember("Everywhere zgx", kind="fact", everywhere=True)

    quick = memory.recall()
    assert {"zq0x", "zq3x", "zq16x", "Everywhere zgx"} <= {*texts(quick.served)}
    assert [b.status for b in memory.beliefs()].count("stale") == 7
    monkeypatch.setattr(BeliefReader, "_is_shelved", lambda _: False)
    assert memory.recall() == quick


def test_the_start_of_a_session_reads_no_more_beliefs_in_a_larger_store(
    machine, memory, monkeypatch
):
    (machine.project / "CLAUDE.md").write_text("Always indent with tabs.")
    memory.forget(memory.remember("Something passing").belief.id)
    read, get, counts = [], BeliefReader.get, []
    monkeypatch.setattr(BeliefReader, "get", lambda *given: read.append(1) or get(*given))
    for size in (20, 120):
        imported(machine, memory, filler(size))
        read.clear()
        assert "parcel" in machine.start(str(size))
        counts.append(len(read))
    assert 0 < counts[0] == counts[1]


def test_an_import_finds_a_repeat_from_an_earlier_commit(machine, memory):
    rows = [{"text": "The parcel is heavy"}, *filler(120), {"text": "A parcel is heavy."}]
    result = imported(machine, memory, rows)
    assert (result.beliefs, result.known) == (121, 1)


def test_an_import_sees_what_is_said_between_its_commits(machine, memory, monkeypatch):
    tombstones, said = ImportRun.tombstones, []

    def interrupted(run):
        if run.result.beliefs == 50 and not said:
            said.append(Memory.open().remember("The parcel is heavy"))
        return tombstones(run)

    monkeypatch.setattr(ImportRun, "tombstones", interrupted)
    rows = [{"text": "Heavy snow fell"}, *filler(60), {"text": "A parcel is heavy."}]
    assert imported(machine, memory, rows).known == 1


def run(*arguments, **variables):
    """Return a real command's output, and whether it loaded the engine."""
    command = [sys.executable, "-X", "importtime", "-m", "munshi", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    said = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
    return (done.returncode, done.stdout, said), "munshi.engine" in done.stderr


@pytest.fixture
def warm(machine, embedder, daemon):
    machine.cli("remember", "The car would not start because its battery was flat.")
    machine.cli("log", "Invoices go out monthly. 📦", "--role", "user")
    pid = machine.json("daemon", "start")["pid"]
    eventually(lambda: machine.json("status")["queued"]["unembedded"] == 0)
    return pid


def test_the_daemon_gives_a_command_what_it_would_have_worked_out(machine, warm):
    for arguments in (["status"], ["status", "--json"], ["search", "dead vehicle"]):
        quick, loaded = run(*arguments)
        assert not loaded
        assert run(*arguments, MUNSHI_DAEMON="on") == (quick, True)
    assert "battery" in quick[1].splitlines()[1]
    assert machine.json("search", "vehicle", "--project", machine.folder("other")) == []
    assert machine.json("search", "vehicle", "--role", "user")[0]["text"].endswith("📦")


def test_a_command_does_its_own_work_where_the_daemon_would_hide_something(
    machine, warm, monkeypatch
):
    assert "nobody" in machine.cli("search", "car", "--session", "nobody", code=1).stderr
    with monkeypatch.context() as patch:
        patch.setenv("MUNSHI_EMBEDDER", "off")
        assert machine.json("status")["recall"] == "lexical"
    os.kill(warm, signal.SIGSTOP)
    try:
        assert json.loads(machine.cli("status", "--json").stdout)["episodes"] == 1
    finally:
        os.kill(warm, signal.SIGCONT)
    machine.configure(recall__stages_on=["rerank"])
    machine.cli("daemon", "start")
    assert "onnx.reranker" in machine.cli("search", "car").stderr
    machine.configure(recall__budget="plenty")
    assert "recall.budget" in machine.cli("search", "car", code=1).stderr
