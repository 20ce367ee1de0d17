import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")
PAYLOADS = json.loads((SAMPLES / "payloads.json").read_text())
TRANSCRIPT = SAMPLES / "transcript.jsonl"


def send(machine, sample):
    fields = dict(PAYLOADS[sample])
    machine.hook(fields.pop("hook_event_name"), **fields)


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("PostToolUse.Read", {"text": "Read: /home/dev/proj/app.py", "files": ["app.py"]}),
        ("PostToolUse.Edit", {"changed": True, "standing": "outside", "role": "tool"}),
        ("PostToolUseFailure.Bash.failed", {"failed": True}),
        ("PostToolBatch.invalid_edit", {"failed": True, "files": ["app.py"]}),
        ("SubagentStop", {"text": "Subagent report.", "standing": "agent"}),
        ("Stop", {"role": "assistant", "agent": "claude-code"}),
        ("UserPromptSubmit", {"role": "user", "standing": "user"}),
    ],
)
def test_what_the_client_really_sends_is_recorded(machine, sample, expected):
    send(machine, sample)
    (episode,) = machine.episodes()
    assert expected.items() <= episode.items()
    assert "x = 1" not in episode["text"]


@pytest.mark.parametrize(
    "sample", ["UserPromptSubmit.task_notification", "SubagentStop.compaction", "PostToolBatch"]
)
def test_what_the_machine_wrote_is_not(machine, sample):
    send(machine, sample)
    assert machine.episodes() == machine.json("status")["problems"] == []


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cat > a.py <<'EOF'\nthe whole file\nEOF\nls", ["Bash: cat > a.py <<'EOF' …\nls"]),
        ("uv run munshi search cache", []),
        ("cd munshi && ls", ["Bash: cd munshi && ls"]),
    ],
)
def test_file_contents_and_our_own_commands_stay_out(machine, command, kept):
    machine.hook("PostToolUse", tool_name="Bash", tool_input={"command": command})
    assert [each["text"] for each in machine.episodes()] == kept


def test_a_transcript_gives_the_conversation_and_nothing_of_the_hosts(machine):
    assert machine.json("import", TRANSCRIPT, "--apply")["format"] == "claude-code"
    episodes = machine.episodes()
    assert {each["role"] for each in episodes} == {"user", "assistant", "tool"}
    assert not any(each["text"].startswith("<") for each in episodes)
    assert any(each.get("failed") for each in episodes)
    assert machine.json("import", TRANSCRIPT, "--apply")["added"] == 0


def test_a_transcript_that_is_still_being_written_imports_as_far_as_it_goes(machine):
    whole = machine.json("import", TRANSCRIPT)["added"]
    lines = TRANSCRIPT.read_text().splitlines(keepends=True)
    (growing := machine.root / "growing.jsonl").write_text("".join(lines[:5]) + lines[5][:40])
    some = machine.json("import", growing, "--apply")["added"]
    assert 0 < some < whole
    assert machine.json("import", TRANSCRIPT, "--apply")["added"] == whole - some


def test_a_folder_of_transcripts_keeps_its_projects_apart_unless_mapped(machine):
    assert list(machine.json("import", SAMPLES)["projects"]) == ["/home/dev/proj"]
    mapped = machine.json("import", SAMPLES, "--map", f"proj={machine.project}")
    assert list(mapped["projects"]) == [str(machine.project)]
