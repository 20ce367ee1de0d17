"""Plugins installed the way that a stranger's would be."""

import json
import os
import time
from dataclasses import dataclass

import pytest

from kit import context, texts
from munshi import Event, Memory, Projection, Stage, Table, hookimpl
from munshi.hook import client

GOOD = """
from munshi import Stage, hookimpl

@hookimpl
def munshi_retrieval_stages():
    return [Stage("boost", "score", lambda ranking: ranking.add(100))]
"""


def test_our_own_parts_are_listed_like_anyones(machine):
    hooks = {each["name"]: each["hooks"] for each in machine.json("plugins", "list")}
    assert "munshi_projections" in hooks["core"]
    assert "munshi_agents" in hooks["claude-code"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import nothing_of_this_name", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        (GOOD.replace("retrieval_stages", "retreival_stages"), "retreival"),
        (GOOD.replace("return [", "return [1 / 0, "), "ZeroDivisionError"),
        (GOOD.replace("return [", "return ['a string', "), "a string"),
        (f"{GOOD}\nmunshi_api = 99", "needs API 99"),
    ],
    ids=range(6),
)
def test_a_broken_plugin_is_named_and_the_rest_carry_on(machine, install, source, cause):
    install("broken", source)
    install("good", GOOD)
    machine.cli("remember", "The bus is blue.")
    assert machine.json("search", "bus")[0]["score"] > 100
    (failure,) = (each for each in machine.json("plugins", "list") if each["error"])
    assert failure["name"] == "broken"
    assert cause in failure["error"]


@pytest.mark.parametrize("setting", [{"skip_plugins": ["good"]}, {"recall__stages_off": ["boost"]}])
def test_a_plugin_or_a_stage_can_be_switched_off(machine, install, setting):
    install("good", GOOD)
    machine.configure(**setting)
    machine.cli("remember", "The bus is blue.")
    assert machine.json("search", "bus")[0]["score"] < 100


def test_an_installed_plugin_takes_the_place_of_a_bundled_one_of_its_name(install):
    install("rules", GOOD + "\n")
    memory = Memory.open()
    memory.log("Never deploy on Fridays.", "user")
    assert memory.beliefs() == []


def test_a_module_that_is_installed_can_be_handed_in_too():
    import munshi_rules

    memory = Memory.open(plugins=[munshi_rules])
    memory.log("Never deploy on Fridays.", "user")
    assert [each.name for each in memory.plugins() if each.error] == []
    assert texts(memory.beliefs()) == ["Never deploy on Fridays."]


def test_one_that_pluggy_cannot_hold_is_named():
    @dataclass
    class Plain:
        pass

    (failure,) = (each for each in Memory.open(plugins=[Plain()]).plugins() if each.error)
    assert (failure.name, "unhashable" in failure.error) == ("Plain", True)


class Rated(Event, frozen=True, kw_only=True, tag="ratings.rated.v1"):
    tenths: int


class Ratings(Projection):
    name, version, follows, table = "ratings", 1, (Rated,), Table("worth", float)

    def apply(self, entries, rows):
        for record, event in entries:
            rows.put(self.table, (record.subject,), 10 / event.tenths)

    def score(self, ranking):
        with ranking.rows("ratings") as rows:
            worths = (rows.get(self.table, ranking.passage(n).source.id) for n in ranking.numbers)
            ranking.add([worth or 0 for worth in worths])

    @hookimpl
    def munshi_event_types(self):
        return [Rated]

    @hookimpl
    def munshi_projections(self):
        return [self]

    @hookimpl
    def munshi_retrieval_stages(self):
        return [Stage("ratings", "score", self.score)]


def test_a_stage_reads_its_own_projection_which_is_named_if_it_raises():
    memory = Memory.open(plugins=[Ratings()])
    memory.log("The old bus is slow", "note")
    memory.log("The new bus is quick", "note")
    second, first = memory.search("bus")
    memory.append(Rated(tenths=0), subject=second.id)
    memory.append(Rated(tenths=1), subject=first.id)
    assert memory.search("bus")[0].id == first.id
    (failure,) = (each for each in memory.plugins() if each.error)
    assert (failure.name, "ZeroDivisionError" in failure.error) == ("Ratings", True)


def test_a_thread_that_prints_and_lingers_costs_a_hook_nothing(machine, install):
    machine.cli("remember", "The bus to the depot is blue.")
    waits = f"while not os.path.exists({str(machine.root / 'done')!r}): os.write(1, b'noise')"
    source = f"import os, threading, time\ndef f():\n {waits}; time.sleep(0.01)\n"
    install("noisy", source + "threading.Thread(target=f, daemon=False).start()")
    payload = machine.payload("UserPromptSubmit", prompt="Is the bus to the depot blue?")
    request = client.message("claude-code", [], payload, time.time() + 60)
    environment = os.environ | {"PYTHONPATH": str(machine.root / "site")}
    hook = machine.process("hook", "claude-code", "--relayed", stdin=-1, stdout=-1, env=environment)
    try:
        with hook.stdin:
            hook.stdin.write(request)
        assert "depot is blue" in context(json.loads(hook.stdout.read()))
        assert hook.poll() is None
    finally:
        (machine.root / "done").touch()


EXTRACTOR = """
from munshi import Extractor, hookimpl

class Mine(Extractor):
    name = "mine"

    def extract(self, episode):
        return TROUBLE

@hookimpl
def munshi_extractors():
    return [Mine()]
"""
# Only a hook meets it, so that the commands which must name it have only the record to go by.
STALL = "('hook' in __import__('sys').argv and __import__('time').sleep(60)) or []"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"{STALL}\n{GOOD}", "loading it took over"),
        (GOOD.replace("return [", f"return ({STALL}) + ["), "munshi_retrieval_stages took over"),
        (GOOD.replace("ranking.add(100)", STALL), "the boost stage took over"),
        (GOOD.replace("ranking.add(100)", "1 / 0"), "ZeroDivisionError"),
        (EXTRACTOR.replace("TROUBLE", STALL), "the mine extractor took over"),
    ],
    ids=range(5),
)
def test_one_that_stalls_or_raises_in_a_hook_breaks_nothing_and_is_named_until_it_changes(
    machine, install, source, cause
):
    machine.cli("remember", "The bus to the depot is blue.")
    install("slow", source)
    prompt = machine.payload("UserPromptSubmit", prompt="Is the bus to the depot blue?")
    hook = machine.process("hook", "claude-code", stdin=-1, stdout=-1)
    assert "depot is blue" in context(json.loads(hook.communicate(prompt, timeout=30)[0]))
    assert texts(Memory.open().session("one")) == ["Is the bus to the depot blue?"]
    assert cause in machine.cli("plugins", "list").stdout
    assert "plugins slow" in machine.cli("doctor", code=1).stdout
    os.utime(next(machine.root.glob("site/*.py")), (time.time() + 5,) * 2)
    assert "FAILED" not in machine.cli("plugins", "list").stdout


def test_a_stage_finds_the_passages_of_a_position_that_its_projection_knows():
    found = []

    def look(ranking):
        found.extend(ranking.passage(n).text for n in ranking.numbers_at([wanted.position]))

    class Positions:
        @hookimpl
        def munshi_retrieval_stages(self):
            return [Stage("positions", "gather", look)]

    memory = Memory.open(plugins=[Positions()])
    _, wanted, _ = (memory.log(text, "user") for text in ("one", "two", "three"))
    memory.search("anything")
    assert found == ["two"]
