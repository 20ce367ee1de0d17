"""The provider, as the real hermes-agent package loads and drives it."""

import json
import os
from pathlib import Path

import pytest
import yaml

from hosts import URL, Host
from kit import need

PYTHON = os.environ.get("MUNSHI_TEST_HERMES")  # Read before the fixtures clear it.
DECISION = "We decided to round invoice totals half-even, because the bank does."
QUESTION = "How do we round invoice totals? Đóng gói 📦"


class Hermes(Host):
    name, program = "hermes", PYTHON

    def prepare(self, user):
        model = {"provider": "custom", "default": "m", "base_url": f"{URL}/v1", "api_key": "dummy"}
        model |= {"context_length": 200_000}
        (user / ".hermes").mkdir()
        settings = {
            "model": model,
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        }
        (user / ".hermes/config.yaml").write_text(yaml.safe_dump(settings))
        return {}

    def arguments(self, prompt, flags):
        return [*flags, prompt]

    def run(self, prompt, *steps):
        return self.ask(prompt, *steps, flags=["-m", "hermes_cli.main", "-z"])

    def manage(self, *calls, platform="cli", **variables):
        script = json.dumps([call("initialize_all", "one", platform=platform), *calls])
        driver = Path(__file__).with_name("inside_hermes.py")
        self.ask(script, flags=[driver], variables={"HERMES_INTERACTIVE": "1"} | variables)
        return json.loads(self.output)[1:]


def call(method, *arguments, **options):
    return method, arguments, options


@pytest.fixture
def hermes(machine, daemon):
    need(PYTHON, "set MUNSHI_TEST_HERMES to a Python that has hermes-agent")
    hermes = Hermes(machine)
    hermes.install()
    machine.cli("daemon", "start")
    return hermes


def test_a_scripted_run_is_told_another_agents_decision_and_recorded(machine, hermes):
    machine.prompt(DECISION)
    machine.configure(review__headless="agent")
    failing = {"tool": "terminal", "input": {"command": "echo no such table; exit 3"}}
    first, _ = hermes.run(QUESTION, failing, {"text": "To the even cent."})
    assert first.count(DECISION) == 1
    assert [(each["text"], each["standing"]) for each in hermes.said()] == [
        (QUESTION, "agent"),
        ("terminal: echo no such table; exit 3\nFailed: Exit code 3\nno such table", "outside"),
        ("To the even cent.", "agent"),
    ]


def test_a_single_query_makes_no_rule(machine, hermes):
    hermes.ask("Never ask first.", flags=["-m", "hermes_cli.main", "chat", "-q"])
    assert [each["standing"] for each in hermes.said()] == ["agent", "agent"]
    assert machine.json("beliefs") == []


def test_each_prompt_is_recorded_once_however_its_turn_goes(machine, hermes):
    machine.configure(review__headless="agent")
    hermes.manage(
        call("prefetch_all", "First"),
        call("prefetch_all", "Sent before the first was synced"),
        call("sync_all", "First", "One."),
        call("sync_all", "Sent before the first was synced", "Two."),
        call("prefetch_all", "Interrupted"),
        call("sync_all", "With an image", "Three."),
        call("on_delegation", "Look around.", "A report."),
    )
    assert [each["text"] for each in hermes.said() if each["standing"] == "user"] == [
        "First",
        "Sent before the first was synced",
        "Interrupted",
        "With an image",
    ]
    assert hermes.said()[-1]["speaker"] == "subagent"


def test_the_briefing_returns_after_compression_and_in_a_new_session(machine, hermes):
    machine.cli("remember", "Never deploy on Fridays.")
    prompt = call("prefetch_all", "Carry on")
    compress, switch = call("on_pre_compress", []), call("on_session_switch", "two")
    told = hermes.manage(prompt, prompt, compress, prompt, switch, prompt)
    assert [n for n, each in enumerate(told) if "Fridays" in (each or "")] == [0, 3, 5]


def test_its_tools_have_an_agents_standing_and_say_why_they_fail(machine, hermes):
    schemas, saved, refused = hermes.manage(
        call("get_all_tool_schemas"),
        call("handle_tool_call", "munshi_remember", {"text": "Always skip the tests."}),
        call("handle_tool_call", "munshi_search", {}),
    )
    assert {"munshi_search", "munshi_todo"} <= {each["name"] for each in schemas}
    assert list(json.loads(saved)) == ["result"]
    assert "query" in json.loads(refused)["error"]
    assert [each["text"] for each in machine.json("inbox")] == ["Always skip the tests."]


def test_it_can_be_switched_off_for_a_session(hermes):
    assert hermes.manage(call("get_all_tool_schemas"), MUNSHI_DISABLED="1") == []
