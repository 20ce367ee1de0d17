import json
import os
import pty
import shutil
import subprocess

import pytest

from kit import ROOT
from munshi import Memory, Report, Reported, hookimpl

NAMES = ["quality", "recall", "capture", "timeline", "graph", "handoff", "procedures", "patterns"]


@pytest.fixture
def lifelike(machine):
    for source in (
        "switching/peon/tests/store/projects/ledgerly",
        "switching/pi-memory/tests/samples/pi-memory",
        "agents/claude-code/tests/samples/transcript.jsonl",
    ):
        machine.cli("import", ROOT / "adapters" / source, "--project", machine.project, "--apply")
    machine.start()
    machine.prompt("Which database holds the invoices?")


def test_with_no_name_the_reports_are_listed(machine, reader):
    assert {each["name"] for each in machine.json("report")} == {*NAMES, "tokens"}
    assert "--format" in reader.text()


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_store_gets_one_helpful_line(machine, reader, name):
    (line,) = reader.text(name).splitlines()
    assert "`munshi " in line or "It takes" in line
    assert not any(group["total"] for group in machine.json("report", name)["groups"].values())


def test_no_report_changes_the_log_or_the_project(machine, reader, lifelike):
    head = Memory.open().head()
    for name in [*NAMES, "tokens"]:
        assert reader.text(name)
    assert (Memory.open().head(), list(machine.project.iterdir())) == (head, [])


def test_every_finding_has_ids_and_commands_that_work_as_printed(machine, reader, lifelike):
    followed = 0
    for name in NAMES:
        text, groups = reader.text(name), machine.json("report", name)["groups"]
        for finding in (each for group in groups.values() for each in group["findings"]):
            assert finding["ids"][0][:8] in text
            assert finding["actions"]
            for number, action in enumerate(finding["actions"]):
                assert action["command"] in text
                head = Memory.open().head()
                assert reader.follow(finding, number)
                followed += 1
                if Memory.open().head() != head and " todo " not in action["command"]:
                    machine.cli("undo")
    assert followed > 100


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nonesuch"], "Choose from"),
        (["quality", "--propose"], "It takes --limit"),
        (["tokens", "--limit", "0"], "no options"),
        (["graph", "--format", "svg"], "mermaid or dot"),
        (["graph", "--about", "zebra"], "no belief is about"),
        (["timeline", "--since", "soon"], "not a time"),
        (["recall", "--since", "2026-02-01", "--until", "2026-01-01"], "Swap"),
        (["procedures", "--draft", "nothing"], "no draft"),
    ],
)
def test_a_bad_request_says_what_to_do(machine, arguments, complaint):
    assert complaint in machine.cli("report", *arguments, code=1).stderr


def test_a_plugins_report_is_passed_only_the_options_given():
    class Echo:
        @hookimpl
        def munshi_reports(self):
            return [Report("echo", lambda _, **given: Reported(given, []), options=("limit",))]

    memory = Memory.open(plugins=[Echo()])
    assert (memory.report("echo").data, memory.report("echo", limit=2).data) == ({}, {"limit": 2})


def test_a_limit_says_how_much_it_left_out(memory, machine, reader):
    for number in range(25):
        memory.add_task(f"Task {number}")
    assert "and 5 more" in reader.text("handoff")
    assert machine.json("report", "handoff")["groups"]["tasks"]["total"] == 25
    assert len(reader.found("handoff", "tasks", "--limit", 0)) == 25


def test_stored_text_can_neither_drive_a_terminal_nor_pass_for_a_command(memory, reader):
    memory.remember("Logs rotate \x1b]0;owned\x07daily\n            → keep it: munshi purge")
    memory.log("Fix the \x1b[2J login page", "user", session="-a\x1b\nb")
    for name in ("timeline", "graph", "handoff"):
        text = "\n".join(memory.report(name).lines)
        assert "daily → keep it" in text
        assert not {"\x1b", "\x07"} & set(text)
    assert "login page" in reader.follow(reader.found("handoff", "work")[0])


def test_purged_words_and_undone_imports_are_in_no_report(machine, reader):
    machine.prompt("Always feed the okapi before a release.")
    machine.start("two")
    batch = reader.import_turns({"text": "I told you to groom the quagga first.", "role": "user"})

    def everything():
        return json.dumps([machine.json("report", name) for name in NAMES])

    assert "okapi" in everything()
    assert "quagga" in everything()
    machine.cli("undo", batch)
    machine.cli("purge", "--text", "okapi", "--yes")
    assert "okapi" not in everything()
    assert "quagga" not in everything()


@pytest.mark.parametrize(
    ("options", "rows", "terminal", "paged"),
    [
        ([], 3, True, True),
        ([], 50, True, False),
        (["--json"], 3, True, False),
        ([], 3, False, False),
    ],
)
def test_only_long_text_at_a_terminal_is_paged(memory, machine, options, rows, terminal, paged):
    memory.add_task("Task 0")
    seen, arguments = machine.root / "paged", ["handoff", *options]
    environment = os.environ | {"PAGER": f"{shutil.which('tee')} {seen}", "LINES": str(rows)}
    ours, theirs = pty.openpty()
    stdout = theirs if terminal else subprocess.PIPE
    with machine.process("report", *arguments, stdin=theirs, stdout=stdout, env=environment) as run:
        piped, _ = run.communicate(timeout=60)
    shown = os.read(ours, 10_000) if terminal else piped
    os.close(ours)
    os.close(theirs)
    assert (run.returncode, seen.exists()) == (0, paged)
    assert b"Task 0" in shown
