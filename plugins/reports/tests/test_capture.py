import subprocess
import sys

import pytest

from kit import texts
from munshi import Memory

MISSED = 'I told you to keep `$HOME` and "it\'s" out of the fixtures.'


def said_long_ago(reader, *prompts):
    """An import, since the extractors read a live prompt at once."""
    turns = (
        {"text": text, "role": "user", "session": "old", "at": f"2026-01-0{day}T12:00:00Z"}
        for day, text in enumerate(prompts, 1)
    )
    reader.import_turns(*turns)


def missed(reader, *options):
    return [finding["text"] for finding in reader.found("capture", "missed", *options)]


def test_it_counts_what_was_kept_and_dropped(machine, reader):
    machine.prompt("Never deploy on Fridays.")
    machine.reply("Understood.")
    machine.prompt("What time is it?")
    assert machine.json("report", "capture")["episodes"] == {
        "assistant": {"recorded": 1, "kept": 0, "waiting": 0, "dropped": 1},
        "user": {"recorded": 2, "kept": 1, "waiting": 0, "dropped": 1},
    }
    assert reader.ids("capture", "kept") == [[Memory.open().beliefs()[0].id]]
    assert missed(reader) == []


def test_a_missed_rule_is_kept_by_its_command_in_a_real_shell(machine, reader):
    machine.prompt(MISSED)
    (finding,) = reader.found("capture", "missed")
    script = f'munshi() {{ "$0" -m munshi "$@"; }}; {finding["actions"][0]["command"]}'
    subprocess.run(["sh", "-c", script, sys.executable], check=True, capture_output=True)
    assert [(b.text, b.kind) for b in Memory.open().beliefs()] == [(MISSED, "rule")]
    assert missed(reader) == []


def test_a_plain_order_counts_only_once_it_is_repeated_in_another_session(memory, reader):
    for _ in range(2):
        memory.log("Don't touch the lockfile.", "user", session="one")
    assert missed(reader) == []
    memory.log("Don't touch the lockfile.", "user", session="two")
    assert missed(reader) == ["Don't touch the lockfile."]
    assert missed(reader, "--until", "2020-01-01") == []


def test_only_a_persons_own_words_are_read(memory, reader):
    memory.log(MISSED, "assistant")
    memory.log(MISSED, "tool")
    memory.log(f"Look:\n```\n{MISSED}\n```", "user")
    memory.as_agent().log(MISSED, "user")
    assert missed(reader) == []


def test_what_was_forgotten_or_reversed_is_not_offered(memory, reader):
    said_long_ago(reader, "Never deploy on Fridays.", "Always indent with tabs.")
    assert len(missed(reader)) == 2
    memory.forget(memory.remember("Never deploy on Fridays").belief.id)
    memory.remember("Always indent with spaces.")
    assert missed(reader) == []


def test_of_two_missed_rules_that_clash_only_the_later_is_offered(reader):
    said_long_ago(reader, "Always indent with tabs.", "Always indent with spaces.")
    assert missed(reader) == ["Always indent with spaces."]


@pytest.mark.parametrize("said", [MISSED, "Remember: always sign the release tags."])
@pytest.mark.parametrize(("action", "believed"), [(0, 1), (1, 0)])
def test_missed_rules_go_to_the_inbox_once(memory, reader, said, action, believed):
    said_long_ago(reader, said)
    (episode,) = memory.episodes()
    assert (len(missed(reader)), memory.inbox()) == (1, [])
    (sent,) = reader.found("capture", "proposed", "--propose")
    (proposal,) = memory.inbox()
    assert (proposal.evidence[0].episode, memory.beliefs()) == (episode.id, [])
    assert reader.found("capture", "proposed", "--propose") == []
    reader.follow(sent, action)
    assert reader.found("capture", "proposed", "--propose") == []
    assert (len(memory.beliefs()), memory.inbox(), missed(reader)) == (believed, [], [])


def test_no_more_are_sent_than_were_shown(memory, reader):
    said_long_ago(reader, "Never deploy on Fridays.", "Always sign the release tags.")
    shown = missed(reader, "--limit", 1)
    assert missed(reader, "--limit", 1, "--propose") == ["Never deploy on Fridays."]
    assert texts(memory.inbox()) == shown


def test_an_agent_cannot_send_them(memory, machine, monkeypatch):
    memory.log(MISSED, "user")
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "only a person" in machine.cli("report", "capture", "--propose", code=1).stderr
    assert memory.inbox() == []
