"""Seeing what agents were told, and marking a line as unhelpful."""

import pytest

from kit import context, repository
from munshi import InputError, Memory

QUESTION = "How are invoice totals rounded?"
SAID = "Invoice totals get rounded by the ledger service at night."
FACT = "Invoice totals are rounded half-even in totals.py."


def test_the_user_sees_a_notice_only_when_lines_were_served(machine, memory):
    memory.remember(FACT)
    ask = {"event": "UserPromptSubmit", "prompt": QUESTION}
    assert machine.hook(**ask)["systemMessage"] == "Munshi: recalled 1 line (see `munshi told`)"
    assert machine.hook(**ask) == {}
    machine.configure(hooks__recall_notice=False)
    answer = machine.hook(**ask, session="two")
    assert (FACT in context(answer), "systemMessage" in answer) == (True, False)


def test_a_scripts_prompt_gets_no_notice(machine, memory):
    memory.remember(FACT)
    prompt = {"event": "prompt", "session": "one", "headless": True, "prompt": QUESTION}
    answer = machine.hear("hermes", prompt)
    assert (FACT in context(answer), "systemMessage" in answer) == (True, False)


def test_told_lists_the_latest_injections_of_a_project_or_a_session(machine, memory):
    assert "No agent has been told" in machine.cli("told").output
    belief = memory.remember(FACT).belief
    memory.add_task("Tag the release")
    machine.start("monday")
    machine.prompt(QUESTION, "tuesday")
    machine.prompt("Thanks", "tuesday")
    latest, first = machine.json("told")
    assert (latest["session"], latest["occasion"]) == ("tuesday", "prompt")
    assert {line["text"] for line in first["lines"]} == {FACT, "Tag the release"}
    assert machine.json("told", "--session", "mon") == [first]
    assert machine.json("told", "--limit", 1) == [latest]
    assert f"  {belief.id[:8]}  {latest['text'].splitlines()[1]}" in machine.cli("told").stdout
    assert machine.json("told", "--project", machine.folder("other")) == []
    assert "munshi told" in machine.cli("told", "--session", "friday", code=1).stderr


@pytest.mark.parametrize("text", [SAID, FACT])
def test_a_marked_line_stays_away_is_still_found_and_comes_back_on_undo(machine, memory, text):
    memory.remember(text) if text == FACT else memory.log(text, "assistant", session="earlier")
    (line,) = memory.recall(QUESTION).served
    machine.cli("unhelpful", line.id[:8])
    assert machine.json("unhelpful", line.id) == machine.json("unhelpful")
    machine.cli("rebuild")
    assert memory.recall(QUESTION).text == memory.conversation().action(files=["totals.py"]) == ""
    assert text not in memory.recall().text
    assert "[marked as unhelpful]" in machine.cli("recall", QUESTION, "--explain").stdout
    assert memory.search(QUESTION)[0].id == line.id
    redo = machine.json("undo")["id"]
    assert (text in memory.recall(QUESTION).text, memory.unhelpful()) == (True, [])
    machine.cli("undo", redo)
    assert (memory.recall(QUESTION).text, memory.verify().faults) == ("", [])


def test_a_new_wording_is_told_again(memory):
    (mark,) = memory.mark_unhelpful(memory.remember(FACT).belief.id)
    memory.edit(mark.id, text="Invoice totals are rounded down.")
    assert ("rounded down" in memory.recall(QUESTION).text, memory.unhelpful()) == (True, [])


def test_no_rule_is_hidden_and_no_agent_hides_anything(machine, memory):
    rule, fact = (memory.remember(text).belief for text in ("Never deploy on Fridays.", FACT))
    assert f"munshi forget {rule.id[:8]}" in machine.cli("unhelpful", fact.id, 1, code=1).stderr
    assert "munshi told" in machine.cli("unhelpful", "nothing", code=1).stderr
    with pytest.raises(InputError, match="only a person"):
        memory.as_agent().mark_unhelpful(fact.id)
    memory.pin(fact.id)
    assert "is pinned" in machine.cli("unhelpful", fact.id, code=1).stderr
    assert memory.unhelpful() == []


def test_a_mark_outlasts_a_purge_of_other_words_and_goes_with_its_own(memory):
    kept, gone = (memory.log(text, "assistant") for text in (SAID, "The code is quince."))
    memory.mark_unhelpful(kept.id, gone.id)
    memory.purge(gone.id, apply=True)
    assert [mark.id for mark in memory.unhelpful()] == [kept.id]
    assert (memory.recall(QUESTION).text, memory.verify().faults) == ("", [])
    memory.undo()
    assert SAID in memory.recall(QUESTION).text


def test_a_mark_and_its_undo_reach_another_machine(machine, bare):
    repository(machine.project, "https://example.invalid/team/shop.git")
    here, there = (Memory.open(machine.root / name) for name in "ab")
    here.mark_unhelpful(here.remember(FACT).belief.id)
    here.sync(bare), there.sync(bare)
    assert (len(there.beliefs()), there.recall(QUESTION).text) == (1, "")
    there.undo()
    there.sync(bare), here.sync(bare)
    assert FACT in here.recall(QUESTION).text
