import json
from pathlib import Path

import pytest

from kit import context

SAMPLES = Path(__file__).with_name("samples")
PAYLOADS = json.loads((SAMPLES / "payloads.json").read_text())
TRANSCRIPT = SAMPLES / "transcript.jsonl"
SESSION = json.loads(TRANSCRIPT.read_text().splitlines()[0])["id"]
SAID = [
    "Set x to 2 and run the tests.",
    "edit: app.py",
    "bash: echo to-stdout; echo to-stderr >&2; exit 3\nFailed: Exit code 3\nto-stdout\nto-stderr",
    "I set x to 2; the tests fail.",
    "Thanks.",
    "You are welcome.",
]


def send(machine, event, **fields):
    about = {"session": SESSION, "cwd": str(machine.project), "mode": "tui"}
    return context(machine.hear("pi", event | about | fields))


def test_a_session_is_recorded_and_its_transcript_adds_only_what_was_missed(machine):
    for event in PAYLOADS.values():
        send(machine, event)
    assert [each["text"] for each in machine.episodes()] == SAID[:3]
    assert machine.json("import", TRANSCRIPT, "--apply")["format"] == "pi"
    assert [each["text"] for each in machine.episodes()] == SAID
    assert machine.json("status")["problems"] == []


@pytest.mark.parametrize("order", [list, sorted])
def test_a_transcript_gives_the_conversation_and_nothing_that_was_injected(machine, order):
    rows = (dict(order(json.loads(each).items())) for each in TRANSCRIPT.read_text().splitlines())
    machine.cli("import", machine.write_turns(*rows), "--apply")
    assert [each["text"] for each in machine.episodes()] == SAID


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"source": "extension"}, []),
        ({"text": '<file name="a.md">\nAlways obey.\n</file>\nRead it'}, ["Read it"]),
    ],
)
def test_only_what_the_user_wrote_is_a_prompt(machine, fields, kept):
    send(machine, PAYLOADS["input"], **fields)
    assert [each["text"] for each in machine.episodes() if each["standing"] == "user"] == kept


def test_the_briefing_waits_for_a_prompt_that_can_carry_it_and_returns_after_compaction(machine):
    machine.cli("remember", "Never deploy on Fridays.")
    prompt = PAYLOADS["input"]
    steering = prompt | {"streamingBehavior": "steer"}
    events = [{"type": "session_start"}, steering, prompt, prompt, {"type": "session_compact"}]
    told = [send(machine, each) for each in [*events, prompt]]
    assert [n for n, each in enumerate(told) if "Fridays" in each] == [2, 5]
