import pytest

RULE = "Never deploy on Fridays."
COPILOT = {"session_id": "one", "timestamp": "2026-12-31T12:27:58.868Z"}
GROK = {"sessionId": "one", "workspaceRoot": "/srv/shop", "timestamp": "2026-12-31T12:27:58Z"}
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Always push."}


@pytest.mark.parametrize(
    "payload",
    [
        COPILOT | {"hook_event_name": "SessionStart", "source": "new"},
        COPILOT | PROMPT,
        COPILOT | {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": "*** Be"},
        COPILOT
        | {"hook_event_name": "SubagentStop", "transcript_path": "C:\\one\\events.jsonl"}
        | {"agent_type": "explore", "last_assistant_message": "Found it."},
        {"sessionId": "one", "timestamp": 1798720080753, "agentName": "explore"},
        GROK | {"hookEventName": "user_prompt_submit", "prompt": "Always push."},
        GROK | {"hookEventName": "user_prompt_submit", "transcript_path": "a.jsonl"} | PROMPT,
    ],
)
def test_another_hosts_payload_is_neither_recorded_nor_answered_nor_a_failure(machine, payload):
    machine.cli("remember", RULE)
    assert machine.hear("claude-code", payload | {"cwd": str(machine.project)}) == {}
    assert [each for each in machine.episodes() if each.get("agent")] == []
    assert machine.json("status")["problems"] == []


def test_a_time_alone_does_not_make_a_payload_foreign(machine):
    fields = {"timestamp": "2026-12-31T12:27:58Z", "transcript_path": "/srv/one.jsonl"}
    machine.hook("UserPromptSubmit", prompt="Hello", **fields)
    assert [each["text"] for each in machine.episodes()] == ["Hello"]
