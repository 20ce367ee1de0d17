"""A folder that cannot be fully recognised loses no turn."""

import os

import pytest

from kit import repository, texts
from munshi import Memory


def closed(marker):
    if os.geteuid() == 0:
        pytest.skip("root reads every file")
    marker.touch(0)


FLAWS = {
    "closed": closed,
    "utf-16": lambda marker: marker.write_text("ledger", "utf-16"),
    "latin-1": lambda marker: marker.write_text("café", "latin-1"),
    "huge": lambda marker: (marker.touch(), os.truncate(marker, 1 << 33)),
    "pipe": os.mkfifo,
    "loop": lambda marker: marker.symlink_to(marker),
    "dangling": lambda marker: marker.symlink_to("nowhere"),
}


def said(folder):
    return texts(Memory.open(project=folder).session("one"))


@pytest.mark.parametrize("flaw", FLAWS)
def test_turns_are_kept_apart_until_the_marker_is_mended(machine, flaw):
    repository(machine.project)
    machine.prompt("in the repository")
    (machine.folder("ledger") / ".munshi").write_text("ledger")
    machine.prompt("first", folder=machine.root / "ledger")
    FLAWS[flaw](marker := machine.folder("shop/books") / ".munshi")
    machine.prompt("second", folder=marker.parent)
    assert (said(machine.project), said(marker.parent)) == (["in the repository"], ["second"])
    assert f"{marker} cannot be read" in machine.cli("status", "--project", marker.parent).stdout
    marker.unlink()
    marker.write_text("ledger")
    machine.prompt("third", folder=marker.parent)
    assert said(machine.root / "ledger") == ["first", "second", "third"]


@pytest.mark.parametrize("trouble", ["marker", "config", "no git"])
@pytest.mark.parametrize("on", [True, False])
def test_a_known_folder_keeps_its_project_and_its_switch(machine, monkeypatch, trouble, on):
    repository(machine.project)
    if trouble == "marker":
        (machine.project / ".munshi").write_text("ledger")
    machine.prompt("first")
    known = Memory.open().switch_capture(on).id
    if trouble == "marker":
        (machine.project / ".munshi").write_bytes(b"\xff")
    elif trouble == "config":
        (machine.project / ".git/config").write_text("[broken")
    else:
        os.utime(machine.project / ".git/config", (0, 0))
        monkeypatch.setenv("PATH", "")
    machine.prompt("second")
    assert (Memory.open().project.id, said(machine.project)) == (known, ["first", *["second"] * on])
    assert "cannot be read" in Memory.open().status().problems[-1].cause


def test_only_the_name_in_a_marker_has_to_be_readable(machine):
    (machine.project / ".munshi").write_bytes(b"# caf\xe9\nledger\n" + b"\xff" * 100_000)
    assert (Memory.open().project.name, Memory.open().status().problems) == ("ledger", [])


@pytest.mark.parametrize("name", ["secret", "ledger"])
def test_turns_wait_while_the_folder_may_be_one_that_is_off(machine, name):
    (machine.folder("secret") / ".munshi").write_text("secret")
    Memory.open(project=machine.root / "secret").switch_capture(False)
    (marker := machine.folder("books") / ".munshi").write_text(name, "utf-16")
    for text in ("The code is quince.", "Tea is at four."):
        machine.prompt(text, folder=marker.parent)
    Memory.open().purge(text="quince", apply=True)
    assert (machine.episodes(), b"quince" in machine.bytes_on_disk()) == ([], False)
    assert str(marker) in machine.cli("status", "--project", marker.parent).stdout
    marker.write_text(name)
    Memory.open().index()
    assert [each["text"] for each in machine.episodes()] == ["Tea is at four."] * (name == "ledger")
    assert Memory.open().status().queued["spooled"] == 0


def test_doctor_hears_of_trouble_in_another_folder(machine):
    (machine.folder("books") / ".munshi").write_bytes(b"\xff")
    machine.prompt("hello", folder=machine.root / "books")
    assert "not fully recognised" in str(Memory.open().check())
