import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kit import texts
from switching import contents

SAMPLE = Path(__file__).with_name("samples") / "claude-mem.db"
NEW_PROMPT = (
    "INSERT INTO user_prompts (content_session_id, prompt_number, prompt_text, created_at, "
    "created_at_epoch) VALUES ('one', 9, ?, '', ?)"
)


@pytest.fixture
def file(machine):
    return Path(shutil.copy(SAMPLE, machine.folder("user/.claude-mem")))


def change(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def test_prompts_are_the_users_and_what_its_model_wrote_is_an_agents(memory, file):
    assert memory.sources() == [("claude-mem", file)]
    result = memory.import_from(file.rename(file.with_name("a #1 copy?.db")), apply=True)
    assert (result.format, result.unread) == ("claude-mem", [])
    assert [(e.session, e.agent, e.standing, e.text[:29]) for e in memory.episodes()] == [
        ("one", "claude-code", "user", "We decided to use MySQL for o"),
        ("two", "codex", "user", "We decided to use Postgres fo"),
        ("one", "claude-code", "agent", "Refunds are rounded twice\n\nTh"),
        ("one", "claude-code", "agent", "Request: Choose a database\n\nL"),
    ]
    assert memory.search("refund rounded")[0].text.endswith("- Always round in the ledger.")
    assert [s.files for s in memory.sessions() if s.id == "one"] == [["refunds.py"]]
    memory.dream()
    assert ["Postgres" in text for text in texts(memory.beliefs())] == [True]


def test_its_projects_stay_apart_and_one_with_capture_off_is_left_out(machine, memory, file):
    memory.switch_capture(False)
    machine.cli("import", file, "--apply", "--project", machine.folder("elsewhere"))
    assert [each["text"] for each in machine.episodes()] == ["Never commit map tiles."]
    assert texts(memory.named("trailmap").episodes()) == ["Never commit map tiles."]


def test_a_database_in_use_is_read_as_last_committed(memory, file):
    with closing(sqlite3.connect(file)) as worker:
        worker.execute(NEW_PROMPT, ["Committed.", 1772500000000])
        worker.commit()
        worker.execute(NEW_PROMPT, ["Half written.", 1772500001000])
        memory.import_from(file, apply=True)
        worker.commit()
    assert texts(memory.session("one"))[-1] == "Committed."
    before = contents(file.parent)
    assert memory.import_from(file, apply=True).added == 1
    assert contents(file.parent) == before


def test_a_prompt_that_it_cut_short_matches_the_one_that_a_hook_captured(machine, memory, file):
    machine.prompt(long := "Look at this. " * 400)
    with closing(sqlite3.connect(file)) as worker, worker:
        worker.execute(NEW_PROMPT, [f"{long[:3999]}…", 1772500000000])
    memory.import_from(file, apply=True)
    assert sum(text.startswith("Look") for text in texts(memory.episodes())) == 1


def test_the_first_schema_is_read_and_what_is_not_is_counted(machine, memory):
    change(
        file := machine.root / "old.db",
        """
        CREATE TABLE sdk_sessions (id, claude_session_id, sdk_session_id, project, user_prompt,
            started_at_epoch);
        CREATE TABLE observations (id, sdk_session_id, project, text, created_at_epoch);
        CREATE TABLE memories (text);
        INSERT INTO sdk_sessions VALUES (1, 'one', 'w', 'shop', 'Fix the cart.', 1760000000000);
        INSERT INTO observations VALUES (1, 'w', 'shop', 'The cart leaks.', 1760000001000),
            (2, 'w', 'shop', 'It has no date.', 'soon');
        INSERT INTO memories VALUES ('a'), ('b');
        """,
    )
    damaged, older = memory.import_from(file, apply=True).unread
    assert texts(memory.session("one")) == ["Fix the cart.", "The cart leaks."]
    assert "row 2 of observations" in damaged
    assert "memories, of version 3, is not read (2)" in older


def test_a_damaged_database_is_refused_under_its_own_name(machine, file):
    file.write_bytes(file.read_bytes()[:3000])
    assert "not a sound claude-mem database" in machine.cli("import", file, code=1).stderr
