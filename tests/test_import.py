"""What imports have in common. Each format's own tests are beside its adapter."""

import json
import shutil

import pytest

from kit import ROOT, texts
from munshi import Memory, Turn

SAMPLES = ROOT / "adapters"
RULE = {"text": "From now on, always use tabs.", "role": "user", "session": "s"}


def test_with_no_path_it_lists_what_is_in_the_usual_places(machine):
    assert "Nothing was found" in machine.cli("import").stderr
    usual = {
        "switching/peon/tests/store/home": machine.user / "Library/Application Support/Peon",
        "switching/peon/tests/store/projects/trailmap/.peon": machine.project / ".peon",
        "switching/pi-memory/tests/samples/pi-memory": machine.user / ".pi/agent/pi-memory",
        "switching/remagent/tests/store": machine.user / ".remagent",
        "switching/eclipse/tests/samples/workspace": machine.user / "eclipse-workspace",
        "agents/codex/tests/samples": machine.user / ".codex/sessions",
    }
    for sample, place in usual.items():
        shutil.copytree(SAMPLES / sample, place)
    (machine.project / "AGENTS.md").write_text("- Sign every tag.")
    found = [each["format"] for each in machine.json("import")]
    assert found == [
        "codex",
        "eclipse-peon",
        "instructions",
        "peon-mem",
        "peon-mem",
        "pi-memory",
        "remagent",
    ]
    machine.cli("import", "--apply", code=1)
    assert Memory.open().head() == 0
    assert all(each["id"] for each in machine.json("import", "--apply", "--yes"))
    assert Memory.open().verify().ok


def test_undo_takes_the_turns_and_what_was_dreamt_of_them_and_can_be_undone(machine, memory):
    memory.log("Always use spaces.", "user", at="2020-01-01")
    done = memory.import_from(machine.write_turns(RULE), apply=True)
    memory.dream()
    assert texts(memory.beliefs()) == [RULE["text"]]
    redo, _ = memory.undo(done.id)
    assert (texts(memory.beliefs()), memory.search("tabs")) == (["Always use spaces."], [])
    assert (memory.status().episodes, memory.status().sessions) == (1, 1)
    memory.undo(redo)
    assert (texts(memory.beliefs()), memory.status().episodes) == ([RULE["text"]], 2)


def test_an_undone_import_is_never_sent_to_a_model(machine, dreamer, model):
    dreamer.import_from(machine.write_turns(RULE), apply=True)
    dreamer.import_turns([Turn(text="A commit, from a chore.", role="tool", dreamt=True)])
    dreamer.undo()
    dreamer.dream()
    assert (model.requests, dreamer.status().queued["undreamt"]) == ([], 0)


def test_a_belief_that_is_held_already_is_not_doubled_and_a_newer_one_stands(
    machine, memory, clock
):
    clock.advance(days=100)
    memory.remember("Always store money amounts as integer cents, never as floats.")
    memory.remember(
        "Ledgerly's database is SQLite.", entity="Ledgerly", attribute="database", value="SQLite"
    )
    source = SAMPLES / "switching/remagent/tests/store/memory.db"
    memory.import_from(source, apply=True, mapping={"ledgerly": machine.project})
    standing = " ".join(texts(memory.beliefs()))
    assert [standing.count(each) for each in ("never as floats", "SQLite", "PostgreSQL")] == [
        1,
        1,
        0,
    ]


def test_from_an_agents_shell_every_belief_waits(machine):
    source = SAMPLES / "switching/eclipse/tests/samples/workspace"
    result = Memory.open(standing="agent").import_from(source, apply=True)
    assert (result.proposals, Memory.open().beliefs(all=True)) == (7, [])


@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "pi"])
def test_a_transcripts_bad_line_is_named_and_the_rest_is_read(machine, agent):
    sample = SAMPLES / "agents" / agent / "tests/samples/transcript.jsonl"
    lines = sample.read_bytes().splitlines(keepends=True)
    (path := machine.root / "t.jsonl").write_bytes(
        b"".join([*lines[:2], b"\xff{\n", *lines[2:], b'{"a'])
    )
    result = machine.json("import", path)
    assert result["added"] == machine.json("import", sample)["added"] > 0
    assert [each.split(",")[1] for each in result["unread"]] == [
        " line 3",
        f" line {len(lines) + 2}",
    ]


@pytest.mark.parametrize("at", [1772359260, 1772359260000, "1772359260.0", "2026-03-01 10:01"])
def test_times_come_in_any_usual_form(machine, at):
    machine.cli("import", machine.write_turns(RULE | {"at": at}), "--apply")
    assert (
        json.loads(machine.cli("replay", "--type", "episode", "--json").stdout)["at"]
        == "2026-03-01T10:01:00Z"
    )


def test_the_date_that_stands_for_none_is_refused_with_its_line(machine):
    turns = machine.write_turns(RULE | {"at": "0001-01-01T00:00:00Z"})
    assert "line 1" in machine.cli("import", turns, "--apply", code=1).stderr
