"""What could be lost unseen is either kept, or the user is told."""

import shlex

import pytest

from kit import context, texts
from munshi import Memory
from munshi.base.files import locked
from munshi.base.home import Home


def test_a_turn_that_cannot_be_kept_is_reported_and_recall_goes_on(machine):
    machine.prompt("We decided to round invoice totals half-even.", session="earlier")
    machine.prompt("Invoice totals are rounded where?", session="warming")
    home = Home(machine.home)
    home.spool.touch()  # A file, so that nothing can be written in it.
    with locked(home.write_lock, 1):
        answer = machine.hook("UserPromptSubmit", prompt="How do we round invoice totals?")
    assert "this turn was not recorded" in answer["systemMessage"]
    assert "half-even" in context(answer)


@pytest.mark.parametrize(
    ("prompt", "told"),
    [
        ("The door code is <private>1234. Now rename the module.", True),
        ("<private>All of this is lost.", True),
        ("```\n<private>one\n```\nand more", True),
        ("The door code is <private>1234</private>. Now rename the module.", False),
        ("What does the <private> tag do?", False),
        ("Nothing follows <private>", False),
    ],
)
def test_the_user_is_told_when_an_unclosed_private_tag_drops_words(machine, prompt, told):
    notice = machine.hook("UserPromptSubmit", prompt=prompt).get("systemMessage", "")
    assert ("private tag was not closed" in notice) == told
    assert "1234" not in notice


def test_an_import_of_events_names_a_backup_that_takes_it_back(machine):
    other, export = ("--home", machine.root / "other"), machine.root / "events.jsonl"
    machine.cli("remember", "The pool size is 4.")
    machine.cli("remember", "The pool size is 8.", *other)
    machine.cli("export", "--format", "events", "--output", export, *other)
    assert machine.json("import", export)["backup"] is None
    printed = machine.cli("import", export, "--apply").stdout
    assert "The pool size is 8." in texts(Memory.open().beliefs())
    assert machine.json("import", export, "--apply")["backup"] is None  # It adds nothing.
    machine.cli(*shlex.split(printed.split("`")[1])[1:], "--yes")
    assert texts(Memory.open().beliefs()) == ["The pool size is 4."]


def test_a_model_cannot_compress_beliefs_that_have_not_faded(dreamer, model, clock):
    agent = Memory.open(clock=clock, standing="agent")
    for part in ("header", "footer"):
        agent.remember(f"The old {part} was flaky.")
    clock.advance(days=900)
    agent.remember("The ledger closes on Monday.")
    dreamer.log("hello again", role="user")
    model.script = [
        lambda data: {
            "beliefs": [],
            "compress": [{"ids": [b["id"] for b in data["beliefs"]], "text": "It was flaky."}],
        }
    ]
    dreamer.dream()
    assert sorted(texts(dreamer.beliefs())) == ["It was flaky.", "The ledger closes on Monday."]


def test_the_demo_tells_its_story_where_no_hook_would_answer_in_time(machine, monkeypatch):
    (stalled := machine.root / "python").write_text("#!/bin/sh\n")  # As a client at its deadline.
    stalled.chmod(0o700)
    monkeypatch.setattr("sys.executable", str(stalled))
    assert "integer cents" in machine.cli("demo").stdout.partition("Tuesday")[2]
