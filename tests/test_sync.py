"""One person's stores, over both real transports."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from kit import Clock, eventually, everything_at, finding, git, repository, texts
from munshi import Connection, InputError, Memory
from munshi.dream import journal
from munshi.recall.usage import RecallServed
from munshi_health.activity import activity


@pytest.fixture
def pair(machine):
    """Each has its own clone, at its own path, and the second's clock is an hour behind."""
    repository(machine.project, "https://example.invalid/team/shop.git")
    git(machine.root, "clone", machine.project, "elsewhere/store-front")
    (behind := Clock()).advance(hours=-1)
    return [
        Memory.open(machine.root / "a", machine.project, clock=Clock()),
        Memory.open(machine.root / "b", machine.root / "elsewhere/store-front", clock=behind),
    ]


def meet(remote, *stores):
    return [each.sync(remote) for each in (*stores, *stores)]


def beliefs(memory):
    return [(b.id, b.text, b.status, b.note) for b in memory.beliefs(all=True)]


@pytest.mark.parametrize("order", [1, -1])
def test_edits_conflict_visibly_deletions_hold_and_a_repeat_writes_nothing(
    machine, pair, remote, order
):
    a, b = pair
    edited, deleted = (
        a.remember(text).belief.id for text in ("Deploys are weekly.", "Tea is at 4.")
    )
    a.export("events", old := machine.root / "old.jsonl")
    meet(remote, a, b)
    a.edit(edited, text="Deploys are daily.")
    a.forget(deleted)
    b.edit(edited, text="Deploys are monthly.")
    b.edit(deleted, text="Tea is at 5.")
    meet(remote, *pair[::order])
    before = (a.head(), b.head(), everything_at(remote))
    assert {(each.sent, each.received) for each in meet(remote, *pair[::-order])} == {(0, 0)}
    assert [each.import_from(old, apply=True).added for each in pair] == [0, 0]
    assert (a.head(), b.head(), everything_at(remote)) == before
    assert beliefs(a) == beliefs(b)
    assert [status for _, _, status, _ in beliefs(a)] == ["contested", "forgotten"]
    assert all(each in str(b.why(edited).history) for each in ("daily", "monthly"))
    b.confirm(edited)
    meet(remote, b, a)
    assert [each.status for each in a.beliefs()] == ["active"]


def test_what_two_machines_learn_apart_becomes_one_belief(pair, bare):
    a, b = pair
    for each, size in zip(pair, (8, 4), strict=True):
        each.log("From now on, always use tabs.", "user")
        each.remember(f"The pool size is {size}.")
    meet(bare, a, b)
    assert beliefs(a) == beliefs(b)
    assert sorted(texts(a.beliefs())) == ["From now on, always use tabs.", "The pool size is 8."]
    assert len(a.why(1).episodes) == 2
    assert all(
        Path(each.named(each.project.id)._caller.checkout.root) == each._caller.place
        for each in pair
    )


def test_a_forgotten_rule_is_not_revived_by_its_twin(pair, bare):
    a, b = pair
    b.remember("Always use tabs.")
    a.forget(a.remember("Always use tabs.").belief.id)
    meet(bare, a, b)
    assert a.beliefs() == b.beliefs() == []


def test_each_replacing_the_others_belief_leaves_one(pair, bare):
    a, b = pair
    one, two = (a.remember(text).belief.id for text in ("Tea is at 4.", "Deploys are weekly."))
    meet(bare, a, b)
    a.supersede(one, two)
    b.supersede(two, one)
    meet(bare, a, b)
    assert (beliefs(a), len(a.beliefs()), a.verify().ok) == (beliefs(b), 1, True)


def test_episodes_are_dreamt_once_and_by_another_machine_if_theirs_is_gone(
    machine, pair, bare, model
):
    chosen = {
        "MUNSHI_PROVIDER_NAME": "scripted",
        "MUNSHI_PROVIDER_MODEL": "one",
        "MUNSHI_EMBEDDER": "off",
    }
    clock = Clock()
    a, b = (
        Memory.open(m.home, m._caller.place, clock=clock, plugins=[model], environment=chosen)
        for m in pair
    )
    model.otherwise = lambda data: {"beliefs": [finding(e["text"]) for e in data["episodes"]]}
    b.log("zq001x", "user")
    a.log("zq002x", "user")
    meet(bare, a, b)
    assert [a.dream().episodes, meet(bare, a, b) and b.dream().episodes] == [1, 1]
    a.log("zq003x", "user")
    meet(bare, a, b)
    assert b.dream().episodes == 0
    clock.advance(days=8)
    assert b.dream().episodes == 1
    meet(bare, b, a)
    assert (a.dream().episodes, len(model.requests), len(a.beliefs())) == (0, 3, 3)


def test_a_purge_travels_and_takes_what_was_made_of_it_meanwhile(machine, pair, remote):
    a, b = pair
    secret = a.remember("The vault code is quince-4471.").belief.id
    a.remember("The pool size is 4.")
    meet(remote, a, b)
    b.edit(secret, text="The vault opens to a medlar.")
    b.sync(remote)
    a.purge(text="quince", apply=True)
    assert any("until it next syncs" in each for each in a.sync(remote).outstanding)
    b.edit(secret, text="The vault opens to a damson.")
    *_, last = meet(remote, b, a)
    assert not any("until it next syncs" in each for each in last.outstanding)
    late = Memory.open(machine.root / "c")
    late.sync(remote)
    for each in (a, b, late):
        files = b"".join(f.read_bytes() for f in each.home.rglob("*") if f.is_file())
        assert [word for word in (b"quince", b"medlar", b"damson") if word in files] == []
        assert (texts(each.beliefs(all=True)), each.verify().ok) == (["The pool size is 4."], True)
    assert not any(word in everything_at(remote) for word in ("quince", "medlar", "damson"))


