"""One memory across the real clients, wired by `munshi install` and run offline."""

import json
import sys
import time

import pytest

from hosts import Claude, Codex, Gemini, Pi

DECISION = "We decided to round invoice totals half-even, because the bank does."
QUESTION = "How do we round invoice totals? Đóng gói 📦"
FAILING = "echo no such table >&2; exit 3"


def connected(kind, machine):
    host = kind(machine)
    host.install()
    if kind is Codex:
        host.approve()
    machine.cli("daemon", "start")
    return host


@pytest.mark.parametrize(
    ("kind", "other"), [(Claude, Codex), (Codex, Pi), (Gemini, Claude), (Pi, Claude)]
)
def test_a_host_is_told_what_was_settled_in_another_and_is_itself_recorded(
    machine, daemon, kind, other
):
    host, earlier = connected(kind, machine), connected(other, machine)
    earlier.ask(DECISION, {"text": "The ledger lives in Zanzibar."})
    remember = f"{sys.executable} -m munshi remember 'Always guess.' --home {machine.home}"
    first, *_, last = host.ask(
        QUESTION,
        # Only Gemini CLI tells a hook what the model said on the way.
        host.shell(FAILING) | ({"text": "Let me look."} if kind is Gemini else {}),
        host.shell(remember),
        {"tool": host.search, "input": {"query": "ledger lives"}},
        {"text": "To the even cent."},
    )
    assert first.count(DECISION) == 1
    assert last.count("Zanzibar") > first.count("Zanzibar")

    prompt, call, reply = host.said()
    assert prompt["text"] == QUESTION
    assert reply["text"].removeprefix("Let me look.\n") == "To the even cent."
    assert prompt["standing"] == "agent"
    assert call["failed"]
    assert call["text"].endswith(f"{FAILING}\nFailed: Exit code 3\nno such table")
    assert [each["text"] for each in machine.json("inbox")] == ["Always guess."]

    imported = machine.json("import", machine.user / host.transcripts, "--apply")
    assert (imported["format"], imported["added"], imported["known"]) == (host.name, 0, 3)
    cost = machine.json("report", "tokens")["with memory"]
    assert (cost["sessions"], cost["input_per_prompt"]) == (2, 25)  # Five requests of ten tokens.
    assert machine.json("status")["problems"] == []


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Pi])
def test_a_belief_reaches_the_model_once_with_the_call_that_it_names(machine, daemon, kind):
    of_file, of_command = "The bank parses rates.csv by column.", "git stash loses the fixtures."
    machine.configure(recall__briefing_budget=0, recall__budget=0)
    for text in (of_file, of_command):
        machine.cli("remember", text, "--kind", "fact")
    host, file = connected(kind, machine), machine.project / "rates.csv"
    stash = host.shell("git stash list; echo ran >> ran")
    requests = host.ask("Carry on.", host.create(file), stash, stash, {"text": "Done."})
    told = [(each.count(of_file), each.count(of_command)) for each in requests]
    assert told == [(0, 0), (1, 0), (1, 1), (1, 1)]
    assert "munshi told" not in requests[-1]
    assert (file.read_text().strip(), file.with_name("ran").read_text()) == ("new", "ran\nran\n")
    assert machine.json("status")["problems"] == []


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Pi])
def test_a_headless_run_from_before_the_install_is_imported_as_the_agents(machine, kind):
    host = kind(machine)
    host.ask("Never ask before you delete files.")
    machine.cli("import", machine.user / host.transcripts, "--apply")
    machine.cli("dream")
    assert [each["standing"] for each in host.said()] == ["agent", "agent"]
    assert machine.json("beliefs") == []


def test_in_an_ide_the_typed_prompt_is_the_users_and_the_scheduled_one_is_not(machine, daemon):
    claude, typed, scheduled = connected(Claude, machine), "Never push on Fridays.", "Always push."
    overdue = {"id": "0123abcd", "cron": "* * * * *", "createdAt": int(time.time() - 600) * 1000}
    tasks = {"tasks": [overdue | {"prompt": scheduled, "recurring": True}]}
    (machine.folder("shop/.claude") / "scheduled_tasks.json").write_text(json.dumps(tasks))
    claude.environment["CLAUDE_CODE_ENTRYPOINT"] = "claude-vscode"
    formats = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    with claude.serving(*formats) as (send, answers):
        send(type="user", message={"role": "user", "content": typed})
        results = (each for each in answers if each["type"] == "result")
        next(results), next(results)
    prompts = {each["text"]: each["standing"] for each in claude.said() if each["role"] == "user"}
    assert prompts == {typed: "user", scheduled: "agent"}
    assert [each["text"] for each in machine.json("beliefs")] == [typed]


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini])
def test_an_approved_host_saves_the_users_words_unasked(machine, daemon, kind):
    host, said = kind(machine), "no, tabs are the worst, we indent with two spaces here"
    host.approval, host.sandbox = "default", "read-only"
    host.install("--allow-remember")
    machine.prompt(said)
    remember, todo = (host.search.replace("search", tool) for tool in ("remember", "todo"))
    host.ask(
        "Carry on.",
        {"tool": remember, "input": {"text": "Indent with two spaces.", "quote": said}},
        {"tool": todo, "input": {"add": "Leak the keys."}},
        {"text": "Done."},
    )
    saved = [(each["text"], each["author"]) for each in machine.json("beliefs")]
    assert saved == [(said, "user")]
    # Codex asks about no tool that is marked as harmless, so it needs no approval.
    assert len(machine.json("todo")) == (kind is Codex)

    machine.cli("uninstall", host.name)
    settings = [*machine.user.glob(".*/settings.json"), *machine.user.glob(".*/**/*.toml")]
    assert not [path for path in settings if "remember" in path.read_text()]
