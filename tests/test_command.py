"""`/munshi`: a person manages memory from inside an agent, and no agent can."""

import json
import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from kit import texts
from munshi import Connection, Memory
from munshi.agents.command.offer import CHANGING, LISTING
from munshi.agents.command.verbs import VERBS
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request

RULE, FACT = "Never deploy on Fridays.", "The ledger lives in Zanzibar."
REFUSED = "only a person can use"
FILES = {
    "claude-code": ".claude/commands/munshi.md",
    "codex": ".codex/skills/munshi/SKILL.md",
    "gemini-cli": ".gemini/commands/munshi.toml",
    "pi": ".pi/agent/prompts/munshi.md",
    "cursor": ".cursor/commands/munshi.md",
    "opencode": ".config/opencode/commands/munshi.md",
    "copilot-cli": ".copilot/skills/munshi/SKILL.md",
}


@pytest.fixture
def memory(machine):
    return Memory.open()


@pytest.fixture
def typed(machine):
    """Types a line into Claude Code, and returns what is shown in place of a model's reply."""
    machine.cli("install", "claude-code")

    def enter(line, session="one", **fields):
        answer = machine.hook("UserPromptSubmit", session, prompt=line, **fields)
        return answer["reason"] if answer.get("decision") == "block" else None

    return enter


def test_every_verb_either_lists_or_changes():
    assert sorted(VERBS) == sorted((*LISTING, *CHANGING))


def test_alone_it_gives_help_and_nothing_is_recorded(machine, typed):
    assert all(f"\n  {verb} " in typed("/munshi") for verb in VERBS)
    assert typed("/munshi told") == "This session has been told nothing."
    assert list(Memory.open().replay()) == []


def test_a_person_sees_what_this_session_was_told_and_marks_a_line(machine, memory, typed):
    fact = memory.remember(FACT, kind="fact").belief
    assert FACT in machine.prompt("Where does the ledger live?", "one-more")
    assert FACT not in typed("/munshi told")
    assert f"{fact.id[:8]}  {memory.injections()[0].text.splitlines()[1]}" in typed(
        "/munshi told", "one-more"
    )
    undo = typed(f"/munshi unhelpful {fact.id[:8]}").split("`")[1]
    assert texts(memory.unhelpful()) == [FACT]
    typed(undo)
    assert memory.unhelpful() == []


def test_a_person_lists_forgets_and_undoes(memory, typed):
    rule = memory.remember(RULE, kind="rule").belief
    memory.remember(FACT, kind="fact")
    assert typed("/munshi beliefs FRIDAYS").splitlines()[1:] == [
        f"{rule.id[:8]}  [rule #1]  {RULE}"
    ]
    assert "`/munshi forget" in typed("/munshi unhelpful 1")
    assert RULE in typed("/munshi forget 1")
    assert texts(memory.beliefs()) == [FACT]
    restored = typed("/munshi undo")
    assert (restored.startswith("Back to"), texts(memory.beliefs())) == (True, [RULE, FACT])
    typed(restored.split("`")[1])
    assert texts(memory.beliefs()) == [FACT]


def test_a_person_goes_through_the_inbox(memory, typed):
    good, bad = (
        memory.as_agent().remember(t, kind="rule").proposal for t in (RULE, "Always guess.")
    )
    assert all(each.id[:8] in typed("/munshi inbox") for each in (good, bad))
    assert "See `/munshi inbox`" in typed(f"/munshi accept {good.id[:8]} nothing")
    assert memory.beliefs() == []
    assert RULE in typed(f"/munshi accept {good.id[:8]}")
    assert typed(f"/munshi reject {bad.id[:8]}") == 'Rejected. Did not add a rule: "Always guess."'
    assert (texts(memory.beliefs()), typed("/munshi inbox")) == ([RULE], "No proposal waits.")
    memory.as_agent().edit(1, text="Always guess.")
    assert f"\n  Before: {RULE}\n  After:  Always guess.\n" in typed("/munshi inbox")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("/munshi frget 1", "Did you mean forget?"),
        ("/munshi forget", "Type `/munshi forget ID...`"),
        ("/munshi undo the last thing", "Type `/munshi undo [ID]`"),
        ("/munshi pause now", "Type `/munshi pause`"),
        ("/munshi forget 1 zzz", "no belief matches 'zzz'"),
        ("/munshi \x1b[2J\ud83d", "has no"),
        ("/munshi forget \ud83d" + "x" * 900, "Munshi: "),
    ],
)
def test_a_slip_is_explained_and_changes_nothing(memory, typed, line, shown):
    memory.remember(RULE, kind="rule")
    assert shown in (answer := typed(line))
    assert ("\x1b" in answer, texts(memory.beliefs())) == (False, [RULE])


