"""A source with odd rows, and one that changes between imports."""

import json

import pytest

from kit import texts
from munshi.text.block import as_block

PARCELS = {"id": "a", "content": "The queue is named parcels."}
BOXES = {"id": "b", "content": "The queue is named boxes."}


@pytest.fixture
def bring(machine, memory):
    """Imports a brain of these rows, each last changed on this day of March."""
    file = machine.folder("shop/.peon/brain") / "memories.jsonl"

    def bring(day, *rows):
        usual = {"type": "fact", "createdAt": "2026-03-01", "updatedAt": f"2026-03-{day:02}"}
        file.write_text("".join(json.dumps(usual | row) + "\n" for row in rows))
        result = memory.import_from(machine.project / ".peon", apply=True)
        assert memory.import_from(machine.project / ".peon", apply=True).total == 0
        assert (result.unread, memory.verify().ok) == ([], True)
        return [(each.text, each.status, each.pinned) for each in memory.beliefs()]

    return bring


@pytest.mark.parametrize(
    "odd",
    [
        {"entities": None, "score": None, "status": None},
        {"entities": [None], "score": {"confidence": "0.5", "importance": None}},
        {"id": "half \ud83d", "entities": ["\udc00"]},
        {"createdAt": "9999-12-31T23:59:59.999999Z"},
    ],
)
def test_an_odd_row_is_read_as_a_plain_one(bring, odd):
    other = {"id": "c", "content": "Tea is at four."}
    assert sorted(bring(1, other | odd | {"id": "c"}, PARCELS | odd)) == [
        ("Tea is at four.", "active", False),
        (PARCELS["content"], "active", False),
    ]


def test_a_belief_of_nothing_but_an_injected_block_is_left_out(bring):
    assert len(bring(1, PARCELS, BOXES | {"content": as_block(["- x"])})) == 1


@pytest.mark.parametrize(
    "change",
    [{"pinned": True}, {"content": "It is boxes."}, {"status": "stale"}, {"status": "archived"}],
)
def test_a_source_that_changes_its_mind_twice_is_followed(bring, change):
    first, second = bring(1, PARCELS), bring(2, PARCELS | change)
    assert first != second
    assert [bring(3, PARCELS), bring(4, PARCELS | change)] == [first, second]


def test_an_older_copy_of_the_source_does_not_turn_it_back(bring):
    bring(1, PARCELS)
    assert bring(2, PARCELS | {"pinned": True}) == bring(1, PARCELS)


def test_a_reversed_supersession_leaves_the_first_belief_standing(bring):
    bring(1, PARCELS)
    bring(2, PARCELS | {"status": "superseded", "supersededBy": "b"}, BOXES)
    held = bring(3, PARCELS, BOXES | {"status": "superseded", "supersededBy": "a"})
    assert held == [(PARCELS["content"], "active", False)]


def test_what_a_person_did_here_outlasts_another_change_in_the_source(bring, memory):
    bring(1, PARCELS, tea := {"id": "c", "content": "Tea is at four."})
    queue, drink = memory.beliefs()
    memory.edit(queue.id, text="The queue is named post.")
    memory.archive(drink.id)
    held = bring(2, PARCELS | {"pinned": True}, tea | {"pinned": True})
    assert held == [("The queue is named post.", "active", True)]


def test_a_belief_that_is_held_already_takes_the_sources_pin(bring, memory):
    memory.remember(PARCELS["content"])
    assert bring(1, PARCELS | {"pinned": True}) == [(PARCELS["content"], "active", True)]


def test_a_loop_of_successors_ends_each_of_them(bring, memory):
    ended = {"status": "superseded"}
    bring(1, PARCELS | ended | {"supersededBy": "b"}, BOXES | ended | {"supersededBy": "a"})
    assert (len(memory.beliefs(all=True)), texts(memory.beliefs())) == (2, [])
