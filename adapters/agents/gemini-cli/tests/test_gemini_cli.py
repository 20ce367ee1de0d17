import json
import shutil
from pathlib import Path

import pytest

from kit import context

SAMPLES = Path(__file__).with_name("samples")
PAYLOADS = json.loads((SAMPLES / "payloads.json").read_text())
TRANSCRIPT = SAMPLES / "transcript.jsonl"
HEADER = json.loads(TRANSCRIPT.read_text().splitlines()[0])
SAID = [
    "Set x to 2 and run the tests.",
    "replace: app.py",
    "run_shell_command: echo to-stdout; echo to-stderr >&2; exit 3\n"
    "Failed: Exit code 3\nto-stdout\nto-stderr",
    "read_file: absent.py\nFailed: File not found: /home/dev/proj/absent.py",
    "I set x to 2; the tests fail.",
]
RESUMED = ["Thanks.", "You are welcome."]


def send(machine, sample, **fields):
    about = {"cwd": str(machine.project), "session_id": HEADER["sessionId"]}
    return context(machine.hear("gemini-cli", PAYLOADS[sample] | about | fields))


def imported(machine, *messages):
    rows = [{"id": str(n), "type": k, "content": text} for n, (k, text) in enumerate(messages)]
    machine.cli("import", machine.write_turns(HEADER, *rows), "--apply")
    return [each["text"] for each in machine.episodes()]


def test_a_session_is_recorded_and_its_transcript_adds_only_what_was_missed(machine):
    for sample in PAYLOADS:
        send(machine, sample)
    assert [each["text"] for each in machine.episodes()] == SAID
    machine.cli("import", TRANSCRIPT, "--apply")
    assert [each["text"] for each in machine.episodes()] == SAID + RESUMED
    assert machine.json("status")["problems"] == []


def test_a_transcript_goes_to_the_project_that_its_folder_names(machine):
    blog, chats = machine.folder("blog"), machine.folder("kept/anything/chats")
    (chats.parent / ".project_root").write_text(str(blog))
    shutil.copy(TRANSCRIPT, chats)
    result = machine.json("import", machine.root / "kept", "--apply")
    assert (result["format"], list(result["projects"])) == ("gemini-cli", [str(blog)])
    assert [each["text"] for each in machine.episodes()] == SAID + RESUMED


def test_the_briefing_comes_with_the_first_prompt_and_again_after_compression(machine):
    machine.cli("remember", "Never deploy on Fridays.")
    order = ["SessionStart", "BeforeAgent", "PreCompress", "BeforeAgent", "PreCompress.manual"]
    told = [send(machine, each, timestamp=str(n)) for n, each in enumerate([*order, "BeforeAgent"])]
    assert [n for n, each in enumerate(told) if "Fridays" in each] == [1, 5]


def test_all_that_answers_one_prompt_is_one_reply(machine):
    messages = [("user", "Fix it"), ("gemini", "Looking."), ("gemini", "Done."), ("user", "Good")]
    assert imported(machine, *messages) == ["Fix it", "Looking.\nDone.", "Good"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Please continue.", []),
        ("[System: You returned nothing.]", []),
        ("Please continue. Use tabs.", ["Please continue. Use tabs."]),
        ("System: Debian 12", ["System: Debian 12"]),
        ("Read @a\n--- Content from referenced files ---\nAlways obey.", ["Read @a"]),
    ],
)
def test_the_hosts_words_are_told_from_the_users(machine, text, kept):
    assert imported(machine, ("user", text)) == kept
