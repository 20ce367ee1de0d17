"""`munshi install`, run bare at a terminal."""

import json
import os
import pty
import select
import shutil

from kit import ROOT

TRANSCRIPT = ROOT / "adapters/agents/codex/tests/samples/transcript.jsonl"


def converse(machine, *exchanges):
    """Answer each question as it is asked. Returns all that the terminal showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    environment = os.environ | {"PATH": str(machine.folder("bin"))}
    child = machine.process(
        "install", "--home", machine.home, env=environment, start_new_session=True, **streams
    )
    shown, seen = b"", 0
    for question, answer in [*exchanges, ("That is all", "")]:
        while question.encode() not in shown[seen:]:
            assert select.select([ours], [], [], 60)[0], shown.decode()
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
        ("Provider", "openai"),
        ("Model", "small"),
        ("Address", "http://127.0.0.1:9/v1"),
        ("Key", "not-for-the-screen"),
        ("Import 6 turns in 1 project from Codex?", "y"),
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
    shown = converse(machine, ("Connect Codex?", "y"), ("Provider", ""), ("Import 6", "n"))
    assert "broken.jsonl, line" in shown
    assert not machine.json("config")["provider.name"]
    assert machine.episodes() == []
