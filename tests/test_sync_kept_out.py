"""Projects that are kept out of personal sync."""

import pytest

from kit import everything_at, git, repository, texts
from munshi import Memory

RULE = "From now on, always use quince."


@pytest.fixture
def stores(machine):
    return [Memory.open(machine.root / name, machine.project) for name in "ab"]


def meet(remote, *stores):
    return [each.sync(remote) for each in (*stores, *stores)]


def sound(*stores):
    return all((v.faults, v.mended) == ([], []) for v in (each.verify() for each in stores))


def test_nothing_of_a_tree_leaves_until_it_is_let_back_in(machine, stores, remote):
    a, b = stores
    acme = a.at(repository(machine.root / "clients/acme", "https://example.invalid/acme"))
    acme.log(RULE, "user", session="hushed")
    acme.dream()
    acme.promote(acme.remember("Invoices go to Medlar.").belief.id)
    (clients := a.at(machine.root / "clients")).switch_sync(False)
    (later := a.at(machine.folder("clients/later"))).log("Damsons are ripe.", "user")
    a.log("Tea is at four.", "user")
    preview = a.sync(remote, apply=False)
    assert ({*preview.leaving}, {*preview.kept_back} - {"global"}) == (
        {"shop"},
        {"acme", "clients", "later"},
    )
    meet(remote, a, b)
    there = everything_at(remote)
    scopes = [each.project.id for each in (acme, clients, later)]
    words = ["quince", "acme", "clients", "later", "hushed", "Medlar", "Damsons", "dream.", *scopes]
    assert [each for each in words if each in there] == []
    assert (texts(b.session("")), b.beliefs(), sound(a, b)) == (["Tea is at four."], [], True)

    clients.switch_sync(True)
    assert a.sync(remote, apply=False).leaving["acme"] > 1
    meet(remote, a, b)
    for each in (a, b):
        assert texts(each.named("acme").beliefs()) == [RULE, "Invoices go to Medlar."]
        assert texts(each.named("acme").session("hushed")) == [RULE]
    assert {(each.sent, each.received) for each in meet(remote, a, b)} == {(0, 0)}
    b.purge(text="quince", apply=True)
    meet(remote, b, a)
    assert "quince" not in everything_at(remote)
    assert (a.search("quince", all_projects=True), sound(a, b)) == ([], True)


def test_a_briefing_in_a_new_folder_of_the_tree_stays_here(machine, bare):
    Memory.open(project=machine.folder("clients")).switch_sync(False)
    machine.cli("remember", "Always use tabs.", "--global")
    assert "tabs" in machine.start("hushed", folder=machine.folder("clients/new"))
    assert "Kept back" in machine.cli("sync", bare, stdin="y\n").stderr
    assert ("hushed" in everything_at(bare), "tabs" in everything_at(bare)) == (False, True)


def test_a_synced_project_stops_on_both_machines_and_can_still_be_purged(stores, bare):
    a, b = stores
    a.log("The code is quince.", "user")
    meet(bare, a, b)
    a.switch_sync(False)
    meet(bare, a, b)
    for each in stores:
        each.log("Damsons are ripe.", "user")
    a.purge(text="quince", apply=True)
    meet(bare, a, b)
    assert [word for word in ("quince", "Damsons") if word in everything_at(bare)] == []
    assert (texts(b.session("")), sound(a, b)) == (["Damsons are ripe."], True)


@pytest.mark.parametrize("how", ["purged", "moved out", "moved in", "worktree"])
def test_a_project_stays_out_however_it_came_to_be_in_the_tree(machine, stores, bare, how):
    a, clients = stores[0], machine.folder("clients")
    folder = repository((clients if how in ("purged", "moved out") else machine.root) / "acme")
    a.at(folder).log("Damsons are ripe.", "user")
    if how == "moved in":
        folder.rename(clients / "acme")
    elif how == "worktree":
        git(folder, "worktree", "add", clients / "tree", "-b", "feature")
    a.at(clients).switch_sync(False)
    if how == "purged":
        a.purge(text="clients", apply=True)
    elif how == "moved out":
        a.at(folder.rename(machine.root / "acme")).log("Damsons are sour.", "user")
    a.sync(bare)
    assert "Damsons" not in everything_at(bare)


def test_a_nearer_switch_lets_one_project_in(machine, stores, bare):
    a, b = stores
    a.at(machine.folder("clients")).switch_sync(False)
    for name in ("open", "closed"):
        a.at(machine.folder(f"clients/{name}")).log(f"Said in the {name} one.", "user")
    a.sync(bare)
    a.at(machine.root / "clients/open").switch_sync(True)
    meet(bare, a, b)
    assert ([each.name for each in b.projects()], "closed" in everything_at(bare)) == (
        ["open"],
        False,
    )


def test_what_is_sent_late_arrives_once_with_two_remotes_and_a_restore(machine, stores, bare):
    a, b = stores
    git(machine.root, "init", "--bare", second := str(machine.root / "second.git"))
    a.switch_sync(False)
    a.log(RULE, "user")
    meet(bare, a, b)
    a.switch_sync(True)
    backup = a.backup().path
    a.sync(bare)
    a.restore(backup)
    (a.home / "sync/remotes.json").unlink()
    meet(bare, a)
    meet(second, a, b)
    meet(bare, b, a)
    assert [texts(each.session("")) for each in stores] == [[RULE]] * 2
    assert sound(a, b)
