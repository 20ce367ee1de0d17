import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kit import eventually, git, repository, texts
from munshi import Memory
from munshi_markdown.markup import escaped, unescaped


def pages(folder):
    return {str(each.relative_to(folder)): each.read_text() for each in folder.rglob("*.md")}


@pytest.fixture
def vault(machine):
    machine.cli("remember", "Always use tabs.", "--kind", "rule")
    machine.cli("remember", "Never deploy on Fridays.", "--kind", "rule")
    machine.cli("config", "set", "mirror.folder", machine.root / "My nötes")
    machine.cli("status")
    return machine.root / "My nötes"


def edit(page, old, new):
    page.write_text(page.read_text().replace(old, new))
    return page.read_text()


def test_an_export_has_each_kind_of_page_links_that_lead_somewhere_and_no_churn(
    machine, memory, clock
):
    for kind in ("rule", "decision", "preference", "question", "artifact"):
        memory.remember(f"till-{kind}", kind=kind, entities=("The Till", "../x|y]]"))
    memory.remember("The pool size is 4.")
    memory.remember("The pool size is 8.")
    memory.forget(memory.remember("The mascot is a goose.").belief.id)
    memory.log("Staging is down", "note")
    memory.export("markdown", folder := machine.root / "out")
    written = pages(folder)
    named = (
        "rules decisions preferences open-questions artifacts entities/the-till daily/2026-09-01"
    )
    assert {f"shop/{each}.md" for each in named.split()} <= written.keys()
    assert re.search(r"size is 8.*No longer held.*size is 4", written["shop/facts.md"], re.DOTALL)
    assert "Note: Staging is down" in written["shop/daily/2026-09-01.md"]
    for page in written.values():
        assert (page.startswith("---\n"), "goose" in page) == (True, False)
        for target, block in re.findall(r"(?<!\\)\[\[([^#|]+)#?([^|]*)\|", page):
            assert block in written[f"{target}.md"]
    clock.advance(days=400)
    memory.export("markdown", folder)
    assert pages(folder) == written


@given(st.text(st.sampled_from("ab1 \n\\`*_[]()<>#|^$~&%=:/.!-+;"), min_size=1).filter(str.strip))
def test_text_stays_text(text):
    line = " ".join(text.split())
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(f"- {escaped(text)} ^id")
    assert [(each.type, each.content) for each in tokens[3].children] == [("text", f"{line} ^id")]
    assert unescaped(escaped(text)) == line


def test_the_mirror_follows_commands_and_drops_pages_that_are_empty(machine, vault):
    assert "Fridays" in pages(vault)["shop/rules.md"]
    machine.cli("forget", "1", "2")
    assert list(pages(vault)) == ["index.md"]


def test_the_daemon_keeps_it_current(machine, daemon, vault):
    machine.cli("daemon", "start")
    machine.fire(machine.payload("UserPromptSubmit", prompt="From now on, always sign tags."))
    assert eventually(lambda: "sign tags" in (vault / "shop/rules.md").read_text())


def test_an_edited_page_is_never_overwritten_and_its_edits_wait_in_the_inbox(machine, vault):
    page = vault / "shop/rules.md"
    edit(page, "use tabs.", "use tabs, *except* in YAML.")
    page.write_text(re.sub(r"- Never deploy.*\n", "- Sign every tag.\n", page.read_text()))
    theirs = page.read_text()
    machine.cli("remember", "Always lint first.", "--kind", "rule")
    waiting = machine.json("inbox")
    assert sorted(each["effects"][0] for each in waiting) == [
        "add rule: Sign every tag.",
        "forget: Never deploy on Fridays.",
        'reword a rule. Before: "Always use tabs." After: "Always use tabs, *except* in YAML."',
    ]
    assert len(machine.json("beliefs")) == 3
    machine.cli("reject", waiting[0]["id"])
    machine.cli("accept", *(each["id"] for each in waiting[1:]))
    assert (page.read_text(), machine.json("inbox")) == (theirs, [])
    assert "lint first" in pages(vault)["shop/rules (current).md"]
    page.unlink()
    machine.cli("status")
    assert ("lint first" in page.read_text(), "shop/rules (current).md" in pages(vault)) == (
        True,
        False,
    )


