"""`munshi tool`, and what any caller gets for bad arguments."""

import json

import pytest

from kit import texts
from munshi import Memory

DEEP = "[" * 100_000 + "]" * 100_000


def test_the_tools_are_listed_with_their_schemas(machine):
    listed = {each["name"]: each for each in machine.json("tool")}
    assert listed["remember"]["parameters"]["required"] == ["text"]
    assert machine.cli("tool", "--tools", "remagent").stdout.startswith("remagent_recall(")


def test_a_call_has_an_agents_standing(machine):
    machine.cli("tool", "remember", "-", stdin='\ufeff{"text": "Đóng gói 📦"}'.encode())
    assert [(b.text, b.author) for b in Memory.open().beliefs()] == [("Đóng gói 📦", "agent")]
    reply = machine.json("tool", "remember", '{"text": "Never use tabs.", "kind": null}')
    assert [each["text"] for each in reply["waiting"]] == texts(Memory.open().inbox())
    assert "munshi accept" in reply["text"]
    belief = json.dumps({"memory": {"type": "fact", "content": "The bus is blue."}})
    assert machine.json("tool", "remember_global", belief, "--tools", "peon")["waiting"]


def test_a_waiting_change_is_shown_with_before_and_after(machine):
    machine.cli("remember", "Never use tabs.")
    asked = machine.json("tool", "revise", '{"belief": "1", "text": "Always use tabs."}')
    change = 'Reword a rule. Before: "Never use tabs." After: "Always use tabs."'
    assert change in asked["text"]
    assert change in machine.json("tool", "inbox", "{}")["text"]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("search", "{", "not JSON"),
        ("search", "[]", "not of type 'object'"),
        ("search", '{"query": "a", "limt": 3}', "'limt' was unexpected"),
        ("search", '{"query": "a", "limit": 0}', "bad limit"),
        ("search", DEEP, "nested too deeply"),
        ("search", b'{"query": "\xe9"}', "not UTF-8"),
        ("remember", '{"text": "a", "confidence": NaN}', "not JSON"),
        ("remember", '{"text": " "}', "nothing to remember"),
        ("why", '{"belief": "\\ud83d"}', "no belief matches"),
        ("why", json.dumps({"belief": "a" * 5000}), "no belief matches"),
        ("read_session", json.dumps({"around": "a" * 5000}), "no episode matches"),
        ("revise", '{"belief": "1"}', "nothing to change"),
        ("dream", json.dumps({"result": DEEP}), "not the JSON asked for"),
        ("serach", "{}", "Choose from: recall, search"),
    ],
    ids=range(14),
)
def test_bad_arguments_get_a_cause_and_a_remedy(machine, tool, arguments, cause):
    output = machine.cli("tool", tool, "-", stdin=arguments, code=1).output
    assert cause in output
    assert "Hint: " in output
    assert Memory.open().status().problems == []


def test_no_turn_is_logged_while_capture_is_off(machine):
    machine.cli("project", "--capture", "off")
    turn = '{"text": "Look at the ledger", "role": "user"}'
    assert "Not recorded" in machine.cli("tool", "log_turn", turn).stdout
    assert machine.episodes() == []
