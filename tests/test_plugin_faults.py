"""Mistakes that a plugin's author can make, none of which may cost anyone else anything."""

import json
import sys

import pytest

from kit import context, texts
from munshi import Event, InputError, Memory, Upcaster, hookimpl
from munshi.backup.salvage import LOST
from munshi.plugins import builtin, guard
from munshi.store.log.envelope import is_ours, tag_of

HEAD = """
import sys, time, click
from munshi import *

class Noted(Event, tag="mine.noted.v1"):
    text: str = ""

class Counts(Projection):
    name, version, follows = "counts", 1, (Noted,)
    def apply(self, entries, rows): ...

class Host(Agent):
    name = title = "host"
    present = wire = read = lambda *_: None

class Reader(Extractor):
    name, extract = "reader", lambda *_: []

def like(base, **fields):
    return type("Mine", (base,), fields)

def table(name):
    return like(Section, table=name)

def tagged(tag, **fields):
    return type(Event)("Mine", (Event,), {"__annotations__": fields}, tag=tag)

def fail(error):
    raise error
"""


def offering(**hooks):
    return HEAD + "".join(
        f"\n@hookimpl\ndef munshi_{hook}():\n    return [{what}]\n" for hook, what in hooks.items()
    )


MISTAKES = {
    "argument": (offering(checks="").replace("checks()", "checks(setings)"), "setings"),
    "input error": (offering(agents="fail(InputError('no key.', hint=''))"), "no key"),
    "no table": (offering(settings="like(Section)"), "table"),
    "our table": (offering(settings="table('recall')"), "recall"),
    "no default": (
        offering(settings="like(table('mine'), __annotations__={'url': str})"),
        "url",
    ),
    "no section": (offering(settings="int"), "int"),
    "our tag": (offering(event_types="tagged('episode.recorded.v1', n=int)"), "episode.recorded"),
    "our next tag": (offering(event_types="tagged('belief.stated.v2')"), "belief.stated"),
    "no tag": (offering(event_types="tagged(None)"), "tag"),
    "no event": (offering(event_types="int"), "int"),
    "field": (offering(event_types="tagged('mine.x.v1', n='Unknown')"), "Unknown"),
    "our projection": (offering(projections="like(Counts, name='beliefs')()"), "beliefs"),
    "path": (offering(projections="like(Counts, name='../log')()"), "../log"),
    "version": (offering(projections="like(Counts, version='1.0')()"), "version"),
    "follows": (offering(projections="like(Counts, follows=Noted)()"), "follows"),
    "nameless agent": (offering(agents="like(Host, name=None)()"), "name"),
    "nameless command": (offering(commands="click.Command(None)"), "name"),
    "phase": (offering(retrieval_stages="Stage('mine', 'scoring', print)"), "scoring"),
    "order": (offering(retrieval_stages="Stage('mine', 'score', print, 'last')"), "order"),
    "stage exits": (offering(retrieval_stages="Stage('mine', 'score', sys.exit)"), "SystemExit"),
    "findings": (offering(extractors="like(Reader, extract=lambda *_: ['a'])()"), "extract"),
    "annotation": (offering(extractors="like(Reader, annotate=lambda *_: None)()"), "annotate"),
    "kind": (offering(extractors="like(Reader, classify=lambda *_: 'tip')()"), "tip"),
}


@pytest.mark.parametrize(("source", "cause"), MISTAKES.values(), ids=list(MISTAKES))
def test_a_mistake_is_named_and_breaks_nothing(machine, install, source, cause):
    install("mine", source)
    machine.cli("remember", "The bus to the depot is blue.")
    assert "depot is blue" in machine.prompt("Is the bus to the depot blue?")
    machine.prompt("Never deploy on Fridays.")
    assert "Never deploy on Fridays." in texts(Memory.open().beliefs())
    assert machine.json("search", "bus")
    assert "recall.budget" in machine.cli("config").stdout
    (failure,) = (each for each in machine.json("plugins", "list") if each["error"])
    assert (failure["name"], cause in failure["error"]) == ("mine", True)
    assert "plugins mine" in machine.cli("doctor", code=1).stdout


def test_no_plugin_takes_the_place_of_the_core(machine, install):
    install("core", HEAD)
    machine.cli("remember", "The bus is blue.")
    assert texts(Memory.open().beliefs()) == ["The bus is blue."]


def test_a_check_that_exits_fails_alone(machine, install):
    install("mine", offering(checks="Check('mine', lambda _: sys.exit(0), order=0)"))
    assert "SystemExit" in machine.cli("doctor", code=1).stdout


def test_an_agent_that_raises_is_named(machine, install):
    install("mine", offering(agents="like(Host, read=lambda *_: 1 / 0)()"))
    assert machine.hear("host", {}) == {}
    assert "ZeroDivisionError" in machine.cli("plugins", "list").stdout


