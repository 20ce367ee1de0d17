"""A clock that ran a year ahead, and was put right, leaves no mark on what is said afterwards."""

import pytest

from kit import texts


@pytest.fixture
def ahead(memory, clock):
    """A rule that was stated while the clock was wrong."""
    clock.advance(days=365)
    return memory.remember("Always use tabs.").belief


def test_a_new_rule_replaces_it_and_has_the_true_date(memory, clock, ahead):
    clock.advance(days=-365)
    memory.log("Always use spaces. Never deploy on Fridays.", "user")
    assert texts(memory.beliefs()) == texts(memory.beliefs(as_of=clock()))
    assert {*texts(memory.beliefs())} == {"Always use spaces.", "Never deploy on Fridays."}
    assert max(belief.affirmed for belief in memory.beliefs()) < clock()


def test_its_words_can_be_said_again_after_it_has_ended(memory, clock, ahead):
    memory.remember("Always use spaces.")
    memory.forget(memory.remember("Never deploy on Fridays.").belief.id)
    clock.advance(days=-365)
    memory.remember("Always use tabs.")
    memory.remember("Never deploy on Fridays.")
    assert texts(memory.beliefs()) == ["Always use tabs.", "Never deploy on Fridays."]
    assert max(belief.affirmed for belief in memory.beliefs()) < clock()


def test_a_change_follows_the_changes_that_were_made_meanwhile(memory, clock, ahead):
    memory.pin(ahead.id)
    memory.edit(ahead.id, text="Always use two tabs.")
    clock.advance(days=-365)
    memory.pin(ahead.id, False)
    memory.edit(ahead.id, text="Always use three tabs.")
    assert [(b.text, b.pinned) for b in memory.beliefs()] == [("Always use three tabs.", False)]
