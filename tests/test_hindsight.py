"""Words that were taken back are never injected as if they held."""

import pytest

QUESTION = "How do I indent shell scripts?"


def everything_told(machine, question):
    return machine.cli("recall").stdout + machine.cli("recall", question).stdout


@pytest.fixture
def tabs(machine):
    machine.prompt(
        "I looked into the flaky login tests this morning. "
        "Always indent shell scripts with tabs. Please fix the login handler."
    )
    machine.reply("OK, I will always indent shell scripts with tabs.")


def test_after_an_edit_or_a_removal_by_prompt(machine, tabs):
    machine.prompt("change rule 1 to Always indent shell scripts with spaces.", "two")
    told = everything_told(machine, QUESTION)
    assert ("tabs" in told, "spaces" in told, "change rule" in told) == (False, True, False)
    machine.prompt("remove guideline #1", "two")
    assert everything_told(machine, QUESTION) == ""


def test_after_undoing_what_a_prompt_saved(machine, tabs):
    machine.cli("undo")
    assert "tabs" not in everything_told(machine, QUESTION)


def test_but_undoing_a_dream_leaves_the_words(machine):
    turns = machine.write_turns({"text": "Always indent shell scripts with tabs.", "role": "user"})
    for command in (["import", turns, "--apply"], ["dream"], ["undo"]):
        machine.cli(*command)
    assert "tabs" in machine.cli("recall", QUESTION).stdout


def test_while_an_agents_rule_waits_and_after_it_is_rejected(machine, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
        machine.cli("log", "Always indent shell scripts with tabs.", "--role", "user")
    assert everything_told(machine, QUESTION) == ""
    machine.cli("reject", machine.json("inbox")[0]["id"])
    assert everything_told(machine, QUESTION) == ""


def test_a_later_turn_that_repeats_the_old_value(machine):
    machine.prompt("We decided to use Postgres for the orders service.")
    machine.prompt("Now write the connection module for it")
    machine.reply("Done. As decided, the orders service uses Postgres as its database.")
    machine.prompt("The orders service database needs nightly backups", "two")
    assert "uses Postgres" not in machine.prompt(
        "We decided to use MySQL for the orders service.", "three"
    )
    told = everything_told(machine, "Which database does the orders service use?")
    assert ("Postgres" in told, "MySQL" in told, "nightly backups" in told) == (False, True, True)
