"""Hosts whose briefing joins a prompt, and hooks that are wired twice or come out of order."""

import json
import time

import pytest

import copilot
from hosts import write
from kit import context
from munshi import Stage, hookimpl
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.hook.handler import Handler
from munshi.hook.request import Request
from munshi.recall.serve import ASK_TO_SAVE, REMINDER
from munshi.store.log.envelope import new_id

RULE = "Never deploy on Fridays."
DECISION = "We decided to round invoice totals half-even, because the bank does."
QUESTION = "How do we round invoice totals?"
CORRECTION = "no, the linter config is shared with the other teams, leave the linter config alone"


@pytest.fixture(autouse=True)
def history(machine):
    write(machine.user / ".copilot/open-sessions-state.json", {"one": {"schemaVersion": 1}})
    machine.cli("remember", RULE)
    machine.cli("log", DECISION, "--role", "assistant", "--at", "2026-01-05")


def event(machine, **fields):
    return copilot.payload(machine.project, "one", **fields)


def told(machine, payload, seconds=float("inf"), plugins=()):
    """Run one hook, whose client listens for so many seconds. Returns the context that it adds."""
    sent, variables, now = json.dumps(payload).encode(), {"COPILOT_LOADER_PID": "7"}, time.time()
    request = Request((0, 1, 0), "copilot-cli", new_id(), now, "/", variables, sent)
    engine = Engine(Home(machine.home), {"MUNSHI_EMBEDDER": "off"}, plugins=plugins)
    lines = Handler(engine, request, now + seconds, by_meaning=False).answer().splitlines()
    return "".join(context(json.loads(line)) for line in lines)


def before_recall(act):
    """A plugin that acts after a prompt's briefing is chosen, and before its recall is."""

    class Meanwhile:
        munshi_api = 1

        @hookimpl
        def munshi_retrieval_stages(self):
            return [Stage("meanwhile", "gather", lambda _: act())]

    return [Meanwhile()]


@pytest.mark.parametrize("moment", ["before", "during", "after"])
@pytest.mark.parametrize("source", ["new", "resume"])
def test_a_start_that_overlaps_the_first_prompt_loses_and_repeats_nothing(machine, source, moment):
    start, prompt = event(machine, source=source), event(machine, prompt=QUESTION)
    if moment == "before":
        told(machine, start)
    overlap = before_recall(lambda: told(machine, start)) if moment == "during" else ()
    first = told(machine, prompt, plugins=overlap)
    if moment == "after":
        told(machine, start)
    assert [first.count(each) for each in (RULE, DECISION, ASK_TO_SAVE)] == [1, 1, 1]
    assert told(machine, prompt) == ""
    assert told(machine, event(machine, prompt=QUESTION)) == ""
    assert machine.json("status")["problems"] == []


def test_a_prompt_that_is_delivered_twice_is_answered_and_counted_once(machine, memory):
    prompt = event(machine, prompt=CORRECTION)
    first = told(machine, prompt)
    assert (RULE in first, REMINDER in first) == (True, True)
    machine.cli("remember", "The linter config is in ruff.toml.", "--kind", "fact")
    assert told(machine, prompt) == ""
    served = [each.body["occasion"] for each in memory.replay(types=["recall"])]
    assert served == ["briefing", "prompt"]


def test_another_prompt_with_the_same_stamp_is_answered_too(machine):
    first = event(machine, prompt="Hello")
    told(machine, first)
    assert DECISION in told(machine, first | {"prompt": QUESTION})


def test_of_hooks_that_run_side_by_side_only_one_tells_each_line(machine):
    prompt, quicker = event(machine, prompt=QUESTION), []
    overlap = before_recall(lambda: quicker.append(told(machine, prompt)))
    answers = told(machine, prompt, plugins=overlap) + "".join(quicker)
    assert (len(quicker), answers.count(RULE), answers.count(DECISION)) == (1, 1, 1)


def test_a_briefing_whose_recall_ran_past_the_deadline_is_given_again(machine, memory, monkeypatch):
    prompt, later = event(machine, prompt=QUESTION), time.time() + 1000
    stalls = before_recall(lambda: monkeypatch.setattr(time, "time", lambda: later))
    told(machine, prompt, seconds=500, plugins=stalls)
    assert [each.late for each in memory.injections()] == [True, True]
    again = told(machine, prompt)
    assert (again.count(RULE), again.count(DECISION)) == (1, 1)


def test_a_recall_leaves_out_what_its_own_briefing_says(machine):
    machine.cli("remember", "Invoice totals are in euros.", "--kind", "fact")
    assert told(machine, event(machine, prompt="Are invoice totals in euros?")).count("euros") == 1


def test_a_resumed_session_hears_only_news_and_a_compacted_one_all(machine):
    machine.cli("remember", "Always bump the version.", "--kind", "rule", "--when", "release")
    assert "kept back" in told(machine, event(machine, prompt="Hello"))
    machine.cli("remember", news := "Never force-push.")
    told(machine, event(machine, source="resume"))
    resumed = told(machine, event(machine, prompt="Go on"))
    everything = (news, RULE, "kept back", ASK_TO_SAVE)
    assert [each for each in everything if each in resumed] == [news]
    told(machine, event(machine, trigger="auto"))
    told(machine, event(machine, source="resume"))
    compacted = told(machine, event(machine, prompt="Go on"))
    assert [each for each in everything if each not in compacted] == []
