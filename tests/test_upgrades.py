"""Changes of schema: in a projection, in an event, and in the store's format."""

import json
import shutil
import subprocess
import sys

import pytest

import frozen
from kit import texts
from munshi import Event, Memory, Projection, StoreError, Table, Upcaster, hookimpl
from munshi.store.log.envelope import tag_of


class Counted(Event, frozen=True, kw_only=True, tag="test.counted.v1"):
    number: int


TOTAL = Table("total", float)


class Shares(Projection):
    name, version, follows = "shares", 1, (Counted,)
    whole = 12

    def apply(self, entries, rows):
        for _, event in entries:
            rows.put(TOTAL, (), (rows.get(TOTAL) or 0) + self.whole / event.number)

    @hookimpl
    def munshi_event_types(self):
        return [Counted]

    @hookimpl
    def munshi_projections(self):
        return [self]


def total(memory):
    with memory.rows("shares") as rows:
        return rows.get(TOTAL)


def test_live_a_bad_event_is_skipped_and_told_but_a_rebuild_stops_at_it():
    memory = Memory.open(plugins=[Shares()])
    for number in (3, 0, 4):
        memory.append(Counted(number=number))
    assert total(memory) == 7
    assert "skipped event 3" in memory.status().problems[-1].event
    with pytest.raises(StoreError, match="current index is untouched"):
        memory.rebuild("shares")
    assert total(memory) == 7


def test_a_new_version_is_built_beside_the_old():
    class Newer(Shares):
        version, whole = 2, 24

    old, new = Memory.open(plugins=[Shares()]), Memory.open(plugins=[Newer()])
    old.append(Counted(number=3))
    assert (total(old), total(new), total(old)) == (4, 8, 4)


class Slow(Shares):
    version, whole, seen = 2, 24, 0

    def apply(self, entries, rows):
        self.seen += len(entries)
        super().apply(entries, rows)


def counted(memory, events):
    with memory._caller.engine.store.writing() as writer:
        for _ in range(events):
            writer.append(Counted(number=12), "global")


def test_hooks_read_the_old_rows_until_the_new_are_whole(machine):
    counted(old := Memory.open(plugins=[Shares()]), 1200)
    assert total(old) == 1200
    with_timeout, seen = Memory.open(plugins=[Slow()])._caller.engine.store.with_timeout(0), []
    for _ in range(3):
        with with_timeout.read("shares") as rows:
            seen.append(rows.get(TOTAL))
    assert seen == [1200, 1200, 2400]
    assert not list(machine.home.glob("generations/*/projections/shares/v1*"))


def test_a_new_version_that_is_killed_midway_resumes():
    counted(Memory.open(plugins=[Shares()]), 1200)
    script = (
        "import os, sys; sys.path[:0] = sys.argv[1:]; from test_upgrades import *\n"
        "class Dying(Slow):\n"
        "    def apply(self, entries, rows):\n"
        "        super().apply(entries, rows)\n"
        "        if self.seen > 500: os.kill(os.getpid(), 9)\n"
        "total(Memory.open(plugins=[Dying()]))"
    )
    assert subprocess.run([sys.executable, "-c", script, frozen.STORES.parent]).returncode == -9
    resumed = Slow()
    assert (total(Memory.open(plugins=[resumed])), resumed.seen) == (2400, 700)


class CountedTwo(Event, frozen=True, kw_only=True, tag="test.counted.v2"):
    dozens: float


class Dozens(Shares):
    version, follows = 2, (CountedTwo,)

    def apply(self, entries, rows):
        rows.put(TOTAL, (), (rows.get(TOTAL) or 0) + sum(event.dozens for _, event in entries))

    @hookimpl
    def munshi_event_types(self):
        return [CountedTwo, Upcaster(Counted, lambda old: CountedTwo(dozens=old.number / 12))]


def test_a_plugins_events_outlast_its_absence_and_come_back_upcast(machine):
    Memory.open(plugins=[Shares()]).append(Counted(number=6))
    machine.cli("log", "quince", "--role", "user")
    export, other = machine.root / "events.jsonl", machine.root / "other"
    for command in ("purge --text quince --yes", "rebuild", "verify", "restore --yes"):
        machine.cli(*command.split())
    machine.cli("export", "--format", "events", "--output", export)
    machine.cli("import", export, "--apply", "--home", other)
    for home in (machine.home, other):
        (memory := Memory.open(home, plugins=[Dozens()])).append(CountedTwo(dozens=2))
        assert total(memory) == 2.5


def test_a_newer_store_is_refused_and_left_as_it_is(machine, memory):
    memory.log("hello", "user")
    memory.backup()
    log = memory._caller.engine.store.log
    header = log.header()
    header.format += 1
    log._commit(header, [])
    before = (log.folder / "data.mdb").read_bytes()
    with pytest.raises(StoreError, match="newer Munshi"):
        memory.log("from a process that was already running", "user")
    for command in ("remember x", "purge --all", "restore", "restore --salvage", "backup"):
        assert "Upgrade Munshi" in machine.cli(*command.split(), "--yes", code=1).stderr
    assert machine.prompt("said meanwhile") == ""
    assert (log.folder / "data.mdb").read_bytes() == before
    assert len(list(machine.home.glob("spool/*"))) == 1


@pytest.mark.parametrize("form", ["home", "log.munshi-backup", "events.jsonl"])
@pytest.mark.parametrize("folder", sorted(frozen.STORES.iterdir()), ids=lambda path: path.name)
def test_what_an_earlier_format_wrote_opens_whole(machine, folder, form):
    if form == "home":
        shutil.copytree(folder / form, machine.home)
    elif form == "events.jsonl":
        machine.cli("import", folder / form, "--apply")
    else:
        machine.cli("restore", folder / form)
    memory = frozen.opened(machine.home)
    assert frozen.contents(memory) == json.loads((folder / "expected.json").read_text())
    assert (memory.verify().faults, memory.status().problems) == ([], [])
    assert memory.remember("It can still be written to.").result == "added"


def test_the_frozen_stores_hold_every_type_of_event(memory):
    held = {
        json.loads(line).get("type")
        for export in frozen.STORES.glob("*/events.jsonl")
        for line in export.read_text().splitlines()
    }
    known = (each for each in memory._caller.engine.plugins.event_types if isinstance(each, type))
    assert {tag_of(each) for each in known} - held == set()


def test_the_store_outlives_the_hosts_folder(machine):
    machine.cli("install", "claude-code")
    machine.prompt("From now on, always use tabs.")
    shutil.rmtree(machine.user / ".claude")
    assert texts(Memory.open().beliefs()) == ["From now on, always use tabs."]
