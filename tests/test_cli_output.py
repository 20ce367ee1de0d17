"""What commands print is plain, and says what happened."""

import subprocess

import click
import pytest

import surface
from kit import git, repository
from munshi import Turn
from munshi.cli.output import progress


def test_every_option_is_explained():
    bare = [
        f"{path} {option.opts[0]}"
        for path, context in surface.commands()
        for option in context.command.params
        if isinstance(option, click.Option) and not (option.help or option.hidden)
    ]
    assert bare == []


def test_status_and_dream_say_what_waits_and_what_was_learnt(machine, memory):
    memory.import_turns([Turn(text="The bus is late.", role="user")])
    status = machine.cli("status").stdout
    assert "Waiting   1 turn to be read for rules and decisions" in status
    assert "Search    by keywords only" in status
    memory.import_turns([Turn(text="From now on, never deploy on Fridays.", role="user")])
    assert "Read 2 turns, and learnt from 1." in machine.cli("dream").stdout
    assert "Waiting" not in machine.cli("status").stdout
    assert machine.cli("dream", "--dry-run").stdout == "Nothing is new since the last dream.\n"


def test_undo_says_what_now_holds(machine):
    machine.prompt("From now on, indent with 4 spaces.")
    machine.prompt("From now on, indent with 2 spaces.")
    said = {line[:7]: line for line in machine.cli("undo").stdout.splitlines()}
    assert "2 spaces" in said["Removed"]
    assert "[rule]  From now on, indent with 4 spaces." in said["Back to"]


def test_a_briefing_lists_rules_by_number(machine):
    for rule in ("Never deploy on Fridays", "Always sign commits", "Never use mocks"):
        machine.cli("remember", rule)
    told = machine.start()
    assert told.index("#1") < told.index("#2") < told.index("#3")
    machine.cli("pin", 3)
    told = machine.start("two")
    assert told.index("#3") < told.index("#1")


@pytest.mark.parametrize("command", ["verify", "rebuild", "purge --text bus --yes"])
def test_no_progress_is_drawn_without_a_terminal(machine, command):
    assert machine.cli(*command.split()).stderr == ""


def test_an_explanation_fits_on_a_screen(machine, memory):
    for number in range(40):
        memory.log(f"The bus number {number} is late.", "user", session=str(number))
    assert len(machine.json("recall", "bus late", "--explain")["rejected"]) > 20
    lines = machine.cli("recall", "bus late", "--explain").stdout.splitlines()
    assert len(lines) < 45
    assert "--json" in lines[-1]


def test_beliefs_are_listed_by_kind(machine):
    machine.cli("remember", "The bus is blue.")
    assert "No belief matches" in machine.cli("beliefs", "--kind", "rule").stderr
    assert len(machine.json("beliefs", "--kind", "fact")) == 1


def test_an_agent_goes_by_its_short_name_everywhere(machine):
    machine.prompt("The bus is late again")
    assert machine.json("search", "bus", "--agent", "claude")
    assert machine.json("purge", "--agent", "claude", "--dry-run")["taken"]


def test_status_names_the_agents_with_hooks(machine):
    assert "munshi install" in machine.cli("status").stdout
    machine.cli("install", "codex")
    assert machine.json("status")["agents"] == ["codex"]
    (machine.home / "installed.json").write_text("{")
    assert "installed.json is damaged" in machine.cli("status").stdout
    (machine.home / "installed.json").unlink()
    assert str(machine.home) in machine.cli("uninstall", "--yes").stderr


@pytest.mark.parametrize(
    ("command", "code", "advice"),
    [
        ("restore", 1, "holds no backup"),
        ("restore nowhere", 1, "does not exist"),
        ("rebuild vector", 1, "Did you mean vectors?"),
        ("import --format gti", 1, "Did you mean git?"),
        ("export --format codex", 1, "from: beliefs, markdown, pi-governance, events."),
        ("replay --type beleif", 0, "No event matches"),
    ],
)
def test_what_cannot_work_is_said_before_anything_is_asked(machine, command, code, advice):
    machine.cli("remember", "The bus is blue.")
    said = machine.cli(*command.split(), code=code).stderr
    assert advice in said
    assert "[y/N]" not in said


def test_the_git_format_reads_this_repository_unless_given_another(machine):
    git(repository(machine.project), "commit", "--allow-empty", "-m", "Round totals half-even")
    assert "->" not in machine.cli("import", "--format", "git", "--apply").stdout
    assert machine.json("search", "totals")


def test_an_export_into_a_closed_pipe_ends_quietly(machine):
    machine.cli("remember", "The bus is blue.")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with machine.process("export", "--format", "beliefs", **pipes) as child:
        child.stdout.close()
        assert child.stderr.read() == b""


def test_a_bar_ends_full_though_its_total_was_a_guess(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress("Verifying", 10) as advance:
        advance(7)
    assert "100%" in capsys.readouterr().err


def test_the_mirror_is_there_as_soon_as_it_is_set(machine):
    machine.cli("remember", "The bus is blue.")
    machine.cli("config", "set", "mirror.folder", machine.root / "notes")
    assert list((machine.root / "notes").rglob("*.md"))


def test_review_says_what_it_did(machine, memory):
    memory.as_agent().remember("Always skip review.")
    assert "Rejected." in machine.cli("review", stdin="r\n").stderr