def test_of_two_edits_of_one_line_only_the_later_waits(machine, vault):
    for old, new in (("use tabs", "use wide tabs"), ("use wide", "use narrow")):
        edit(vault / "shop/rules.md", old, new)
        [waiting] = machine.json("inbox")
    machine.cli("accept", waiting["id"])
    first = machine.json("beliefs")[0]
    assert (first["text"], first["status"]) == ("Always use narrow tabs.", "active")
    assert machine.json("inbox") == []


@pytest.mark.parametrize("manifest", [None, b'{"a', b"\xff", b"[]"])
def test_a_purge_reaches_the_pages_though_their_manifest_is_lost(machine, vault, manifest):
    belief = Memory.open().remember("Ask Quince.", kind="rule", entities=("Quince",)).belief
    machine.cli("status")
    edit(vault / "shop/rules.md", "use tabs.", "use tabs, please.")
    (vault / "shop/copy.md").write_text(kept := (vault / "index.md").read_text())
    (vault / ".munshi-pages.json").unlink()
    if manifest:
        (vault / ".munshi-pages.json").write_bytes(manifest)
    machine.cli("purge", belief.id, "--yes")
    assert "quince" not in str(pages(vault)).lower()
    assert "tabs, please" in pages(vault)["shop/rules.md"]
    assert pages(vault)["shop/copy.md"] == kept


def test_a_renamed_project_takes_its_pages_along(machine, monkeypatch):
    repository(machine.project)
    machine.configure(mirror__folder=str(vault := machine.root / "notes"))
    machine.cli("remember", "Always use tabs.")
    monkeypatch.chdir(machine.project.rename(machine.root / "till"))
    machine.cli("remember", "Always lint first.")
    assert {each.name for each in vault.iterdir()} == {".munshi-pages.json", "index.md", "till"}
    assert "use tabs" in pages(vault)["till/rules.md"]


def test_saving_a_page_on_windows_is_no_edit(machine, vault):
    page = vault / "shop/rules.md"
    page.write_bytes(page.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    machine.cli("remember", "Always lint first.", "--kind", "rule")
    assert ("lint first" in page.read_text(), machine.json("inbox")) == (True, [])


def test_a_file_that_it_did_not_make_is_left_alone(machine):
    (mine := machine.folder("notes/shop") / "facts.md").write_text("- my own list")
    machine.cli("remember", "The pool size is 4.")
    told = machine.cli("export", "--format", "markdown", "--output", mine.parent.parent).stderr
    assert (mine.read_text(), str(mine) in told, machine.json("inbox")) == (
        "- my own list",
        True,
        [],
    )


@pytest.mark.parametrize("edited", [False, True])
def test_a_purge_reaches_every_page(machine, vault, edited):
    Memory.open().remember("Always ask Quince.", kind="rule", entities=("Quince",))
    machine.cli("log", "quince is away", "--role", "note")
    for page in vault.rglob("*.md") if edited else ():
        if "entities" not in page.parts:
            page.write_text(page.read_text() + "\nMy own words.\n\nCall QUINCE later.\n")
    machine.cli("status")
    machine.cli("purge", "--text", "quince", "--yes")
    files = [each for each in vault.rglob("*") if each.is_file()]
    everything = str(files).encode() + b"".join(map(type(vault).read_bytes, files))
    assert b"quince" not in (everything + machine.bytes_on_disk()).lower()
    assert ("My own words." in pages(vault)["shop/rules.md"]) == edited
    assert "use tabs" in pages(vault)["shop/rules.md"]
    assert all("own words" in text for text in texts(Memory.open().inbox()))


def test_inside_a_repository_it_is_ignored_unless_the_user_says_otherwise(machine):
    repository(machine.project)
    machine.configure(mirror__folder=str(machine.project / "docs"))
    (machine.folder("shop/docs") / "mine.md").write_text("mine")
    machine.cli("remember", "Always use tabs.")
    assert git(machine.project, "status", "--short", "-uall") == "?? docs/mine.md"
    machine.configure(mirror__git_ignore=False)
    machine.cli("remember", "Always lint first.")
    assert "docs/shop/rules.md" in git(machine.project, "status", "--short", "-uall")


def test_a_mirror_that_cannot_be_written_is_told_and_stops_nothing(machine):
    (machine.root / "file").touch()
    machine.configure(mirror__folder=str(machine.root / "file/notes"))
    assert "mirror is out of date" in machine.cli("remember", "The code is quince.").stderr
    assert "could not be written" in machine.cli("purge", "--text", "quince", "--yes").stdout
