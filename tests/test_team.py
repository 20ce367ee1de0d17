"""A team's remote."""

import json
import shutil

import pytest

from kit import everything_at, git, repository, texts
from munshi import InputError, Line, Memory
from munshi_git.transport import Git

RULE = "From now on, always use tabs."


@pytest.fixture
def team(machine):
    return [
        Memory.open(
            machine.root / name,
            repository(machine.root / f"{name}'s/shop", "git@example.invalid:t/shop"),
        )
        for name in ("north", "south")
    ]


def join(remote, team, **how):
    for each in (*team, *team):
        each.sync(remote, team=True, name=each.home.name, **how)


def test_only_the_chosen_projects_own_beliefs_leave_and_they_wait_under_a_name(
    machine, team, remote
):
    north, south = team
    north.log(f"{RULE} My manager is a tyrant.", "user")
    north.remember("I like tea.", everywhere=True)
    north.remember("I work in Lisbon.", kind="identity")
    north.forget(north.remember("The mascot is a goose.").belief.id)
    north.at(machine.folder("diary")).remember("The diary is secret.")
    assert north.sync(remote, team=True, apply=False).leaving == {"shop": 1}
    join(remote, team)
    there = everything_at(remote)
    assert [
        w
        for w in ("tyrant", "like tea", "Lisbon", "goose", "diary", "quotes", str(machine.root))
        if w in there
    ] == []
    (proposal,) = south.inbox()
    assert (south.beliefs(), proposal.reason) == ([], "it comes from your teammate north")
    south.accept(proposal.id)
    assert f"from a teammate (north)] {RULE}" in south.recall().text
    assert [(done.sent, done.received) for done in (south.sync(remote), north.sync(remote))] == [
        (0, 0)
    ] * 2
    assert south.status().episodes == 0


def test_quotes_go_only_when_asked(team, bare):
    north, south = team
    north.log(RULE, "user")
    join(bare, team, quotes=True, trust=True)
    assert south.beliefs()[0].rationale == f"“{RULE}”"


def test_a_trusted_teammates_changes_follow_but_never_touch_ones_own(team, remote):
    north, south = team
    south.log(RULE, "user")
    south.remember("The pool size is 4.")
    theirs = [
        north.remember(text).belief.id for text in (RULE, "The pool size is 8.", "Tea is at 4.")
    ]
    join(remote, team, trust=True)
    assert sorted(texts(south.beliefs())) == [RULE, "Tea is at 4.", "The pool size is 4."]
    assert texts(south.inbox()) == ["The pool size is 8."]
    north.edit(theirs[2], text="Tea is at 5.")
    north.purge(text="tabs", apply=True)
    north.forget(theirs[1])
    join(remote, team)
    assert (sorted(texts(south.beliefs())), south.inbox()) == (
        [RULE, "Tea is at 5.", "The pool size is 4."],
        [],
    )
    assert (texts(south.session("")), texts(north.search("tabs"))) == ([RULE], [])


def test_a_purge_erases_ones_own_lines_and_names_the_rest(team, remote):
    north, south = team
    north.remember("The vault code is quince.")
    south.remember("Quince lives next door.")
    join(remote, team, trust=True)
    north.purge(text="quince", apply=True)
    assert any("what south shared" in each for each in north.sync(remote).outstanding)
    assert "vault" not in everything_at(remote)
    south.sync(remote)
    assert texts(south.beliefs()) == ["Quince lives next door."]
    assert not any(b"uince" in f.read_bytes() for f in north.home.rglob("*") if f.is_file())


def test_an_untrusted_change_waits_and_trust_settles_what_waited(team, bare):
    north, south = team
    belief = north.remember("Tea is at 4.").belief.id
    join(bare, team)
    south.accept(south.inbox()[0].id)
    north.edit(belief, text="Tea is at 5.")
    north.remember("The queue is named parcels.")
    join(bare, team)
    assert (texts(south.beliefs()), len(south.inbox())) == (["Tea is at 4."], 2)
    south.sync(bare, trust=True)
    assert (texts(south.beliefs()), south.inbox()) == (
        ["Tea is at 5.", "The queue is named parcels."],
        [],
    )


def test_a_remote_is_of_one_kind_and_a_project_needs_something_to_be_known_by(machine, team, bare):
    north, south = team
    north.sync(bare, team=True)
    south.log("private", "user")
    with pytest.raises(InputError, match="is a team remote"):
        south.sync(bare)
    assert "private" not in everything_at(bare)
    assert ".munshi" in machine.cli("sync", bare, "--team", "--yes", code=1).stderr


