"""`munshi install`, run bare at a terminal."""

import json
import os
import pty
import re
import select
import shutil
from datetime import UTC, datetime, timedelta

from kit import ROOT, git, repository
from munshi import Memory

TRANSCRIPT = ROOT / "adapters/agents/codex/tests/samples/transcript.jsonl"


def converse(machine, *exchanges):
    """Answer each question as it is asked. Returns all that the terminal showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    environment = os.environ | {"PATH": str(machine.folder("bin"))}
    child = machine.process(
        "install", "--home", machine.home, env=environment, start_new_session=True, **streams
    )
    shown, seen, waiting = b"", 0, select.poll()
    waiting.register(ours, select.POLLIN)
    for question, answer in [*exchanges, ("That is all", "")]:
        while question.encode() not in shown[seen:]:
            assert waiting.poll(60_000), shown.decode()
            shown += os.read(ours, 4096)
        seen = len(shown)
        os.write(ours, f"{answer}\n".encode())
    assert child.wait() == 0
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def test_it_asks_about_each_app_a_provider_and_the_past(machine):
    shutil.copy(TRANSCRIPT, machine.folder("user/.codex/sessions"))
    machine.folder("user/.lmstudio")
    shown = converse(
        machine,
        ("Connect Codex?", ""),
        ("Connect LM Studio?", "n"),
        ("Import 6 turns in 1 project from Codex?", "y"),
        ("Provider", "openai"),
        ("Model", "small"),
        ("Address", "http://127.0.0.1:9/v1"),
        ("Key", "not-for-the-screen"),
    )
    assert "approve Munshi's hooks" in shown
    assert "not-for-the-screen" not in shown
    assert "Stop" in json.loads((machine.user / ".codex/hooks.json").read_text())["hooks"]
    assert list((machine.user / ".lmstudio").iterdir()) == []
    assert machine.json("config")["provider.model"] == "small"
    assert len(machine.episodes()) == 6


def test_no_provider_is_the_default_and_a_bad_transcript_spoils_nothing(machine):
    sessions = machine.folder("user/.codex/sessions")
    (sessions / "broken.jsonl").write_text(TRANSCRIPT.read_text() + "not JSON\n")
    shown = converse(machine, ("Connect Codex?", "y"), ("Import 6", "n"), ("Provider", ""))
    assert "broken.jsonl, line" in shown
    assert not machine.json("config")["provider.name"]
    assert machine.episodes() == []


def with_codex(machine):
    """Put a program named `codex` where the installer looks. It is never run."""
    machine.folder("user/.codex")
    (machine.folder("bin") / "codex").touch(0o755)


def test_the_users_own_agent_is_offered_first_with_an_estimate_from_their_history(machine):
    with_codex(machine)
    now = datetime.now(UTC)
    turns = [
        {"role": "user", "text": f"{day} {n} " + "word " * 390, "at": str(now - timedelta(day))}
        for day in (90, 2)
        for n in range(5)
    ]
    machine.cli("import", machine.write_turns(*turns), "--apply")
    machine.configure(provider__model="qwen3", provider__base_url="http://127.0.0.1:1")
    shown = converse(machine, ("Connect Codex?", "y"), ("Use your Codex login", "y"))
    total, weekly = (int(n.replace(",", "")) for n in re.findall(r"about ([\d,]+)", shown))
    assert 3000 < total < 15_000
    assert 500 < weekly <= total / 4
    assert machine.json("status")["provider"] == "codex/gpt-6-luna"
    config = machine.json("config")
    assert (config["provider.model"], config["provider.base_url"]) == ("", "")


def test_neither_the_enter_key_nor_yes_chooses_the_users_own_agent(machine, monkeypatch):
    with_codex(machine)
    shown = converse(machine, ("Connect Codex?", ""), ("Use your Codex", ""), ("Provider", ""))
    assert "no history yet" in shown
    monkeypatch.setenv("PATH", str(machine.folder("bin")))
    machine.cli("install", "--yes")
    assert not machine.json("config")["provider.name"]


def with_a_past(machine):
    """Give the project a commit, an aider history that git tracks, and a claude-mem database."""
    (machine.folder("bin") / "git").symlink_to(shutil.which("git"))
    machine.folder("user/.codex")
    database = ROOT / "adapters/switching/claude-mem/tests/samples/claude-mem.db"
    shutil.copy(database, machine.folder("user/.claude-mem"))
    chat = "# aider chat started at 2026-03-02 09:00:00\n\n#### Never deploy on Fridays.  \n"
    (repository(machine.project) / ".aider.chat.history.md").write_text(chat)
    git(machine.project, "add", ".")
    git(machine.project, "commit", "-m", "Round refunds half to even")


def test_the_first_session_knows_the_history_and_no_model_reads_it(machine, server):
    with_a_past(machine)
    asked = []
    server.answer = lambda request: asked.append(request) or (500, {})
    machine.configure(provider__name="openai", provider__model="m", provider__base_url=server.url)
    shown = converse(
        machine,
        ("Connect Codex?", "y"),
        ("Import 1 turn in 1 project from aider?", ""),
        ("all the chats in it your own?", "y"),
        ("Import 5 turns in 2 projects from claude-mem?", ""),
        ("Read the commit messages of 1 project", ""),
    )
    learnt = shown.partition("Munshi learnt 3 things:")[2]
    assert [each in learnt for each in ("Fridays", "Postgres", "tiles", "MySQL")] == [1, 1, 1, 0]
    assert "Never deploy on Fridays" in machine.start("new")
    assert "Round refunds half to even" in [each["text"] for each in machine.episodes()]
    assert asked == []


def test_what_is_declined_is_not_kept_and_the_daemon_reads_no_commits_either(machine):
    with_a_past(machine)
    refusals = [(question, "n") for question in ("from aider?", "from claude-mem?", "new ones")]
    converse(machine, ("Connect Codex?", "y"), *refusals, ("Provider", ""))
    assert (machine.episodes(), machine.json("config")["git.automatic"]) == ([], False)


def test_a_project_with_capture_off_is_not_looked_into(machine):
    with_a_past(machine)
    Memory.open().switch_capture(False)
    shown = converse(
        machine, ("Connect Codex?", "y"), ("1 project from claude-mem?", ""), ("Provider", "")
    )
    assert ".aider" not in shown
    assert [each["text"] for each in machine.episodes()] == ["Never commit map tiles."]


def test_yes_reads_no_history_and_says_how_to(machine):
    with_a_past(machine)
    assert "`munshi import`" in machine.cli("install", "--yes").stderr
    assert machine.episodes() == []
