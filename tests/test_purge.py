import json
import threading
from datetime import timedelta

import pytest

from kit import eventually, finding, texts
from munshi import BusyError, Event, Memory, Turn, hookimpl
from munshi.episodes import spool
from munshi.episodes.capture import Capture

SECRET = "The vault code is quince-4471, so keep it safe."
KEPT = "Invoices are rounded half-even."


def on_disk(machine, word="quince"):
    return word.encode() in machine.bytes_on_disk().lower()


def test_purged_words_leave_no_byte_and_do_not_return(machine, embedder, dreamer, model):
    transcript = machine.write_turns(
        {"text": SECRET, "role": "user", "session": "a", "at": "2026-01-05"},
        {"text": KEPT, "role": "user", "session": "a", "at": "2026-01-05"},
    )
    dreamer.import_from(transcript, apply=True)
    model.finds(
        finding("The vault opens with a fruit and a number", SECRET),
        finding(KEPT),
        reasoning="The user gave the fruit and a number.",
    )
    dreamer.dream()
    dreamer.as_agent().remember("Always type quince-4471 first.")
    dreamer.add_task("rotate QUINCE-4471")
    dreamer.index()
    assert "fruit" in machine.prompt("What opens the vault?")
    vector = next(machine.home.rglob("rows.f32")).read_bytes()[: 4 * 384]  # The first passage's.
    dreamer._caller.engine.diagnostics.report("a stage failed", SECRET)
    waiting = Turn(text=f"again: {SECRET}", role="user")
    spool.add(dreamer._caller.engine, Capture(dreamer._caller.checkout, (waiting,), "nonce"))
    export, copy = machine.root / "out.jsonl", machine.root / "copy"
    machine.cli("export", "--format", "events", "--output", export)
    machine.cli("backup", copy)
    machine.cli("backup")

    done = machine.json("purge", "--text", "quince-4471", "--yes")

    kinds = {each["kind"] for each in done["taken"]}
    assert kinds == {"episode", "belief", "proposal", "task", "dream record"}
    assert {str(export), str(copy)} <= set(done["out_of_reach"])
    assert len(machine.json("backup", "--list")) == 2
    returns = [
        ("verify",),
        ("rebuild",),
        ("import", transcript, "--apply"),
        ("import", export, "--apply"),
        ("restore", copy, "--yes"),
    ]
    for command in returns:
        machine.cli(*command)
        assert [word for word in ("quinc", "4471,", "fruit") if on_disk(machine, word)] == []
        assert vector not in machine.bytes_on_disk()
        assert texts(dreamer.beliefs(all=True)) == [KEPT]
        assert texts(dreamer.search("how do we round?", limit=1)) == [KEPT]


def test_it_previews_and_asks(machine):
    machine.cli("log", SECRET, "--role", "user")
    assert SECRET in machine.cli("purge", "--text", "quince", "--dry-run").stdout
    for answer in ("n\n", ""):
        refused = machine.cli("purge", "--text", "quince", stdin=answer, code=1)
        assert SECRET in refused.stdout
        assert on_disk(machine)
    machine.cli("purge", "--text", "quince", stdin="y\n")
    assert not on_disk(machine)


@pytest.mark.parametrize("by", ["belief", "episode", "session", "agent", "project"])
def test_each_way_of_naming_takes_its_own_and_leaves_the_rest(machine, by):
    blog = machine.folder("blog")
    machine.prompt("From now on, always sign releases with quince-4471.", session="doomed")
    machine.cli("log", KEPT, "--role", "user", "--session", "other", "--project", blog)
    (belief,) = machine.json("beliefs")
    named = {
        "belief": [belief["id"][:6]],
        "episode": [Memory.open().session("doomed")[0].id],
        "session": ["--session", "doom"],
        "agent": ["--agent", "claude-code"],
        "project": ["--all"],
    }
    told = machine.cli("purge", *named[by], "--yes").stdout
    assert "Claude Code's own transcripts" in told
    assert not on_disk(machine)
    assert machine.json("beliefs", "--all") == []
    assert KEPT in [each["text"] for each in machine.json("search", "invoices", "--project", blog)]
    assert machine.json("verify")["mended"] == []


@pytest.mark.parametrize(
    "arguments", [["abcdef12"], ["--session", "none"], ["--agent", "none"], ["--text", " a "]]
)
def test_what_is_unknown_or_too_short_is_an_error_and_changes_nothing(machine, arguments):
    machine.cli("log", SECRET, "--role", "user")
    before = (machine.home / "CURRENT").read_text()
    assert "Hint:" in machine.cli("purge", *arguments, "--yes", code=1).stderr
    assert (machine.home / "CURRENT").read_text() == before


def test_an_agent_cannot_purge(machine, monkeypatch):
    machine.cli("log", SECRET, "--role", "user")
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "only a person" in machine.cli("purge", "--all", "--yes", code=1).stderr


