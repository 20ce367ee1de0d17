import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")
PAYLOADS = json.loads((SAMPLES / "payloads.json").read_text())
TRANSCRIPT = SAMPLES / "transcript.jsonl"
ROWS = [json.loads(line) for line in TRANSCRIPT.read_text().splitlines()]
SAID = [
    "Set x to 2 and run the tests.",
    "apply_patch: /home/dev/proj/app.py",
    "Bash: echo to-stdout; echo to-stderr >&2; exit 3\nFailed: Exit code 3\nto-stdout\nto-stderr",
    "Bash: echo fine",
    "mcp__probe__recall: x",
    "I set x to 2; the tests fail.",
]


def send(machine, sample, transcript=TRANSCRIPT, **fields):
    machine.hear("codex", PAYLOADS[sample] | {"transcript_path": str(transcript), **fields})


def event(**payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": "event_msg", "payload": payload}


def header(**fields):
    return ROWS[0] | {"payload": ROWS[0]["payload"] | fields}


def test_a_session_is_recorded_and_its_transcript_then_adds_nothing(machine):
    for sample in PAYLOADS:
        send(machine, sample)
    episodes = machine.episodes()
    assert [each["text"] for each in episodes] == [*SAID, "Report."]
    assert (episodes[1]["files"], episodes[1]["changed"]) == (["app.py"], True)
    assert episodes[-1]["speaker"] == "subagent"
    assert machine.json("import", SAMPLES)["added"] == 0
    assert machine.json("status")["problems"] == []


def test_a_transcript_gives_the_conversation_and_nothing_that_was_injected(machine):
    assert machine.json("import", TRANSCRIPT, "--apply")["format"] == "codex"
    assert [each["text"] for each in machine.episodes()] == SAID
    assert machine.json("import", TRANSCRIPT, "--apply")["added"] == 0


def test_a_transcript_from_an_older_version_is_read(machine):
    rows = [event(type="user_message", message="Hi"), event(type="agent_message", message="Yes?")]
    machine.cli("import", machine.write_turns(header(history_mode="legacy"), *rows), "--apply")
    assert [(e["role"], e["text"]) for e in machine.episodes()] == [
        ("user", "Hi"),
        ("assistant", "Yes?"),
    ]


def test_a_kind_of_item_that_is_new_is_passed_over_whatever_it_holds(machine):
    new = event(type="item_completed", item={"type": "Novel", "command": "ls", "status": {}})
    assert machine.json("import", machine.write_turns(*ROWS, new))["added"] == len(SAID)


def test_what_a_subagent_was_asked_is_not_the_users(machine):
    delegated = machine.write_turns(header(source={"subagent": "review"}), *ROWS[1:])
    machine.cli("import", delegated, "--apply")
    send(machine, "UserPromptSubmit", agent_id="child")
    assert [each["text"] for each in machine.episodes()] == SAID[1:]


@pytest.mark.parametrize(("source", "standing"), [("exec", "agent"), ("cli", "user")])
def test_the_transcript_tells_a_script_from_a_person(machine, source, standing):
    machine.configure(review__headless="agent")
    transcript = machine.write_turns(header(source=source), *ROWS[1:])
    send(machine, "UserPromptSubmit", transcript, prompt="Another prompt")
    machine.cli("import", transcript, "--apply")
    assert [e["standing"] for e in machine.episodes() if e["role"] == "user"] == [standing] * 2