@pytest.mark.parametrize("how", ["copied", "restored", "rolled back"])
def test_a_copy_or_a_restored_store_neither_forks_nor_loses(machine, remote, how):
    def run(home, *commands):
        for command in commands:  # Each in a process, so that nothing holds the files open.
            assert (
                machine.process(*command, "--yes", "--home", home, stdout=subprocess.DEVNULL).wait()
                == 0
            )

    sync, first, second = ("sync", remote), machine.home, machine.root / "copy"
    run(first, ("remember", "zq1x"), sync, ("remember", "zq2x"), ("backup",))
    shutil.copytree(first, second)
    run(first, ("remember", "zq3x"), sync)
    if how == "restored":
        run(first, ("restore",))
    if how == "rolled back":  # Into the same files, as a snapshot would be.
        shutil.copytree(second, first, dirs_exist_ok=True)
    run(second if how == "copied" else first, ("remember", "zq4x"), sync)
    for home in (first, second, machine.root / "new"):
        (memory := Memory.open(home)).sync(remote)
        assert (texts(memory.beliefs()), memory.verify().faults) == (
            ["zq1x", "zq2x", "zq3x", "zq4x"],
            [],
        )


def test_a_remote_that_was_emptied_is_filled_again(machine, memory, bare):
    memory.remember("The pool size is 4.")
    memory.sync(bare)
    git(bare, "update-ref", "-d", "refs/heads/munshi")
    assert memory.sync(bare).sent == memory.head()


def test_the_first_sync_shows_what_will_leave_and_asks_and_the_remote_is_remembered(
    machine, bare, monkeypatch
):
    machine.cli("remember", "The pool size is 4.")
    machine.cli("sync", code=1)
    shown = machine.cli("sync", "../the rémote.git", stdin="n\n", code=1).stderr
    assert ("2 events would go" in shown, "shop" in shown, git(bare, "branch")) == (True, True, "")
    machine.cli("sync", "../the rémote.git", stdin="y\n")
    assert (
        json.loads(everything_at(bare).split("\n")[-1])["line"]["body"]["claim"]["text"]
        == "The pool size is 4."
    )
    monkeypatch.chdir(machine.user)
    assert [each["remote"] for each in machine.json("sync")] == [bare]
    Path(bare).rename(f"{bare}.gone")
    machine.cli("sync", code=1)
    assert f"sync {bare}" in machine.cli("doctor", code=1).stdout
    machine.cli("sync", "--no-trust", code=2)
    machine.cli("sync", bare, "--drop")
    assert machine.json("sync", "--list") == []


def test_an_agent_cannot_send_the_memory_somewhere_new(memory, bare):
    with pytest.raises(InputError, match="only a person"):
        memory.as_agent().sync(bare)
    memory.sync(bare)
    assert memory.as_agent().sync(bare).applied


def test_the_daemon_syncs_in_the_background(machine, daemon, bare):
    machine.cli("sync", bare, "--yes")
    (other := Memory.open(machine.root / "other")).remember("The pool size is 4.")
    other.sync(bare)
    machine.cli("daemon", "start")
    assert eventually(lambda: texts(Memory.open().beliefs())) == ["The pool size is 4."]


def test_another_machines_hooks_and_failures_are_not_this_ones(pair, bare):
    a, b = pair
    a.append(RecallServed(audience="one", agent="codex", occasion="prompt", milliseconds=1700))
    event = a.append(journal.DreamFailed(cause="no key"))
    a.append(journal.DreamParked(span=journal.Span("a", "a", 1, 1, event), cause="nonsense"))
    meet(bare, a, b)

    def seen(memory):
        (day,) = activity(memory, a.now(), 1)
        with memory.rows("dreams") as rows:
            health = journal.health_here(rows, memory._caller.engine.home.other_origins())
        return day.p95_ms, day.failed_dreams, health.failures, memory.status().queued["parked"]

    assert [seen(a), seen(b)] == [(1700, 2, 2, 1), (None, 0, 0, 0)]
    codex = a._caller.engine.plugins.agents["codex"]
    assert [bool(Connection(codex, None, None, False, x).heard()) for x in pair] == [True, False]


def test_the_store_that_a_copy_was_made_of_is_another_machine(machine, memory, bare):
    memory.remember("Tea is at 4.")
    copy = Memory.open(shutil.copytree(memory.home, machine.root / "copy"))
    memory.log("The weather is fine.", "user")
    memory.sync(bare)
    copy.sync(bare)
    assert activity(copy, memory.now(), 1)[0].recorded == 0


def test_switches_and_merges_come_out_the_same_on_each_machine(machine, pair, bare):
    a, b = pair
    diary = a.at(machine.folder("diary"))
    other = diary.remember("Always use tabs.").belief.scope
    b.remember("Always use tabs.")
    meet(bare, a, b)
    for each, on in zip(pair, (True, False), strict=True):
        each.merge_project(other)
        each.switch_capture(on)
    meet(bare, a, b)
    assert a.projects()[0].capture == b.projects()[0].capture
    assert [(len(each.beliefs()), bool(each.projects()[0].name)) for each in pair] == [
        (1, True)
    ] * 2
