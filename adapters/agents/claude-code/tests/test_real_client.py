"""The real Claude Code, offline."""

import pytest

from hosts import Claude
from kit import repository

DECISION = "We decided to round invoice totals half-even, because the bank does."
QUESTION = "How do we round invoice totals?"


@pytest.fixture
def claude(machine, daemon):
    claude = Claude(machine)
    claude.install()
    return claude


def test_a_decision_reaches_the_next_session_and_no_other_project(machine, claude):
    repository(machine.project)
    assert "=== Munshi memory" not in claude.ask(DECISION)[0]
    assert claude.ask(QUESTION)[0].count(DECISION) == 1
    assert "half-even" not in claude.ask(QUESTION, folder=repository(machine.root / "a/shop"))[0]
    assert machine.json("status")["problems"] == []


def test_subagents_and_compacted_sessions_are_briefed_and_the_transcript_adds_nothing(
    machine, claude
):
    machine.cli("remember", "Never deploy on Fridays.")
    delegate = {"description": "look", "prompt": "Look around.", "run_in_background": False}
    work = claude.ask(
        "Check the build",
        claude.shell("exit 3"),
        {"tool": "Agent", "input": delegate},
        {"text": "The subagent's report."},
        {"text": "All done."},
    )
    claude.ask("/compact", flags=["-c"])
    later = claude.ask("Carry on please", flags=["-c"])
    (subagent,) = [request for request in work[1:] if "toolu_" not in request]
    assert "Look around." in subagent
    assert "Fridays" in subagent
    assert later[0].count("Never deploy on Fridays.") == 1
    said = [each["text"] for each in machine.episodes()]
    assert said[:2] == ["Check the build", "Bash: exit 3\nFailed: Exit code 3"]
    assert {"The subagent's report.", "All done."} <= set(said)
    preview = machine.json("import", machine.user / claude.transcripts)
    assert (preview["added"], preview["known"]) == (0, len(said))


def test_a_repositorys_hooks_fire_there_alone_and_once_beside_the_accounts(machine, claude):
    claude.install("--repo")
    machine.cli("daemon", "start")
    claude.ask("With both")
    machine.cli("uninstall", "claude-code")
    machine.cli("daemon", "start")
    claude.ask("With the repository's")
    claude.ask("Elsewhere", folder=machine.folder("blog"))
    assert (machine.project / ".claude/settings.local.json").exists()
    said = [each["text"] for each in claude.said()]
    assert said == ["With both", "Noted.", "With the repository's", "Noted."]


def test_the_tokens_report_tells_sessions_with_memory_from_those_without(machine, claude):
    off = {"MUNSHI_DISABLED": "1"}
    claude.ask("Before it all", variables=off)
    claude.ask("With memory")
    claude.ask("Without memory", claude.shell("true"), variables=off)
    claude.ask("Elsewhere", folder=machine.folder("blog"))
    report = machine.json("report", "tokens")
    assert [(each["sessions"], each["input_per_prompt"]) for each in report.values()] == [
        (1, 10),
        (1, 20),
        (1, 10),
    ]
    assert "with memory" in machine.cli("report", "tokens").stdout
