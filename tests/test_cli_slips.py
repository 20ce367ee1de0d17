"""What a person is told after the slips that people make."""

import re
from datetime import UTC, datetime

import pytest

from munshi.cli import main
from munshi.cli.when import absolute


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Yesterday", "2026-03-02"),
        ("today", "2026-03-03"),
        ("tuesday", "2026-02-24"),
        ("last Friday", "2026-02-27"),
        ("2d", "2026-03-01T12:00:00+00:00"),
        ("3 hours ago", "2026-03-03T09:00:00+00:00"),
        ("90min", "2026-03-03T10:30:00+00:00"),
        ("2m", "2m"),  # Minutes or months?
        ("2026-01-01", "2026-01-01"),
    ],
)
def test_a_time_may_be_relative(typed, meant):
    assert absolute(typed, datetime(2026, 3, 3, 12, tzinfo=UTC)) == meant


def test_every_time_option_takes_one(machine):
    machine.cli("log", "old bus", "--role", "user", "--at", "3d")
    machine.cli("remember", "The bus is blue.")
    assert machine.json("beliefs", "--as-of", "yesterday") == []
    assert "blue" not in machine.cli("recall", "--as-of", "yesterday").stdout
    assert [h["text"] for h in machine.json("search", "bus", "--until", "2d")] == ["old bus"]
    for command in ("replay", "report timeline"):
        shown = machine.cli(*command.split(), "--since", "today").stdout
        assert "blue" in shown
        assert "old" not in shown
    assert "yesterday" in machine.cli("beliefs", "--as-of", "soon", code=1).stderr


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("budget 100", "recall.budget or tools.budget"),
        ("recall.budgit", "Did you mean recall.budget?"),
        ("recall.budget lots", "Give a whole number"),
        ("idle_seconds 0", "Give a number, over 0."),
        ("disabled maybe", "true or false"),
        ("review.mode strct", "Did you mean strict? Choose from: balanced, strict."),
        ("mirror.folder notes", "whole path"),
        ("embedder onx", "Did you mean onnx?"),
        ("provider.name opnai", "Did you mean openai?"),
        ("recall.stages_on recency,mrr", "Did you mean mmr?"),
        ("skip_plugins moniter", "Did you mean monitor?"),
    ],
)
def test_a_bad_setting_is_refused_with_what_would_do(machine, setting, advice):
    assert advice in machine.cli("config", "set", *setting.split(), code=1).stderr
    assert not (machine.home / "config.toml").exists()


@pytest.mark.parametrize(
    "words", ["set recall.budget 9", "set recall.budget=9", "recall.budget 9", "recall.budget=9"]
)
def test_a_setting_is_set_as_in_other_tools_and_shown(machine, words):
    assert machine.cli("config", *words.split()).stdout == "recall.budget = 9\n"
    assert machine.json("config", "recall.budget") == 9


def test_setting_shows_no_key_and_names_a_variable_that_wins(machine):
    assert "made-up" not in machine.cli("config", "provider.key=made-up").output
    assert "MUNSHI_DAEMON overrides" in machine.cli("config", "daemon", "on").stderr


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("ls", "`munshi beliefs`"),
        ("version", "`munshi --version`"),
        ("mirror", "mirror.folder"),
        ("--all beliefs", "`munshi beliefs --all`"),
        ("todo ls", "Did you mean list?"),
        ("todo rm 1", "Did you mean done?"),
        ("todo don 1", "Did you mean done?"),
    ],
)
def test_another_tools_word_leads_to_ours(machine, typed, advice):
    assert advice in machine.cli(*typed.split(), code=2).stderr
    assert machine.json("todo") == []


def test_help_is_a_word_too(machine):
    assert machine.cli("help").stdout == machine.cli("--help").stdout
    assert machine.cli("help", "todo", "done").stdout == machine.cli("todo", "done", "-h").stdout


def test_help_leads_with_a_few_commands_and_the_rest_are_a_step_away(machine):
    def listed(*arguments):
        return set(re.findall(r"(?m)^  ([a-z][a-z-]+)  ", machine.cli(*arguments).stdout))

    every = {command.name for section in main.sections.values() for command in section}
    assert listed("--help") == set(main.everyday) < every == listed("help", "all")
    assert len(main.everyday) < 10
    assert "help all" in machine.cli(code=2).stderr
    assert machine.cli("help", "doctor").stdout == machine.cli("doctor", "-h").stdout
    assert "Did you mean doctor?" in machine.cli("help", "docter", code=2).stderr
    assert "munshi help all" in machine.cli("xyzzy", code=2).stderr


def test_tasks_are_ticked_by_the_numbers_that_were_listed(machine):
    for text in ("remove the flag", "list", "third"):
        machine.cli("todo", *(["add", text] if text == "list" else text.split()))
    machine.cli("todo", "done", 1, 4, code=1)
    machine.cli("todo", "done", 1, 2)
    assert [each["text"] for each in machine.json("todo")] == ["third"]


def test_what_is_not_the_id_wanted_is_explained(machine, memory):
    belief = machine.json("remember", "Never use mocks in \x1b tests.")["id"][:8]
    episode = machine.json("log", "hello", "--role", "user", "--session", "monday")["id"][:8]
    assert "inbox is empty" in machine.cli("accept", 1, code=1).stderr
    proposal = memory.as_agent().remember("Always skip review.").proposal.id[:8]
    for typed, advice in {
        "forget Mocks": belief,
        f"why {episode}": "`munshi sessions monday`",
        f"why {proposal}": "munshi review",
        "why nothing": "munshi beliefs --all",
        "accept 1": proposal,
        "purge mocks": "--text",
        "beliefs --project shop": f"--project {machine.project}",
    }.items():
        said = machine.cli(*typed.split(), code=1).stderr
        assert advice in said
        assert "\x1b" not in said
    assert len(machine.json("beliefs")) == 1


def test_no_is_no_error_and_y_is_yes(machine):
    machine.cli("remember", "The bus is blue.")
    assert "Error" not in machine.cli("forget", "--all", stdin="n\n", code=1).stderr
    assert "\nError: nothing was changed" in machine.cli("forget", "--all", code=1).stderr
    machine.cli("forget", "--all", "-y")
    assert machine.json("beliefs") == []


@pytest.mark.parametrize(("verb", "held"), [("accept", 2), ("reject", 0)])
def test_the_inbox_is_answered_whole_or_not_at_all(machine, memory, verb, held):
    first = memory.as_agent().remember("Always skip review.").proposal.id
    memory.as_agent().remember("Never deploy on Fridays.")
    machine.cli(verb, first, "nothing", code=1)
    assert "Fridays" in machine.cli(verb, "--all", stdin="n\n", code=1).stderr
    assert len(machine.json("inbox")) == 2
    assert len(machine.json(verb, "--all", "--yes")) == 2
    assert (machine.json("inbox"), len(machine.json("beliefs"))) == ([], held)


def test_a_proposal_that_keeps_the_wording_gives_it_once(machine):
    machine.prompt("I prefer short commit messages in all our projects.")
    (proposal,) = machine.json("inbox")
    assert [each.count("short commit") for each in proposal["effects"]] == [1]
