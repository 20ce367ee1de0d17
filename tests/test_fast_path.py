"""The real client, daemon and fallback, as processes."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest

from kit import context, eventually
from munshi import Memory
from munshi.base.errors import BusyError
from munshi.base.files import locked
from munshi.base.home import Home
from munshi.daemon import control
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request

EVENTS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Look at the ledger"},
    "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": "ls"}},
    "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "x"}, "error": "Exit 1"},
    "PostToolBatch": {"tool_calls": []},
    "SubagentStart": {"agent_id": "a1"},
    "SubagentStop": {"agent_type": "Explore", "last_assistant_message": "Found it"},
    "Stop": {"last_assistant_message": "Done"},
    "PreCompact": {},
    "SessionEnd": {},
}
CAPTURES = 5


def prompt(machine, text, session="one", **options):
    return machine.fire(machine.payload("UserPromptSubmit", session, prompt=text), **options)


def fire_fifty(machine):
    payloads = [machine.payload(event, **fields) for event, fields in EVENTS.items()] * 5
    machine.client()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(machine.fire, payloads))
    eventually(lambda: not machine.processes("hook"))


def recorded(machine):
    eventually(lambda: not machine.processes("hook"))
    machine.cli("project", "--capture", "on")  # Any writer drains the spool.
    return [each["text"] for each in machine.episodes()]


def test_the_client_knows_its_release():
    assert version("munshi") == client.RELEASE


def test_with_no_daemon_every_hook_is_harmless_and_recorded(machine):
    fire_fifty(machine)
    assert len(recorded(machine)) == 5 * CAPTURES
    assert machine.processes() == []


def test_a_locked_store_spools_and_the_next_writer_drains(machine, daemon):
    machine.cli("remember", "Never deploy on Fridays.")
    machine.cli("daemon", "start")
    with locked(machine.home / "write.lock", 5):
        fire_fifty(machine)
        assert machine.json("status")["queued"]["spooled"] == 5 * CAPTURES
        assert "Fridays" in machine.start()
    assert len(recorded(machine)) == 5 * CAPTURES
    assert machine.json("status")["queued"]["spooled"] == 0


def test_what_is_spooled_is_redacted_and_still_becomes_a_belief(machine):
    machine.cli("status")
    with locked(machine.home / "write.lock", 5):
        machine.prompt("Remember this: the admin password is hunter2!x")
        assert b"hunter2" not in machine.bytes_on_disk()
    recorded(machine)
    assert machine.json("beliefs")[0]["text"] == "the admin password is [redacted]"


def test_a_store_that_cannot_be_written_harms_no_hook(machine, monkeypatch):
    machine.client()
    (machine.root / "file").touch()  # Permissions would not stop root.
    monkeypatch.setenv("MUNSHI_HOME", str(machine.root / "file" / "store"))
    fire_fifty(machine)
    assert "cannot use the store" in machine.cli("status", code=1).stderr


def test_a_log_that_cannot_be_opened_leaves_the_prompt_in_the_spool(machine):
    machine.process("status").wait()
    (machine.home / "CURRENT").write_text("missing")
    prompt(machine, "said while broken")
    eventually(lambda: not machine.processes())
    (machine.home / "CURRENT").write_text("1")
    assert recorded(machine) == ["said while broken"]


@pytest.mark.parametrize("running", [False, True])
def test_bad_input_is_answered_with_nothing_and_noted(machine, daemon, running):
    if running:
        machine.cli("daemon", "start")
    for payload in (b"", b"{", b"[]", b"\xff\xfe\0\0", b'{"hook_event_name": 3}', b"x" * 10**7):
        assert machine.fire(payload) == {}
    assert recorded(machine) == []
    assert len(machine.json("status")["problems"]) >= 6


@pytest.mark.parametrize("running", [False, True])
def test_a_prompt_of_ten_megabytes_is_recorded_once(machine, daemon, running):
    if running:
        machine.cli("daemon", "start")
    prompt(machine, "Why does this fail? " + "line of a log, " * 700_000)
    (text,) = recorded(machine)
    assert text.startswith("Why does this fail?")


def test_the_client_leaves_when_its_input_never_ends(machine):
    for command in (machine.client(), [sys.executable, "-m", "munshi", "hook", "claude-code"]):
        with subprocess.Popen(command, stdin=subprocess.PIPE) as hook:
            assert hook.wait(30) == 0


def test_a_frozen_daemon_that_wakes_records_nothing_twice(machine, daemon):
    pid = machine.json("daemon", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    prompt(machine, "said once")
    eventually(lambda: machine.episodes())
    os.kill(pid, signal.SIGCONT)
    prompt(machine, "said twice")
    prompt(machine, "said twice")
    machine.cli("daemon", "stop")
    assert recorded(machine) == ["said once", "said twice", "said twice"]


def test_stopping_a_frozen_daemon_names_the_process_to_end(machine, daemon):
    pid = machine.json("daemon", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    with pytest.raises(BusyError) as refusal:
        control.stop(Home(machine.home), seconds=0.1)
    os.kill(pid, signal.SIGKILL)
    assert f"`kill -9 {pid}`" in refusal.value.hint


def test_a_hook_starts_the_daemon_which_then_answers_by_meaning(machine, embedder, daemon):
    prompt(machine, "The car would not start because its battery was flat.")
    eventually(lambda: machine.json("daemon", "status").get("warm"))
    eventually(lambda: machine.json("status")["queued"]["unembedded"] == 0)
    assert "battery" in context(prompt(machine, "Why did the vehicle fail to turn on?", "two"))
    off = os.environ | {"MUNSHI_EMBEDDER": "off"}
    assert "battery" not in context(prompt(machine, "Was the automobile dead?", "three", env=off))


def test_a_prompt_that_finds_no_daemon_waits_for_the_model(machine, embedder, memory):
    memory.log("The car would not start because its battery was flat.", "user")
    memory.index()
    asked = machine.payload("UserPromptSubmit", prompt="Why did the vehicle fail to turn on?")
    request = Request.parse(client.message("claude-code", [], asked, time.time()))

    def answer(seconds):
        engine = Engine(Home(machine.home), os.environ, tolerant=True)
        return Handler(engine, request, time.time() + seconds, by_meaning=True).answer()

    assert "battery" not in answer(0)
    assert "battery" in answer(60)


def test_twelve_sessions_and_a_kill_leave_one_daemon_and_lose_nothing(machine, daemon):
    machine.cli("daemon", "start")
    machine.client()
    sent = []
    for round_ in range(3):
        words = [f"round {round_} session {number}" for number in range(12)]
        with ThreadPoolExecutor(12) as pool:
            hooks = pool.map(lambda text: prompt(machine, text, text), words)
            time.sleep(0.05 * round_)
            for process in machine.processes("run"):
                process.kill()
            list(hooks)
        sent += words
        eventually(lambda: not machine.processes("hook"))
        machine.cli("daemon", "start")
        eventually(lambda: len(machine.processes("run")) == 1)
    assert sorted(recorded(machine)) == sorted(sent)


def test_twenty_kills_leave_nothing_behind_and_a_stale_pid_file_harms_nobody(machine, daemon):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        for name in ("daemon.pid", "daemon.lock"):
            (machine.home / name).write_text(str(bystander.pid))
        for _ in range(20):
            os.kill(machine.json("daemon", "start")["pid"], signal.SIGKILL)
            eventually(lambda: not machine.processes())
        machine.cli("daemon", "start")
        machine.cli("daemon", "stop")
        eventually(lambda: not machine.processes())
        assert bystander.poll() is None
        bystander.kill()


def test_the_daemon_rereads_its_settings_and_leaves_when_idle(machine, daemon):
    machine.cli("remember", "The queue is named parcels")
    machine.process("daemon", "start", env=os.environ | {"MUNSHI_RECALL_BUDGET": "0"}).wait()
    assert "parcels" in context(prompt(machine, "What is the queue named?"))
    machine.configure(recall__budget=0)
    assert context(prompt(machine, "What is the queue named?", "two")) == ""
    machine.configure(idle_seconds=0.2)
    eventually(lambda: not machine.processes())
    assert not (machine.home / "daemon.sock").exists()


def test_the_daemon_gives_way_to_a_newer_release(machine, daemon, monkeypatch):
    machine.cli("daemon", "start")
    monkeypatch.setattr(client, "RELEASE", "999.0.0")
    assert control.order(Home(machine.home), "status") is None
    eventually(lambda: not machine.processes())


def test_a_home_with_a_long_and_unusual_path_works(machine, daemon, monkeypatch):
    home = machine.folder("Tëst Üser's $(home)/" + "deep/" * 30)
    (home / "config.toml").write_text('embedder = "off"')
    monkeypatch.setenv("MUNSHI_HOME", str(home))
    assert machine.json("daemon", "start")["running"]
    prompt(machine, "Đóng gói 📦 \ud83d", env=os.environ | {"LC_ALL": "C"})
    assert recorded(machine) == ["Đóng gói 📦 \ufffd"]


def test_disabled_does_nothing_at_all(machine, daemon, monkeypatch):
    machine.client()
    monkeypatch.setenv("MUNSHI_DISABLED", "1")
    assert prompt(machine, "Remember this: anything") == {}
    machine.cli("hook", "claude-code", stdin=machine.payload("UserPromptSubmit", prompt="hi"))
    assert (machine.processes(), list(Memory.open().replay())) == ([], [])


def test_the_hook_command_exits_0_even_for_an_unknown_agent_or_a_bad_config(machine):
    def hook(agent):
        process = machine.process("hook", agent, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        output = process.communicate(machine.payload("UserPromptSubmit", prompt="#rule be brief"))[
            0
        ]
        assert process.returncode == 0
        return json.loads(output or "{}")

    assert hook("nobody") == {}
    (machine.home / "config.toml").write_text("this is not toml")
    assert hook("claude-code") == {}
    (machine.home / "config.toml").write_text("mistyped = 1")
    assert hook("claude-code") == {"systemMessage": "Munshi: saved rule: be brief"}


def test_the_daemon_dreams_when_a_session_ends(machine, daemon):
    turns = machine.write_turns({"text": "Never deploy on Fridays.", "role": "user"})
    machine.cli("import", turns, "--apply")
    machine.cli("daemon", "start")
    machine.fire(machine.payload("SessionEnd"))
    assert eventually(lambda: machine.json("beliefs"))[0]["kind"] == "rule"