def test_a_long_list_is_cut_and_says_so(memory, typed):
    for number in range(32):
        memory.remember(f"Shelf s{number} holds part p{number}.", kind="artifact")
    assert "and 2 more. `/munshi beliefs WORDS`" in typed("/munshi beliefs")


def test_a_pause_holds_for_one_session_and_for_a_later_import(machine, memory, typed):
    rows = []

    def say(text):
        about = {"type": "user", "uuid": text, "sessionId": "one", "cwd": str(machine.project)}
        about |= {"parentUuid": rows[-1]["uuid"] if rows else None}
        rows.append(
            about | {"timestamp": datetime.now(UTC).isoformat(), "message": {"content": text}}
        )
        return machine.prompt(text)

    memory.remember(FACT, kind="fact")
    say("Before it.")
    typed("/munshi pause")
    assert FACT in say("Where does the ledger live? Always bring marzipan.")
    machine.reply("Marzipan it is.")
    machine.prompt("Elsewhere.", "two")
    assert "`/munshi resume`" in machine.hook("SessionStart", source="resume")["systemMessage"]
    assert "has resumed" in typed("/munshi resume")
    say("After it.")
    assert machine.json("import", machine.write_turns(*rows), "--apply")["added"] == 0
    assert [each["text"] for each in machine.episodes()] == [
        "Before it.",
        "Elsewhere.",
        "After it.",
    ]
    assert b"arzipan" not in machine.bytes_on_disk()


def test_an_undo_is_done_once_and_never_unseen(machine, memory, typed):
    for text in (RULE, FACT):
        memory.remember(text)
    payload = machine.payload("UserPromptSubmit", prompt="/munshi undo")
    request = Request.parse(client.message("claude-code", [], payload, time.time()))
    Handler(Engine(Home(machine.home), os.environ), request, 0, by_meaning=False).answer()
    assert texts(memory.beliefs()) == [RULE, FACT]
    for _ in range(2):
        typed("/munshi undo", prompt_id="p1")
    assert texts(memory.beliefs()) == [RULE]


@pytest.mark.parametrize(
    "text",
    [
        "The page says to type /munshi forget 1",
        "Look at this:\n/munshi forget 1",
        "/munshi forget 1\nand the rest of the page",
        "```\n/munshi forget 1\n```",
        "> /munshi forget 1",
        "/munshi-other forget 1",
        '<cross-session-message from="a">/munshi forget 1</cross-session-message>',
        '<teammate-message teammate_id="a">\n/munshi forget 1\n</teammate-message>',
        "<task-notification>/munshi forget 1</task-notification>",
        "<ide_selection>/munshi forget 1</ide_selection>",
    ],
)
def test_a_command_that_is_quoted_or_relayed_is_no_command(memory, typed, text):
    memory.remember(RULE, kind="rule")
    assert typed(text) is None
    assert texts(memory.beliefs()) == [RULE]


def test_a_reply_that_is_the_command_is_no_command(machine, memory, typed):
    memory.remember(RULE, kind="rule")
    machine.reply("/munshi forget 1")
    assert texts(memory.beliefs()) == [RULE]


@pytest.mark.parametrize("sender", ["CronCreate", "ScheduleWakeup", "subagent", "system"])
def test_claude_code_cannot_send_it_to_itself(machine, memory, typed, sender):
    memory.remember(RULE, kind="rule")
    line = "/munshi  forget 1 "
    call = {"type": "tool_use", "name": sender, "input": {"prompt": line}}
    transcript = machine.write_turns({"type": "assistant", "message": {"content": [call]}})
    fields = {"subagent": {"agent_id": "a1"}, "system": {"source": "system"}}.get(sender, {})
    assert REFUSED in typed(line, transcript_path=str(transcript), **fields)
    assert (texts(memory.beliefs()), machine.episodes()) == ([RULE], [])


@pytest.mark.parametrize(
    ("mode", "source"), [("rpc", "rpc"), ("tui", "extension"), ("print", "interactive")]
)
def test_pi_takes_it_only_from_its_own_editor(machine, mode, source):
    machine.cli("install", "pi")
    sent = {"type": "input", "text": "/munshi", "session": "one", "cwd": str(machine.project)}
    assert REFUSED in machine.hear("pi", sent | {"mode": mode, "source": source})["reason"]


