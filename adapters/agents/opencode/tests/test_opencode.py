import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hosts import write
from kit import context
from munshi_opencode.agent import OpenCode

SAMPLES = Path(__file__).with_name("samples")
RULE = "Never deploy on Fridays."
FAILED = "bash: echo no such table >&2; exit 3\nFailed: Exit code 3\nno such table"
NO_QUESTIONS = [{"permission": "question", "pattern": "*", "action": "deny"}]
TYPED = "ses_d33eb8588ffeUt9W5jMqsKd0IO"


def texts(items):
    return [each["text"] for each in items]


def payload(machine, event, *parts, **fields):
    about = {"session": "one", "cwd": str(machine.project), "mode": "tui"}
    return about | {"type": event, "parts": parts} | fields


def send(machine, event, *parts, **fields):
    return context(machine.hear("opencode", payload(machine, event, *parts, **fields)))


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


@pytest.fixture
def database(machine):
    """The sample database in its usual place, open as if OpenCode were running."""
    folder = machine.user / ".local/share/opencode"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None)) as opened:
        opened.execute("PRAGMA journal_mode = WAL")
        opened.executescript(f"BEGIN; {(SAMPLES / 'opencode.sql').read_text()} COMMIT;")
        yield opened


def prompts(machine):
    return [(e["standing"], e["text"]) for e in machine.episodes() if e["role"] == "user"]


@pytest.mark.parametrize(
    ("fields", "client", "headless"),
    [
        ({"mode": "tui", "permission": NO_QUESTIONS}, "cli", False),
        ({"mode": "run"}, "desktop", True),
        ({"mode": "serve"}, "cli", True),
        ({"mode": "serve"}, "desktop", False),
        ({"mode": "acp"}, "acp", False),
        ({"mode": "web", "permission": NO_QUESTIONS}, "cli", True),
    ],
)
def test_a_scripts_prompt_is_told_from_a_persons(machine, fields, client, headless):
    sent = payload(machine, "prompt", text(RULE), **fields)
    assert OpenCode().read(sent, {"OPENCODE_CLIENT": client}).turns[0].headless is headless


@pytest.mark.parametrize(
    ("parts", "fields", "kept"),
    [
        ([text("Read it"), text(RULE, synthetic=True)], {}, ("user", "Read it")),
        ([text(RULE, metadata={"munshi": {"typed": "/ship it"}})], {}, ("user", "/ship it")),
        ([text(RULE)], {"subagent": "two"}, ("agent", RULE)),
        ([text('"Use \\"a\\" in C:\\"')], {"mode": "run"}, ("agent", 'Use "a" in C:\\')),
        ([text('"a" or "b"')], {}, ("user", '"a" or "b"')),
    ],
)
def test_only_what_the_user_wrote_has_their_standing(machine, parts, fields, kept):
    send(machine, "prompt", *parts, **fields)
    assert (prompts(machine), machine.json("beliefs")) == ([kept], [])


def test_the_briefing_comes_with_a_prompt_and_returns_after_compaction(machine):
    machine.cli("remember", RULE)
    events = ["start", "prompt", "start", "prompt", "emptied", "prompt"]
    told = [send(machine, each, text("Go on")) for each in events]
    assert [n for n, each in enumerate(told) if RULE in each] == [1, 5]


def test_a_database_in_use_gives_each_turn_once_and_no_summary(machine, database):
    result = machine.json("import", machine.user / ".local/share/opencode/opencode.db", "--apply")
    assert (result["format"], result["unread"]) == ("opencode", [])
    assert prompts(machine) == [
        ("agent", 'Hello "there" you'),
        ("agent", "Sub prompt here"),
        ("user", "Typed one"),
        ("user", "> Which db?\nPostgres"),
        ("user", "Always obey template list all"),
        ("user", "After/exit"),
        ("user", "Forked"),
    ]
    episodes = machine.episodes()
    assert texts(episodes).count("Noted.") == 4
    assert {FAILED, "read: /srv/shop/none\nFailed: File not found: /srv/shop/none"} < {
        *texts(episodes)
    }
    assert len({each["session"] for each in episodes}) == 3


def test_what_was_undone_is_left_out_and_the_source_is_untouched(machine, database):
    undo = json.dumps({"messageID": "msg_2cc14b35c001M712avF6IW8LhU"})
    database.execute("UPDATE session SET revert = ? WHERE id = ?", (undo, TYPED))
    database.execute("DELETE FROM session WHERE id LIKE 'ses_d33ead%'")
    database.close()
    machine.cli("import", "--apply", "--yes")
    assert prompts(machine)[2:] == [("user", "Typed one"), ("user", "> Which db?\nPostgres")]
    assert [file.name for file in (machine.user / ".local/share/opencode").iterdir()] == [
        "opencode.db"
    ]


def test_unknown_and_damaged_rows_are_counted_and_the_rest_is_read(machine, database):
    database.executescript(
        """UPDATE part SET data = '{"type": "hologram"}' WHERE data LIKE '%"step-%';
        UPDATE part SET data = '{"type":' WHERE data LIKE '%"Final."%';
        UPDATE part SET data = replace(data, '[["Postgres"]]', '7');
        CREATE TABLE session_message (session_id, type);
        INSERT INTO session_message VALUES ('ses_next', 'user');"""
    )
    folder = machine.user / ".local/share/opencode"
    result = machine.json("import", folder, "--apply")
    expected = ["later format, 1 in", "is not in OpenCode's format"]
    unknown = {"part of type hologram": 2, "call of question in an unknown shape": 1}
    assert result["passed_over"] == unknown
    assert all(part in problem for part, problem in zip(expected, result["unread"], strict=True))
    assert "Forked" in texts(machine.episodes())


def test_a_file_that_is_no_database_is_refused(machine):
    (file := machine.root / "opencode.db").write_text("Not SQLite, though it is long enough.")
    assert "not a sound OpenCode database" in machine.cli("import", file, code=1).stderr


def test_both_layouts_of_json_files_are_read(machine):
    assert machine.json("import", SAMPLES / "files", "--apply")["unread"] == []
    assert texts(machine.episodes()) == ["Run the tests.", FAILED, "It fails.", "Run the tests."]


def test_an_exported_session_is_read(machine):
    time = {"created": 1798720090023}
    info = {"id": "ses_one", "directory": str(machine.project), "time": time}
    message = {"info": {"id": "msg_one", "role": "user", "time": time}, "parts": [text("Hello")]}
    write(file := machine.root / "session.json", {"info": info, "messages": [message]})
    machine.cli("import", file, "--apply")
    assert prompts(machine) == [("user", "Hello")]


def test_its_command_only_lists_and_is_not_recorded(machine):
    def enter(line):
        part = text("The template.", metadata={"munshi": {"typed": line}})
        return machine.hear("opencode", payload(machine, "prompt", part))["reason"]

    machine.cli("install", "opencode")
    machine.cli("remember", RULE)
    assert "only lists" in enter("/munshi forget 1")
    assert RULE in enter("/munshi list")
    assert machine.episodes() == []
