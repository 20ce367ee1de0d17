"""One story, told through every way in, leaves the same beliefs and is recalled in the same way."""

import pytest

from kit import texts
from munshi import InputError, Memory

MYSQL, POSTGRES = (f"We decided to use {x} for the orders database." for x in ("MySQL", "Postgres"))
RULE = "Never deploy on Fridays."
MONDAY, TUESDAY = [MYSQL, RULE], [POSTGRES, RULE]


def by_hook(machine, bare):
    return [machine.prompt(text, str(n)) for n, text in enumerate(MONDAY + TUESDAY)]


def by_conversation(machine, bare):
    return [Memory.open().conversation().prompt(text) for text in MONDAY + TUESDAY]


def by_import_of_turns(machine, bare):
    turns = ({"text": x, "role": "user", "session": str(n)} for n, x in enumerate(MONDAY + TUESDAY))
    machine.cli("import", machine.write_turns(*turns), "--apply")


def two_stores(machine):
    here, there = Memory.open(), Memory.open(machine.root / "other")
    for memory, day in ((here, MONDAY), (there, TUESDAY)):
        for text in day:
            memory.conversation().prompt(text)
    return here, there


def by_import_of_events(machine, bare):
    here, there = two_stores(machine)
    there.export("events", machine.root / "events.jsonl")
    here.import_from(machine.root / "events.jsonl", apply=True)


def by_sync(machine, bare):
    for memory in reversed(two_stores(machine)):
        memory.sync(bare)


@pytest.mark.parametrize(
    "tell", [by_hook, by_conversation, by_import_of_turns, by_import_of_events, by_sync]
)
def test_the_later_decision_holds_and_the_rule_is_held_once(machine, bare, tell):
    told = tell(machine, bare) or []
    assert [block for block in told if "MySQL" in block] == []
    memory = Memory.open()
    memory.dream()
    assert (sorted(texts(memory.beliefs())), memory.inbox()) == ([RULE, POSTGRES], [])
    assert [b.status for b in memory.beliefs(all=True) if b.text == MYSQL] == ["superseded"]
    briefing = machine.start("wednesday")
    assert (briefing.count(RULE), briefing.count(POSTGRES), "MySQL" in briefing) == (1, 1, False)
    assert memory.conversation().briefing() == briefing


def test_a_conversation_is_told_and_records_just_what_a_hook_is(machine):
    prompts = ["Totals are rounded half-even in the invoice module, since finance asked", RULE]
    prompts += ["How are totals rounded in the invoice module?"] * 2
    other = Memory.open(machine.root / "other")
    for number, text in enumerate(prompts):
        session = str(min(number, 2))
        talk = other.conversation(session, agent="claude-code")
        assert talk.prompt(text) == (told := machine.prompt(text, session))
        assert ("half-even" in told) == (number == 2)
    assert [x.type for x in other.replay()] == [x.type for x in Memory.open().replay()]


def test_a_field_that_a_turn_lacks_is_named(memory):
    with pytest.raises(InputError, match="bogus"):
        memory.log("x", "user", bogus=1)