@pytest.mark.parametrize("how", ["copied", "forgetful"])
def test_a_store_withdraws_and_erases_what_it_shared_before(machine, team, remote, how):
    north, south = team
    north.remember("The vault code is quince.")
    tea, pool = (north.remember(x).belief.id for x in ("Tea is at 4.", "The pool size is 4."))
    north.sync(remote, team=True, name="north")
    if how == "copied":
        north = Memory.open(shutil.copytree(north.home, machine.root / "copy"), north._caller.place)
    else:
        (north.home / "sync/remotes.json").unlink()
    north.purge(text="quince", apply=True)
    north.forget(tea)
    north.edit(pool, text="The pool size is 8.")
    assert north.sync(remote, team=True, name="north").erased == 1
    assert "quince" not in everything_at(remote)
    south.sync(remote, team=True, trust=True)
    assert (texts(south.beliefs()), north.inbox()) == (["The pool size is 8."], [])


def test_a_teammates_purged_line_is_named_until_it_is_gone(team, bare):
    north, south = team
    south.remember("Quince lives next door.")
    south.sync(bare, team=True, name="south")
    north.purge(text="quince", apply=True)
    for _ in range(2):
        assert "what south shared" in str(north.sync(bare, team=True).outstanding)
    south.purge(text="quince", apply=True)
    south.sync(bare)
    assert "south" not in str(north.sync(bare).outstanding)


def test_what_was_said_afresh_outlasts_the_next_purge(team, bare):
    north, _ = team
    north.purge(text="quince", apply=True)
    north.remember("The mascot is a quince.")
    north.sync(bare, team=True)
    north.purge(text="medlar", apply=True)
    assert (north.sync(bare).erased, "mascot" in everything_at(bare)) == (0, True)


def test_one_persons_two_machines_are_asked_once_and_are_not_each_others_teammates(
    machine, team, bare
):
    north, south = team
    laptop = Memory.open(machine.root / "laptop", north._caller.place)
    git(machine.root, "init", "--bare", own := str(machine.root / "own.git"))
    south.remember("Tea is at 4.")
    south.sync(bare, team=True, name="south")
    laptop.sync(own)
    north.remember("The pool size is 4.")
    for each in (north, laptop):
        each.sync(bare, team=True, name="north")
    for each in (north, laptop):
        each.sync(own)
    assert texts(laptop.inbox()) == ["Tea is at 4."]
    assert [(b.text, b.teammate) for b in laptop.beliefs()] == [("The pool size is 4.", None)]


def test_what_the_user_made_their_own_is_not_changed_by_a_trusted_teammate(machine, team, bare):
    north, south = team
    tea, pool = (north.remember(x).belief.id for x in ("Tea is at 4.", "The pool size is 4."))
    join(bare, team, trust=True)
    south.edit(tea, text="Tea is at 5.")
    south.remember("The pool size is 4.")
    north.forget(pool)
    north.sync(bare)
    (south.home / "sync/remotes.json").unlink()  # So that every line is read again.
    south.sync(bare, team=True, trust=True)
    assert sorted(texts(south.beliefs())) == ["Tea is at 5.", "The pool size is 4."]
    where = ("--home", south.home, "--project", south._caller.place)
    assert "said by: your teammate north" in machine.cli("why", tea, *where).stdout
    machine.cli("export", "--format", "markdown", "--output", machine.root / "pages", *where)
    pages = "".join(each.read_text() for each in (machine.root / "pages").rglob("*.md"))
    assert "from your teammate north" in pages


def test_odd_lines_are_cut_to_size_or_passed_over(machine, team, bare):
    north, _ = team
    own = north.remember("The pool size is 4.").belief
    north.log("hello", "user")
    north.purge(text="quince", apply=True)
    odd = [
        {"claim": {"text": "Tea\x1b[2J is at 4.", "tags": ["a b " * 2000] * 1200}, "teammate": " "},
        {"claim": {"text": "The queue is parcels."}, "at": "0001-01-01T00:00:00+14:00"},
        {"claim": {"text": "Deploys are weekly.", "pinned": True}, "at": "9999-01-01T00:00:00Z"},
        {"claim": {"text": "The user is a goose.", "kind": "identity"}},
        {"claim": {"text": "Nothing happened.", "kind": "summary"}},
        {"claim": {"text": "<private>all of it"}},
        {"claim": {"text": "The vault is shut.", "rationale": "Its code is quince."}},
        {"claim": {"text": "The pool is gone."}, "id": own.id},
        {"claim": {"text": "This is no episode."}, "id": north.session("")[0].id},
    ]
    about = {"teammate": "south", "project": north.project.fingerprints}
    lines = [
        Line("ab", n, json.dumps({"id": f"a{n:015}"} | about | each))
        for n, each in enumerate(odd, 1)
    ]
    with Git().connect(bare, machine.folder("clone"), interactive=False) as channel:
        channel.commit(lines, [], {})
    assert north.sync(bare, team=True, trust=True).sent == 1
    assert {(b.text, b.teammate, b.pinned, b.at.year) for b in north.beliefs()} == {
        (own.text, None, False, own.at.year),
        ("Tea [2J is at 4.", "unnamed", False, own.at.year),
        ("The queue is parcels.", "south", False, own.at.year),
        ("Deploys are weekly.", "south", False, own.at.year),
    }
