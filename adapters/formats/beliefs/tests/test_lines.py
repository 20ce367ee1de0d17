import json

import pytest
from msgspec.structs import replace

from munshi import Memory


@pytest.fixture
def lived_in(machine, memory):
    memory.log("From now on, always store money as cents.", "user")
    memory.log("Always store money as cents.", "user")
    for text in ("The pool size is 2.", "The pool size is 4.", "The pool size is 8."):
        memory.remember(text)
    memory.pin(
        memory.remember("Đóng gói 📦\ntakes a day", when=("shipping",), priority=1).belief.id
    )
    memory.remember("I work in Lisbon.", kind="identity", everywhere=True)
    memory.merge(
        *(memory.remember(text).belief.id for text in ("Tea is at four.", "We break at 4."))
    )
    memory.contest(memory.remember("The queue is named parcels.").belief.id, "it may be renamed")
    memory.archive(memory.remember("Staging is in a cupboard.").belief.id, "it moved")
    memory.mark_stale(memory.as_agent().remember("The cache is warm by ten.").belief.id)
    memory.edit(memory.remember("Deploys are on Monday.").belief.id, text="Deploys are at noon.")
    memory.forget(memory.remember("The mascot is a goose.").belief.id)
    memory.at(machine.folder("blog")).remember("Posts go out on Friday.")
    return memory


def comparable(memory):
    kept = (each for each in memory.beliefs(all=True) if each.status != "forgotten")
    return [
        replace(
            belief,
            evidence=sorted(each.quote for each in belief.evidence),
            confirmed=belief.confirmed or belief.kind == "identity",
            affirmed=belief.affirmed if belief.status == "active" else None,
            version="",
            reworded=None,
        )
        for belief in kept
    ]


@pytest.mark.parametrize("format", ["beliefs", "pi-governance"])
def test_an_export_gives_an_empty_store_the_same_beliefs(machine, lived_in, clock, format):
    clock.advance(days=100)
    lived_in.export(format, path := machine.root / "out.json")
    assert "goose" not in path.read_text()
    new = Memory.open(machine.root / "new", clock=clock)
    assert new.import_from(path, apply=True, trust=True).format == format
    for folder in (machine.project, machine.folder("blog")):
        assert comparable(new.at(folder)) == comparable(lived_in.at(folder))
    assert (new.verify().ok, new.inbox()) == (True, [])
    assert [m.import_from(path, apply=True, trust=True).total for m in (new, lived_in)] == [0, 0]


def test_with_a_project_named_only_its_own_and_the_global_ones_go(machine, lived_in):
    written = machine.cli(
        "export", "--format", "beliefs", "--project", machine.folder("blog")
    ).stdout
    assert [json.loads(line)["text"] for line in written.splitlines()] == [
        "I work in Lisbon.",
        "Posts go out on Friday.",
    ]


@pytest.mark.parametrize("arguments", ["turns", "none", "beliefs --redacted", "markdown"])
def test_what_cannot_be_exported_so_is_explained(machine, arguments):
    assert "Hint:" in machine.cli("export", "--format", *arguments.split(), code=1).stderr
