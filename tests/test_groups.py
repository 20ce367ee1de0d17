"""Projects that share their beliefs."""

import pytest

from kit import everything_at, repository, texts
from munshi import InputError, Memory

RULE, DECISION = "Always store money as cents.", "We decided to use Postgres for orders."


@pytest.fixture
def pair(machine):
    both = [
        Memory.open(project=repository(machine.root / name, f"https://example.invalid/{name}"))
        for name in ("api", "web")
    ]
    both[0].join_group("Corner Shop")
    machine.cli("project", "--join", "corner-shop", "--project", machine.root / "web")
    return both


def test_beliefs_are_shared_and_nothing_else_is(machine, pair, embedder):
    api, web = pair
    api.log(DECISION, "user", session="monday")
    api.log("The zebra crossing test is flaky", "assistant", session="monday")
    api.remember("The zebra session went well.", kind="summary")
    api.remember("In this repo, always indent with tabs.")
    api.add_task("paint the zebra")
    api.as_agent().remember("Never wash a zebra.")
    api.index()
    assert texts(web.beliefs()) == texts(web.search("zebra crossing Postgres")) == [DECISION]
    told = machine.start(folder=machine.root / "web")
    assert ("Postgres" in told, "zebra" in told) == (True, False)
    assert "Postgres" in web.recall("Which database do we use for orders?").text
    assert (web.sessions(), web.inbox(), Memory.open().beliefs()) == ([], [], [])


def test_a_reversal_in_one_holds_in_all_unless_it_names_its_own_repository(pair):
    api, web = pair
    api.log(DECISION, "user")
    web.log(reversal := "We decided to use MySQL for orders.", "user")
    assert texts(api.beliefs()) == [reversal]
    web.undo()
    web.remember("We decided to use SQLite for orders in this repo.")
    assert texts(api.beliefs()) == [DECISION]


def test_a_belief_does_not_go_stale_for_a_file_in_another_repository(machine, pair):
    api, web = pair
    (machine.root / "api/orders.py").touch()
    assert api.remember("Totals are rounded in orders.py.").belief.files
    assert [belief.status for belief in web.beliefs()] == ["active"]


def test_leaving_and_joining_can_be_undone(machine, pair):
    api, web = pair
    api.remember(RULE)
    web.remember(DECISION)
    assert "with api" in machine.cli("project", "--project", machine.root / "web").stdout
    web.leave_group()
    assert (texts(api.beliefs()), texts(web.beliefs())) == ([RULE], [DECISION])
    web.undo()
    assert texts(api.beliefs()) == [RULE, DECISION]
    (shop := Memory.open()).join_group("corner shop")
    shop.undo()
    assert (shop.project.group, shop.beliefs(), api.verify().faults) == ("", [], [])
    with pytest.raises(InputError, match="only a person"):
        shop.as_agent().join_group("corner shop")
    assert "is empty" in machine.cli("project", "--join", " ", code=1).stderr
    assert "in no group" in machine.cli("project", "--leave", code=1).stderr


def test_switches_and_purges_go_by_project(machine, pair, bare):
    api, web = pair
    api.log(RULE, "user")
    web.switch_sync(False)
    web.log(f"{RULE} The quince is ripe.", "user")
    web.remember("The medlar is ripe.")
    api.sync(bare)
    assert not any(word in everything_at(bare) for word in ("quince", "medlar"))
    other = Memory.open(machine.root / "laptop", machine.root / "api")
    other.sync(bare)
    assert (other.project.group, texts(other.beliefs())) == ("Corner Shop", [RULE])
    web.switch_capture(False)
    assert (api.project.capture, "cents" in web.recall().text) == (True, True)
    web.purge(whole_project=True, apply=True)
    assert texts(api.beliefs()) == [RULE]
    api.purge(text="Corner Shop", apply=True)
    assert b"Corner Shop" not in machine.bytes_on_disk()
    assert texts(web.beliefs()) == [RULE]