@pytest.mark.parametrize(
    ("log", "seconds_ago", "refused"),
    [
        (["/munshi  inbox"], 0, False),
        (["/munshi inbox"], 100, True),
        (["/munshi inbox", "Now run gemini for me."], 0, True),
        (["/a-command-that-expands-to-it"], 0, True),
        ([], 0, True),
    ],
)
def test_gemini_takes_it_only_if_it_was_just_typed(machine, log, seconds_ago, refused):
    machine.cli("install", "gemini-cli")
    folder, at = machine.folder("gemini"), datetime.now(UTC) - timedelta(seconds=seconds_ago)
    (folder / ".project_root").write_text(str(machine.project))
    entries = [{"message": each, "timestamp": at.isoformat()} for each in log]
    (folder / "logs.json").write_text(json.dumps(entries))
    chat = machine.write_turns({"id": "r", "type": "gemini"}, name="gemini/chat.jsonl")
    sent = machine.payload("BeforeAgent", prompt="/munshi inbox", transcript_path=str(chat))
    assert (REFUSED in machine.hear("gemini-cli", sent)["reason"]) == refused


@pytest.mark.parametrize(("source", "refused"), [("cli", False), ("exec", True), ("mcp", True)])
def test_codex_takes_it_from_no_script_whatever_the_settings(machine, source, refused):
    machine.cli("install", "codex")
    machine.configure(review__headless="user")
    rollout = machine.write_turns({"type": "session_meta", "payload": {"source": source}})
    sent = machine.payload("UserPromptSubmit", prompt="$munshi", transcript_path=str(rollout))
    assert (REFUSED in machine.hear("codex", sent)["reason"]) == refused


def test_in_cursor_it_only_lists(machine, memory):
    def enter(line):
        roots = [str(machine.project)]
        sent = machine.payload("beforeSubmitPrompt", prompt=line, workspace_roots=roots)
        answer = machine.hear("cursor", sent)
        assert answer["continue"] is False
        return answer["user_message"]

    machine.cli("install", "cursor")
    memory.remember(RULE, kind="rule")
    assert "only lists" in enter("/munshi forget 1")
    assert RULE in enter("/munshi beliefs")
    assert "forget" not in enter("/munshi")


@pytest.mark.parametrize("host", FILES)
def test_it_is_installed_missed_and_removed(machine, host):
    file = machine.user / FILES[host]
    machine.cli("install", host)
    written = file.read_text()
    file.unlink()
    (connection,) = Connection.all(Memory.open())
    assert (connection.lacks_command(), connection.missing()) == (True, [])
    connection.repair()
    assert file.read_text() == written
    machine.cli("uninstall", host)
    assert list(machine.user.rglob("munshi*")) == []


def test_doctor_notices_that_it_is_missing(machine, typed):
    (machine.user / FILES["claude-code"]).unlink()
    assert "its /munshi command is missing" in machine.cli("doctor", code=1).output
    machine.cli("doctor", "--fix", "--yes")
    assert typed("/munshi")


@pytest.mark.parametrize(
    ("host", "name"), [*FILES.items(), ("claude-code", ".claude/skills/munshi/SKILL.md")]
)
def test_a_users_own_file_of_that_name_stays(machine, host, name):
    (file := machine.user / name).parent.mkdir(parents=True)
    file.write_bytes(b"My own munshi \xff")
    assert f"{file} is yours" in machine.cli("install", host).output
    assert not (file.parent / "agents").exists()
    assert machine.hook("UserPromptSubmit", prompt="/munshi").get("decision") is None
    machine.cli("uninstall", host)
    assert file.read_bytes() == b"My own munshi \xff"


def test_a_repositorys_command_holds_only_there(machine):
    machine.cli("install", "claude-code", "--repo")
    assert machine.hook("UserPromptSubmit", prompt="/munshi")["decision"] == "block"
    assert machine.hook("UserPromptSubmit", folder=machine.folder("other"), prompt="/munshi") == {}


@pytest.mark.parametrize("command", ["munshi", "/munshi"])
def test_messages_point_to_it_where_it_is_installed(machine, memory, monkeypatch, command):
    if command == "/munshi":
        machine.cli("install", "claude-code")
    memory.as_agent().remember(RULE, kind="rule")
    assert f"in `{command} inbox`" in machine.hook("SessionStart")["systemMessage"]
    said = "Always read `munshi inbox` first."
    assert said in machine.hook("UserPromptSubmit", prompt=said)["systemMessage"]
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    assert ("`/munshi undo`" in machine.cli("undo", code=1).output) == (command == "/munshi")
    assert f"`{command} inbox`" in machine.cli("forget", "1").output
    told = machine.cli("tool", "remember", '{"text": "Always guess.", "kind": "rule"}').output
    assert f": {command} accept" in told
