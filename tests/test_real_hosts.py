"""One memory across the real clients, wired by `munshi install` and run offline."""

import json
import sys
import time

import pytest

from hosts import Claude, Codex, Gemini, Pi
from munshi import Memory

DECISION = "We decided to round invoice totals half-even, because the bank does."
QUESTION = "How do we round invoice totals? Đóng gói 📦"
OF_FILE, OF_COMMAND = "The bank parses rates.csv by column.", "git stash loses the fixtures."
FAILING = "echo no such table >&2; exit 3"


def connected(kind, machine):
    host = kind(machine)
    host.install()
    if kind is Codex:
        host.approve()
    machine.cli("daemon", "start")
    return host


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Pi])
def test_a_headless_session_is_told_what_was_settled_elsewhere_and_is_recorded(
    machine, daemon, kind
):
    """A client starts slowly, so one session shows many things."""
    machine.cli("log", DECISION, "--role", "assistant", "--at", "2026-01-05")
    machine.cli("log", "The ledger lives in Zanzibar.", "--role", "assistant", "--at", "2026-01-06")
    host, file = connected(kind, machine), machine.project / "rates.csv"
    munshi = f"{sys.executable} -m munshi --home {machine.home} remember"
    saves = [f"{munshi} '{text}' --kind fact" for text in (OF_FILE, OF_COMMAND)]
    stash = host.shell("git stash list 2>/dev/null; echo ran >> ran")
    first, _, *requests, last = host.ask(
        QUESTION,
        # Only Gemini CLI tells a hook what the model said on the way.
        host.shell(FAILING) | ({"text": "Let me look."} if kind is Gemini else {}),
        host.shell(" >/dev/null; ".join([*saves, f"{munshi} 'Always guess.'"])),
        host.create(file),
        stash,
        stash,
        {"tool": host.search, "input": {"query": "ledger lives"}},
        {"text": "To the even cent."},
    )
    assert first.count(DECISION) == 1
    told = [(each.count(OF_FILE), each.count(OF_COMMAND)) for each in requests]
    assert told == [(1, 1), (2, 1), (2, 2), (2, 2)]  # The first of each is in the command above.
    assert last.count("Zanzibar") > requests[-1].count("Zanzibar")
    assert "munshi told" not in last
    assert (file.read_text().strip(), file.with_name("ran").read_text()) == ("new", "ran\nran\n")

    prompt, call, *_, reply = said = host.said()
    assert (prompt["text"], prompt["standing"]) == (QUESTION, "agent")
    assert reply["text"].removeprefix("Let me look.\n") == "To the even cent."
    assert call["failed"]
    assert call["text"].endswith(f"{FAILING}\nFailed: Exit code 3\nno such table")
    assert [each["role"] for each in said] == ["user", *["tool"] * 4, "assistant"]
    assert [each["text"] for each in machine.json("inbox")] == ["Always guess."]

    transcripts = machine.user / host.transcripts
    imported = machine.json("import", transcripts, "--apply")
    assert (imported["format"], imported["added"], imported["known"]) == (host.name, 0, 6)
    cost = machine.json("report", "tokens")["with memory"]
    assert (cost["sessions"], cost["input_per_prompt"]) == (1, 70)  # Seven requests of ten tokens.
    assert machine.json("status")["problems"] == []

    with Memory.open(machine.root / "with no hooks") as fresh:  # The transcript alone shows it too.
        fresh.import_from(transcripts, apply=True)
        assert {each.standing for each in fresh.episodes() if each.role != "tool"} == {"agent"}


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
