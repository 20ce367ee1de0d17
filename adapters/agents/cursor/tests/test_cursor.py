"""These payloads follow Cursor's documentation. None was captured from Cursor."""

import json

import pytest

COMMAND = {"tool_name": "Shell", "tool_input": {"command": "make"}, "tool_use_id": "a"}


def send(machine, event, agent="cursor", **fields):
    about = {
        "hook_event_name": event,
        "conversation_id": "one",
        "generation_id": "first",
        "cursor_version": "2.0",
        "workspace_roots": [str(machine.folder("blog"))],
        "user_email": "someone@example.invalid",
    }
    return machine.hear(agent, about | fields)


def test_a_session_is_briefed_and_recorded_in_its_workspace(machine):
    machine.cli("remember", "Never deploy on Fridays.", "--project", machine.folder("blog"))
    ((field, briefing),) = send(machine, "sessionStart").items()
    assert (field, "Fridays" in briefing) == ("additional_context", True)
    assert send(machine, "beforeSubmitPrompt", prompt="Can we deploy?") == {}
    send(machine, "afterAgentResponse", text="Not today.")
    assert [each["text"] for each in machine.episodes()] == ["Can we deploy?", "Not today."]
    assert b"someone@" not in machine.bytes_on_disk()


@pytest.mark.parametrize(
    ("event", "fields", "ending"),
    [
        ("postToolUse", {"tool_output": '{"exitCode":0,"stdout":"built"}'}, ""),
        ("postToolUse", {"tool_output": "built"}, ""),
        ("postToolUse", {"tool_output": '{"exitCode":2,"stdout":"no"}'}, "Exit code 2\nno"),
        ("postToolUseFailure", {"error_message": "Timed out"}, "Timed out"),
    ],
)
def test_a_command_is_recorded_with_how_it_failed(machine, event, fields, ending):
    send(machine, event, **COMMAND, **fields)
    (call,) = machine.episodes()
    assert call["text"].partition("\nFailed: ")[::2] == ("Shell: make", ending)


def test_nothing_comes_of_an_interruption_an_empty_window_or_claude_codes_hooks(machine):
    send(machine, "postToolUseFailure", **COMMAND, is_interrupt=True)
    send(machine, "beforeSubmitPrompt", prompt="Hello", workspace_roots=[])
    send(machine, "UserPromptSubmit", agent="claude-code", prompt="Hello")
    assert machine.episodes() == machine.json("status")["problems"] == []


def test_its_hooks_file_is_flat_and_has_a_version(machine):
    assert "have not been run" in machine.cli("install", "cursor").stdout
    written = json.loads((machine.user / ".cursor/hooks.json").read_text())
    assert written["version"] == 1
    assert "client.py cursor" in written["hooks"]["sessionStart"][0]["command"]