def test_a_plugin_that_stalls_in_every_hook_is_waited_for_once(machine, install):
    mark = f"open({str(machine.root / 'calls')!r}, 'a', 1).write('.\\n') and time.sleep(60)"
    hooks = ("agents", "event_types", "projections", "extractors", "retrieval_stages")
    machine.cli("remember", "The bus to the depot is blue.")
    install("mine", offering(**dict.fromkeys(hooks, mark)))
    prompt = machine.payload("UserPromptSubmit", prompt="Is the bus to the depot blue?")
    hook = machine.process("hook", "claude-code", stdin=-1, stdout=-1)
    assert "depot is blue" in context(json.loads(hook.communicate(prompt, timeout=30)[0]))
    assert (machine.root / "calls").read_text() == ".\n"


def test_what_it_prints_stays_out_of_a_hooks_answer_and_of_json(machine, install):
    install("mine", offering(retrieval_stages="Stage('mine', 'score', print)") + "print('loaded')")
    machine.cli("remember", "The bus to the depot is blue.")
    assert machine.json("search", "bus")
    prompt = machine.payload("UserPromptSubmit", prompt="Is the bus to the depot blue?")
    hook = machine.process("hook", "claude-code", stdin=-1, stdout=-1)
    assert "depot is blue" in context(json.loads(hook.communicate(prompt, timeout=30)[0]))


def test_a_projection_that_stalls_is_named(machine, install, monkeypatch):
    monkeypatch.setattr(guard, "STALLED_SECONDS", 0.05)
    slow = "like(Counts, apply=lambda *_: time.sleep(1))()"
    module = install("mine", offering(event_types="Noted", projections=slow))
    memory = Memory.open()
    memory.append(sys.modules[module].Noted())
    memory.index()
    assert "the counts projection took over" in machine.cli("plugins", "list").stdout


class Old(Event, tag="notes.taken.v1"):
    text: str


class New(Event, tag="notes.taken.v2"):
    words: str

    def without_words(self):
        return New(self.words[99])


class Notes:
    def __init__(self, convert=lambda old: New(old.text)):
        self.convert = convert

    @hookimpl
    def munshi_event_types(self):
        return [New, Upcaster(Old, self.convert)]


@pytest.mark.parametrize(
    "convert",
    [lambda _: 1 / 0, lambda old: old, lambda _: None, lambda _: sys.exit(), Notes().convert],
    ids=["raises", "loops", "forgets", "exits", "without_words raises"],
)
def test_a_faulty_event_type_does_not_keep_a_purge_from_erasing(machine, convert):
    memory = Memory.open(plugins=[Notes(convert)])
    memory.append(Old("the xylophone code"))
    assert memory.purge(text="xylophone", apply=True).events == 1
    assert b"xylophone" not in machine.bytes_on_disk()


class Filed(Event, tag="files.filed.v1"):
    author: str = ""
    counts: dict[str, int] = {}  # noqa: RUF012


@pytest.mark.parametrize("event", [Filed("Xylophone Smith"), Filed(counts={"Xylophone": 1})])
def test_a_purge_finds_and_shows_words_wherever_its_event_keeps_them(machine, memory, event):
    memory.append(event)
    assert texts(memory.purge(text="xylophone", apply=True).taken) == ["files.filed.v1"]
    assert b"Xylophone" not in machine.bytes_on_disk()


def test_every_tag_of_the_cores_is_kept_from_plugins():
    assert all(map(is_ours, [LOST, *map(tag_of, builtin.munshi_event_types())]))


@pytest.mark.parametrize(
    ("options", "subject"),
    [
        ({}, None),
        ({"tag": "episode.recorded.v1"}, None),
        ({"tag": "task.estimated.v1"}, None),
        ({"tag": "notes.taken.v3"}, None),
        ({"tag": "mine.noted.v1", "array_like": True}, None),
        ({"tag": "mine.noted.v1"}, ""),
        ({"tag": "mine.noted.v1"}, "long" * 51),
    ],
    ids=range(7),
)
def test_an_event_that_a_rebuild_or_another_store_would_stop_at_is_refused(options, subject):
    class Mine(Event, **options): ...

    memory = Memory.open(plugins=[Notes()])
    with pytest.raises(InputError):
        memory.append(Mine(), subject=subject)
    assert memory.head() == 0


def test_its_events_travel_through_stores_that_lack_the_plugin(machine, bare):
    first = Memory.open(plugins=[Notes()])
    first.append(Old("the xylophone code"))
    first.export("events", machine.root / "log.jsonl")
    first.sync(bare)
    imported, synced = (Memory.open(machine.root / name) for name in ("imported", "synced"))
    imported.import_from(machine.root / "log.jsonl", apply=True)
    synced.sync(bare)
    for memory in (imported, synced):
        assert [each.body for each in memory.replay(types=["notes"])] == [
            {"text": "the xylophone code"}
        ]
    synced.purge(text="xylophone", apply=True)
    synced.sync(bare)
    first.sync(bare)
    assert [each.body for each in first.replay(types=["notes"])] == [None]
