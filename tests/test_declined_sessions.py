"""What a hook was told not to record is not brought in by a later import."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from munshi import Memory

WAYS = ["variable", "variable, with no client", "setting", "capture"]


class Host:
    """Fires Claude Code's hooks, and keeps its transcripts."""

    def __init__(self, machine):
        self.machine, self.folder, self._rows = machine, machine.folder("transcripts"), 0

    def row(self, text, role="user", session="private", **more):
        self._rows += 1
        row = {"parentUuid": None, "type": role, "uuid": f"row{self._rows}", "sessionId": session}
        row |= {"timestamp": datetime.now(UTC).isoformat(), "cwd": str(self.machine.project)}
        name = f"{session}{'-subagent' * bool(more)}.jsonl"
        with (self.folder / name).open("a") as file:
            print(json.dumps(row | {"message": {"content": text}} | more), file=file)

    def say(self, text, way=None):
        machine, off = self.machine, os.environ | {"MUNSHI_DISABLED": "1"}
        self.row(text)
        payload = machine.payload("UserPromptSubmit", "private", prompt=text)
        if way == "variable":
            machine.fire(payload, env=off)
        elif way == "variable, with no client":
            command = [sys.executable, "-m", "munshi", "hook", "claude-code"]
            subprocess.run(command, input=payload, env=off, check=True)
        elif way == "setting":
            machine.configure(disabled=True)
            machine.hear("claude-code", payload)
            machine.configure(disabled=False)
        elif way == "capture":
            machine.cli("project", "--capture", "off")
            machine.hear("claude-code", payload)
            machine.cli("project", "--capture", "on")
        else:
            machine.hear("claude-code", payload)

    def imported(self, *options):
        return self.machine.json("import", self.folder, "--apply", *options)


@pytest.fixture
def host(machine):
    return Host(machine)


def texts(machine):
    return sorted(each["text"] for each in machine.episodes() if each)


@pytest.mark.parametrize("way", WAYS)
def test_a_session_that_was_kept_out_is_left_out_and_counted(machine, host, way):
    host.say("Zanzibar is the client", way)
    host.row("Zanzibar owes us", "assistant")
    host.row("I searched for Zanzibar", "assistant", isSidechain=True)
    host.row("Said before Munshi was installed", session="other")
    assert "3 said while Munshi was disabled" in machine.cli("import", host.folder).stdout
    result = host.imported()
    assert (result["added"], result["kept_out"]) == (1, 3)
    assert texts(machine) == ["Said before Munshi was installed"]
    assert b"Zanzibar" not in machine.bytes_on_disk()


def test_the_disabled_client_leaves_only_a_private_mark(machine, daemon, host, monkeypatch):
    monkeypatch.setenv("MUNSHI_HOME", str(home := machine.root / "new" / "store"))
    host.say("Zanzibar is the client", "variable")
    (mark,) = home.iterdir()
    assert (home.stat().st_mode & 0o777, mark.stat().st_mode & 0o777) == (0o700, 0o600)
    assert (set(mark.read_text()) <= set("0123456789abcdef \n"), machine.processes()) == (True, [])


@pytest.mark.parametrize("way", ["variable", "capture"])
def test_a_session_that_was_partly_kept_out_loses_only_that_part(machine, host, way):
    for part, how in (("first", None), ("hushed", way), ("last", None)):
        host.say("Go on", how)
        host.row(f"A step of the {part} part, which no hook is given", "assistant")
        host.say(f"End of the {part} part", how)
    result = host.imported()
    assert (result["added"], result["known"], result["kept_out"]) == (2, 4, 3)
    assert b"hushed" not in machine.bytes_on_disk()
    assert texts(machine).count("Go on") == 2


def test_the_mark_outlasts_a_purge_and_the_restore_of_an_older_backup(machine, host):
    machine.cli("log", "Something older", "--role", "note")
    backup = machine.root / "old.munshi"
    machine.cli("backup", backup)
    host.say("Zanzibar is the client", "variable")
    machine.cli("restore", backup, "--yes")
    assert host.imported()["kept_out"] == 1
    machine.cli("purge", "--all", "--yes")
    (machine.home / "declined.txt").unlink()  # The log's copy is enough.
    assert host.imported()["kept_out"] == 1


def test_the_other_machine_leaves_it_out_too(machine, host, bare):
    host.say("An open question")
    for _ in range(3):
        host.say("Zanzibar is the client", "setting")
    other = ("--home", machine.root / "other")
    machine.cli("sync", bare, "--yes")
    machine.cli("sync", bare, "--yes", *other)
    result = host.imported(*other)
    assert (result["added"], result["kept_out"]) == (0, 3)
    assert len(list(Memory.open().replay(types=["import.session-declined"]))) == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"session": "s1", "input": {"session_id": "s2"}},
        {"conversation_id": "s1"},
        {"thread": {"id": "s1"}},
    ],
)
def test_the_session_is_found_in_any_hosts_payload(machine, fields):
    machine.fire(json.dumps(fields).encode(), env=os.environ | {"MUNSHI_DISABLED": "1"})
    turns = ({"text": each, "role": "user", "session": each} for each in ("s1", "s2"))
    machine.cli("import", machine.write_turns(*turns), "--apply")
    assert texts(machine) == ["s2"]


AT = "2026-01-01T00:00:00Z"
OFFSPRING = {
    "gemini-cli": [
        {"sessionId": "child", "projectHash": "0", "kind": "subagent"},
        {"id": "a", "type": "gemini", "timestamp": AT, "content": "Zanzibar"},
    ],
    "pi": [
        {"type": "session", "id": "child", "timestamp": AT, "cwd": "/shop"}
        | {"parentSession": "/sessions/2026-01-01T00-00-00-000Z_private.jsonl"},
        {"type": "message", "id": "a", "timestamp": AT}
        | {"message": {"role": "user", "content": "Zanzibar"}},
    ],
    "codex": [
        {"type": "session_meta", "timestamp": AT}
        | {"payload": {"id": "child", "cwd": "/shop", "forked_from_id": "private"}},
        {"type": "event_msg", "timestamp": AT}
        | {"payload": {"type": "user_message", "message": "Zanzibar"}},
    ],
}


@pytest.mark.parametrize("format", OFFSPRING)
def test_a_subagent_or_a_fork_with_an_id_of_its_own_is_left_out_too(machine, host, format):
    host.say("Zanzibar is the client", "setting")
    machine.folder("chats/private")
    file = machine.write_turns(*OFFSPRING[format], name="chats/private/child.jsonl")
    result = machine.json("import", file, "--format", format, "--apply")
    assert (result["added"], result["kept_out"]) == (0, 1)
