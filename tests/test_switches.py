"""A switch holds for a tree of folders, and nothing but a person turns it on again."""

import shutil

import pytest

from kit import git, repository, texts
from munshi import InputError, Memory


def heard(machine):
    return [each["text"] for each in machine.episodes()]


def switch(machine, folder, state):
    return machine.json("project", "--capture", state, "--project", folder)


def test_capture_is_off_in_every_kind_of_folder_below_now_and_later(machine):
    known = repository(machine.root / "clients/known")
    machine.prompt("before", folder=known)
    switch(machine, top := machine.root / "clients", "off")
    acme = repository(top / "acme", "https://example.invalid/acme")
    git(acme, "-c", "protocol.file.allow=always", "submodule", "add", known, "vendor")
    git(acme, "worktree", "add", machine.root / "outside", "-b", "feature")
    (machine.folder("clients/marked") / ".munshi").write_text("marked")
    below = [known, acme, acme / "vendor", repository(acme / "nested"), machine.root / "outside"]
    for folder in [*below, top / "marked", machine.folder("clients/plain/deep")]:
        machine.prompt("unheard", folder=folder)
        assert not Memory.open(project=folder).would_record("unheard")
        assert Memory.open(project=folder).project.capture_from == str(top)
    machine.prompt("beside", folder=machine.folder("clients-old"))
    assert heard(machine) == ["before", "beside"]
    assert not Memory.open().named("known").project.capture
    assert [each.name for each in Memory.open().projects() if each.capture] == ["clients-old"]
    for command in ("project", "status"):
        assert f"off, as switched in {top}" in machine.cli(command, "--project", acme).stdout


def test_the_nearest_switch_wins(machine):
    switch(machine, machine.folder("clients/open"), "on")
    done = machine.cli("project", "--capture", "off", "--project", machine.root / "clients")
    assert "clients/open stays on" in done.stderr
    switch(machine, machine.folder("clients/open/closed"), "off")
    for name in ("clients/x", "clients/open/x", "clients/open/closed/x"):
        machine.prompt(name, folder=machine.folder(name))
    assert heard(machine) == ["clients/open/x"]


def test_a_switch_follows_its_repository_to_a_new_clone_and_stays_with_its_folder(machine):
    switch(machine, acme := repository(machine.root / "acme"), "off")
    git(machine.root, "clone", acme, "clone")
    machine.prompt("nested in a clone", folder=repository(machine.root / "clone/nested"))
    shutil.rmtree(acme / ".git")
    machine.prompt("without git", folder=acme)
    assert heard(machine) == []


def test_a_folder_stays_off_when_a_repository_is_made_above_it(machine):
    switch(machine, notes := machine.folder("shop/notes"), "off")
    repository(machine.project)
    machine.prompt("unheard", folder=notes)
    assert switch(machine, notes, "on")["capture"]
    machine.prompt("heard", folder=notes)
    assert heard(machine) == ["heard"]


def test_a_tree_stays_off_after_its_name_is_purged(machine):
    switch(machine, machine.folder("clients"), "off")
    Memory.open().purge(text="clients", apply=True)
    machine.prompt("unheard", folder=machine.folder("clients/acme"))
    assert heard(machine) == []


def test_an_import_does_not_bring_a_deleted_folder_of_the_tree_into_its_namesake(machine):
    switch(machine, machine.folder("clients"), "off")
    row = {"type": "user", "uuid": "u1", "sessionId": "s", "timestamp": "2024-01-01T00:00:00Z"}
    row |= {"parentUuid": None, "isSidechain": False}
    said = {"role": "user", "content": "The client is going bankrupt."}
    for folder, added in (("clients/shop", 0), ("former/shop", 1)):
        path = machine.write_turns(row | {"cwd": str(machine.root / folder), "message": said})
        assert Memory.open().import_from(path, format="claude-code", apply=True).added == added


@pytest.mark.parametrize("feature", ["capture", "sync"])
def test_an_agent_may_switch_off_but_not_on(feature):
    agent = Memory.open().as_agent()
    getattr(agent, f"switch_{feature}")(False)
    with pytest.raises(InputError, match="only a person"):
        getattr(agent, f"switch_{feature}")(True)
    assert not getattr(agent.project, feature)


@pytest.mark.parametrize("how", ["sound", "salvaged", "lost"])
def test_a_restore_switches_nothing_on(machine, how):
    memory = Memory.open()
    memory.remember("The queue is named parcels.")
    memory.switch_capture(True)
    backup = memory.backup().path
    clients = memory.at(machine.folder("clients"))
    for each in (memory, clients):
        each.switch_capture(False)
        each.switch_sync(False)
    if how == "lost":
        memory.close()
        next(machine.home.glob("generations/*/log/data.mdb")).write_bytes(b"")
    Memory.open().restore(backup, salvage=how == "salvaged")
    for folder in (machine.project, machine.folder("clients/acme")):
        project = Memory.open(project=folder).project
        assert (project.capture, project.sync) == (False, False)
    assert texts(Memory.open().beliefs()) == ["The queue is named parcels."]
    assert Memory.open().verify().ok


def test_a_restore_switches_off_only_what_is_off(memory):
    memory.log("hello", "user")
    first = memory.backup().path
    memory.switch_capture(False)
    second = memory.backup().path
    memory.switch_capture(True)
    for backup, on in ((first, True), (second, False), (first, False)):
        memory.restore(backup)
        assert memory.project.capture is on


def test_a_session_is_not_recorded_while_it_works_in_a_folder_that_is_off(machine, monkeypatch):
    switch(machine, machine.folder("clients"), "off")
    switch(machine, machine.project, "on")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(machine.project))
    for name in ("clients/acme", "shop/src"):
        machine.prompt(name, folder=machine.folder(name))
    assert heard(machine) == ["shop/src"]
