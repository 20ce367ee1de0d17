"""Edits that could not be proposed at once, and pages that are too long to read."""

import os

import pytest

from munshi import Memory
from munshi.base.files import locked
from munshi.base.home import Home
from munshi_markdown.folder import Folder
from munshi_markdown.seals import sealed


@pytest.fixture
def page(machine):
    machine.cli("remember", "Never deploy on Fridays.")
    machine.configure(mirror__folder=str(machine.root / "notes"))
    machine.cli("status")
    return machine.root / "notes/shop/rules.md"


def save(page, text):
    page.write_text(text)
    os.utime(page.parent.parent / ".munshi-pages.json", (0, 0))  # Clocks of files are coarse.


def proposed(machine):
    return sorted(each["effects"][0] for each in machine.json("inbox"))


def test_a_refused_edit_is_reported_once_and_the_rest_are_proposed(machine, page):
    save(page, f"{page.read_text()}\n- <private>Mine.</private>\n- Always sign tags.\n")
    result = machine.cli("inbox")
    assert "Always sign tags." in result.stdout
    assert result.stderr.count("is not yet proposed: there is nothing to remember") == 1


def test_edits_that_the_store_could_not_take_are_proposed_later(machine, page, monkeypatch):
    save(page, page.read_text().replace("Fridays", "Mondays") + "\n- Always sign tags.\n")
    with monkeypatch.context() as impatient, locked(Home(machine.home).write_lock, 1):
        impatient.setattr("munshi.store.store.TIMEOUT", 0.1)
        assert any("another process" in note for note in Memory.open().refresh_mirrors())
    added, reworded = proposed(machine)
    assert "Always sign tags." in added
    assert "Mondays" in reworded


def test_an_overlong_page_is_not_read_but_is_still_purged(machine, page, monkeypatch):
    for module in ("edits", "folder"):
        monkeypatch.setattr(f"munshi_markdown.{module}.MAX_PAGE_CHARS", 2000)
    save(page, f"{page.read_text()}\n- Always sign tags.\n\n<!-- {'x' * 2000} -->\n\nEnd.\n")
    assert proposed(machine) == []
    assert "Shorten it" in page.with_stem("rules (current)").read_text()
    machine.cli("purge", "--text", "deploy on Fridays", "--yes")
    left = page.read_text()
    assert ("Fridays" in left, left.endswith("End.\n")) == (False, True)


def test_munshis_own_page_is_recognised_at_any_length(tmp_path):
    folder = Folder(tmp_path)
    folder.write("long.md", sealed("long.md", f"---\nkind: rule\n---\n{'x' * 11_000_000}"))
    assert folder.edited_text("long.md") is None