@pytest.mark.parametrize(
    ("said", "sought"),
    [
        ("Call  Zoë\nMüller today", "zoe\u0308 MÜLLER"),
        ("密码是青梅竹马", "青梅"),
        ("x" * 5000 + "a.b*c", "a.b*c"),
    ],
)
def test_text_is_found_in_any_case_spacing_or_script_and_is_no_pattern(memory, said, sought):
    memory.log(said, "user")
    memory.log("aXbbc is something else", "user")
    assert len(memory.purge(text=sought, apply=True).taken) == 1
    assert memory.import_turns([Turn(text=f"so: {said}!", role="assistant")]).purged == 1
    assert texts(memory.session("")) == ["aXbbc is something else"]


def test_what_is_said_afresh_is_kept(memory, clock):
    memory.log(SECRET, "user")
    memory.purge(text="quince", apply=True)
    clock.advance(days=1)
    memory.log("Plant a quince tree.", "user")
    later = Turn(text="Prune the quince.", role="user", at=clock.now - timedelta(hours=1))
    assert memory.import_turns([later]).added == 1
    assert len(memory.search("quince")) == 2


def test_a_purged_successor_revives_nothing(memory):
    memory.remember("The pool size is 4.")
    newer = memory.remember("The pool size is 8.").belief
    memory.purge(newer.id, apply=True)
    assert [(each.text, each.status) for each in memory.beliefs(all=True)] == [
        ("The pool size is 4.", "superseded")
    ]
    assert memory.verify().ok


def test_a_belief_outlives_a_later_quote_but_not_the_one_that_it_was_made_from(machine, memory):
    first = memory.log("From now on, always use tabs.", "user")
    second = memory.log("Always use tabs. Ask quince.", "user", session="later")
    memory.purge(second.id, apply=True)
    assert not on_disk(machine)
    assert [each.episode for each in memory.beliefs()[0].evidence] == [first.id]
    memory.purge(first.id, apply=True)
    assert memory.beliefs(all=True) == []


def test_a_dream_neither_repeats_nor_skips_because_of_a_purge(machine, model, clock):
    machine.configure(dream__batch_chars=10)
    memory = Memory.open(clock=clock, plugins=[model])
    memory.import_turns(Turn(text=text, role="user") for text in (KEPT, SECRET))
    model.script = [{"beliefs": []}, "quince, and no JSON", "quince, again"]
    assert len(memory.dream().parked) == 1
    memory.log("Refunds take five days", "user")
    memory.purge(text="quince-4471", apply=True)
    model.requests.clear()
    memory.dream()
    asked = [e["text"] for each in model.requests for e in json.loads(each.prompt)["episodes"]]
    assert asked == ["Refunds take five days"]
    assert (memory.status().queued["parked"], on_disk(machine)) == (0, False)


def test_an_answer_that_arrives_after_a_purge_is_dropped(machine, dreamer, model):
    dreamer.log(SECRET, "assistant")

    def slowly(_):
        Memory.open().purge(text="quince", apply=True)
        return {"beliefs": [finding(SECRET)]}

    model.script = [slowly]
    with pytest.raises(BusyError, match="purged"):
        dreamer.dream()
    assert not on_disk(machine)


class Jotted(Event, frozen=True, kw_only=True, tag="test.jotted.v1"):
    lines: list[str]


class Jotter:
    @hookimpl
    def munshi_event_types(self):
        return [Jotted]


def test_the_events_of_a_removed_plugin_are_no_hiding_place(machine):
    Memory.open(plugins=[Jotter()]).append(Jotted(lines=["a", SECRET]))
    assert Memory.open().purge(text="quince", apply=True).events == 1
    assert not on_disk(machine)


def test_others_go_on_writing_and_lose_nothing(machine, daemon):
    machine.cli("daemon", "start")
    machine.fire(machine.payload("UserPromptSubmit", prompt=SECRET))
    other, done, said = Memory.open(), threading.Event(), []

    def write():
        while not done.is_set():
            said.append(other.log(f"turn {len(said)}", "assistant", session="busy").text)

    writer = threading.Thread(target=write)
    writer.start()
    code = machine.process("purge", "--text", "quince", "--yes").wait()
    done.set()
    writer.join()
    machine.fire(machine.payload("UserPromptSubmit", prompt="and one more"))
    assert (code, texts(other.session("busy"))) == (0, said)
    assert texts(other.session("one")) == ["and one more"]
    (process,) = machine.processes("run")
    eventually(lambda: not any("(deleted)" in each.path for each in process.memory_maps()))
    machine.cli("daemon", "stop")
    assert not on_disk(machine)


def test_a_purge_that_died_after_taking_effect_is_told_and_finished(machine, memory, monkeypatch):
    memory.log(SECRET, "user")
    memory.backup()

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("munshi.purge.erase.remove_old_generations", die)
        with pytest.raises(KeyboardInterrupt):
            memory.purge(text="quince", apply=True)
    assert on_disk(machine)
    assert any("purge" in each for each in memory.status().degraded)
    assert "interrupted" in memory.verify().mended[0]
    assert not on_disk(machine)
