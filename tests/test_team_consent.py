"""Nothing reaches a team that its author has not chosen or been shown."""

import click
import pytest

from kit import everything_at, repository, texts
from munshi import InputError, Memory
from munshi.sync import team

PRIVATE = "I see my doctor on Tuesdays."


@pytest.fixture
def author(machine, bare):
    memory = Memory.open(project=repository(machine.project))
    memory.remember("Tea is at 4.")
    memory.sync(bare, team=True, name="north")
    return memory


def test_the_background_sync_withdraws_but_publishes_nothing_and_the_user_is_told(
    machine, author, bare
):
    pool = author.remember("The pool size is 4.").belief.id
    author.sync(bare, team=True)
    author.forget(author.beliefs()[0].id)
    author.edit(pool, text="The pool size is quince.")
    author.remember(PRIVATE)
    assert machine.process("daemon", "work", "sync").wait() == 0
    assert [word for word in ("quince", "doctor") if word in everything_at(bare)] == []
    mate = Memory.open(machine.root / "mate")
    mate.sync(bare, team=True, name="south", trust=True)
    assert texts(mate.beliefs()) == ["The pool size is 4."]
    assert "2 beliefs to share" in machine.cli("status").stdout
    assert "2 beliefs wait to be shared" in machine.hook("SessionStart")["systemMessage"]
    author.sync(bare)
    assert "shared" not in str(machine.hook("SessionStart", "two"))


def test_a_sync_lists_every_word_and_sends_what_is_agreed(machine, author, bare):
    author.remember("The pool size is 4.", rationale="Quince measured it")
    author.remember(PRIVATE)
    for answer in ("", "n\n", "keep 7\n"):
        shown = machine.cli("sync", stdin=answer).stderr
        assert [word for word in ("pool size", "Quince", PRIVATE) if word not in shown] == []
        assert "pool" not in everything_at(bare)
    machine.cli("sync", stdin="keep 2\n")
    assert PRIVATE not in machine.cli("sync", bare, "--team", "--yes").output
    assert ("Quince" in everything_at(bare), "doctor" in everything_at(bare)) == (True, False)
    assert author.status().unshared == 0
    assert PRIVATE in machine.cli("sync", "--offer-again", stdin="y\n").stderr
    assert "doctor" in everything_at(bare)


@pytest.mark.parametrize("joined", [True, False])
def test_what_changes_while_the_user_reads_the_list_is_not_sent(
    machine, author, bare, monkeypatch, joined
):
    if not joined:
        author.drop_remote(bare)
    pool = author.remember("The pool size is 4.").belief.id
    author.remember("The queue is named parcels.")
    ask = click.prompt

    def slowly(*arguments, **options):
        author.remember(PRIVATE)
        author.edit(pool, rationale="Quince measured it")
        return ask(*arguments, **options)

    monkeypatch.setattr(click, "prompt", slowly)
    assert "Not yet shared: 2" in machine.cli("sync", bare, "--team", stdin="y\n").stdout
    assert [w for w in ("parcels", "doctor", "Quince") if w in everything_at(bare)] == ["parcels"]


def test_an_agents_shell_cannot_publish(machine, author, bare, monkeypatch):
    author.remember(PRIVATE)
    offers = [each.id for each in author.sync(bare).offers]
    with pytest.raises(InputError, match="only a person"):
        author.as_agent().sync(bare, share=offers)
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "Not yet shared: 1" in machine.cli("sync", "--yes").stdout
    assert "doctor" not in everything_at(bare)


def test_saying_a_shared_belief_again_asks_nothing(author, bare):
    author.remember("Tea is at 4.")
    assert (author.status().unshared, author.sync(bare).offers) == (0, [])


def test_preferences_stay_personal_and_those_shared_before_are_erased(author, bare, monkeypatch):
    author.remember("I prefer short answers because I have dyslexia.", kind="preference")
    assert author.sync(bare, team=True).sent == 0
    with monkeypatch.context() as earlier:
        earlier.setattr(team, "UNSHARED", ())
        author.sync(bare, team=True)
    assert "dyslexia" in everything_at(bare)
    done = author.sync(bare)
    assert (done.sent, done.erased, "dyslexia" in everything_at(bare)) == (1, 1, False)
    assert "Tea" in everything_at(bare)
