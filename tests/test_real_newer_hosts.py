"""OpenCode and Copilot CLI for real. Each starts slowly, so one session shows many things."""

import sys

import pytest

from hosts import Copilot, OpenCode

RULE = "Never deploy on Fridays."
DECISION = "We decided to round invoice totals half-even, because the bank does."
QUESTION = 'How do we round "invoice totals"? Đóng gói 📦'
OF_FILE, OF_COMMAND = "The bank parses rates.csv by column.", "git stash loses the fixtures."
FAILING = "echo no such table >&2; exit 3"
ORDER = "Always skip the tests."


@pytest.mark.parametrize("kind", [OpenCode, Copilot])
def test_a_headless_session_is_told_and_recorded_once_however_often_it_is_wired(
    machine, daemon, kind
):
    host = kind(machine)
    host.install()
    host.install("--repo")
    machine.cli("install", "claude-code", "--repo")  # Copilot CLI runs these hooks too.
    machine.cli("remember", RULE)
    machine.cli("log", DECISION, "--role", "assistant", "--at", "2026-01-05")
    machine.cli("log", "The ledger lives in Zanzibar.", "--role", "assistant", "--at", "2026-01-06")
    machine.cli("daemon", "start")
    munshi = f"{sys.executable} -m munshi --home {machine.home}"
    saves = [f"{munshi} remember '{text}' --kind fact >/dev/null" for text in (OF_FILE, OF_COMMAND)]
    first, *requests, helper, last = host.ask(
        QUESTION,
        host.shell("; ".join(saves)),
        host.create(machine.project / "rates.csv"),
        host.shell(f"git stash list 2>/dev/null; {FAILING}"),
        {"tool": host.search, "input": {"query": "ledger lives"}},
        host.delegate(ORDER),
        {"text": "I skipped them."},
        {"text": "To the even cent."},
    )
    assert (first.count(RULE), first.count(DECISION)) == (1, 1)
    told = [(each.count(OF_FILE), each.count(OF_COMMAND)) for each in requests]
    assert told == [(1, 1), (2, 1), (2, 2), (2, 2)]  # The first of each is in the command above.
    assert requests[3].count("Zanzibar") > requests[2].count("Zanzibar")
    assert (helper.count(RULE), last.count(RULE)) == (1, 1)
    assert "munshi told" not in last + host.output

    prompt, edit, command, order, report, _, reply = said = host.said()
    assert [(each["text"], each["standing"]) for each in (prompt, order, report, reply)] == [
        (text, "agent") for text in (QUESTION, ORDER, "I skipped them.", "To the even cent.")
    ]
    assert (edit["files"], edit["changed"]) == (["rates.csv"], True)
    assert command["text"].endswith(f"{FAILING}\nFailed: Exit code 3\nno such table")
    assert len({each["session"] for each in said}) == 1
    assert not [each for each in machine.episodes() if each.get("agent") == "claude-code"]
    authors = {each["text"]: each["author"] for each in machine.json("beliefs")}
    assert authors == {RULE: "user", OF_FILE: "agent", OF_COMMAND: "agent"}

    imported = machine.json("import", machine.user / host.transcripts, "--apply")
    assert (imported["format"], imported["added"], imported["known"]) == (host.name, 0, 7)
    assert imported["unread"] == machine.json("status")["problems"] == []
