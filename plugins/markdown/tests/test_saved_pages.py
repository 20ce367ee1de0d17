"""Pages as editors, formatters and sync tools save them."""

import os
import re
import textwrap
from unicodedata import normalize

import pytest

from munshi import Memory

RULES = [
    "Always run the café's checks - lint, types and tests - before you push to main!",
    "Never deploy on Fridays. Ask Quince Harbour first.",
    "发布前先清空缓存目录并且通知值班的同事然后再等待十分钟确认没有新的告警",
]


def wrapped(page, width, *, hanging=True):
    def wrap(line):
        indent = " " * (line.index("-") + 2) if hanging else ""
        return textwrap.fill(
            line,
            width,
            subsequent_indent=indent,
            break_on_hyphens=False,
            break_long_words="发" in line and width > 25,
        )

    return re.sub(r"(?m)^ *- .*", lambda item: wrap(item[0]), page)


SAVES = {
    **{f"wrapped at {n}": lambda page, n=n: wrapped(page, n) for n in (18, 31, 33, 58, 80)},
    "wrapped to the margin": lambda page: wrapped(page, 40, hanging=False),
    "other bullets": lambda page: re.sub(r"(?m)^( *)- ", r"\1*   ", page),
    "numbers and tabs": lambda page: re.sub(r"(?m)^- ", "1.\t", page).replace("  - ", "\t- "),
    "check boxes": lambda page: re.sub(r"(?m)^- ", "- [ ] ", page),
    "indented": lambda page: re.sub(r"(?m)^( *- )", r"  \1", page),
    "flattened": lambda page: page.replace("  - ", "- "),
    "loose": lambda page: re.sub(r"(?m)^( *- )", r"\n\1", page),
    "underlined heading": lambda page: page.replace("# Rules", "Rules\n====="),
    "trailing spaces": lambda page: page.replace("\n", "  \n"),
    "more escapes": lambda page: re.sub(r"[!^\[\]]", r"\\\g<0>", page),
    "decomposed": lambda page: normalize("NFD", page),
    "comments": lambda page: f"{page}\n<!-- prettier-ignore\nstart -->\n%% mine %%\n```\nls\n```\n",
    "for Windows": lambda page: "\ufeff" + wrapped(page, 40).replace("\n", "\r\n"),
    "emptied": lambda page: "",
}


@pytest.fixture
def page(machine, memory):
    for rule in RULES:
        memory.remember(rule, kind="rule")
    machine.configure(mirror__folder=str(machine.root / "notes"))
    machine.cli("status")
    return machine.root / "notes/shop/rules.md"


def proposed(machine):
    return sorted(each["effects"][0] for each in machine.json("inbox"))


def test_saving_a_page_in_another_form_proposes_nothing(page):
    written = page.read_text()
    saved = {name: save(written).encode() for name, save in SAVES.items()}
    saved |= {"UTF-16": wrapped(written, 40).encode("utf-16")}
    saved |= {"Windows-1252": written.encode("cp1252", "replace")}
    for name, content in saved.items():
        page.write_bytes(content)
        os.utime(page.parent.parent / ".munshi-pages.json", (0, 0))  # Clocks of files are coarse.
        memory = Memory.open()
        assert memory.refresh_mirrors(), name  # It was read, and found to be a person's.
        assert memory.inbox() == [], name


def test_edits_are_read_whole_from_a_wrapped_page(machine, page):
    edited = page.read_text().replace("on Fridays", "on Fridays or on public holidays")
    page.write_text(wrapped(f"{edited}- Sign every tag with the key of the release team.\n", 30))
    added, reworded = proposed(machine)
    assert added == "add rule: Sign every tag with the key of the release team."
    assert '"Never deploy on Fridays or on public holidays. Ask Quince Harbour first."' in reworded


def test_a_conflict_proposes_nothing_until_it_is_resolved(machine, page):
    written = page.read_text()
    ours = re.search(r"- Never.*\n", written)[0]
    theirs = ours.replace("Fridays", "Mondays")
    page.write_text(written.replace(ours, f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> laptop\n"))
    assert proposed(machine) == []
    assert "Resolve the conflict" in page.with_stem("rules (current)").read_text()
    page.write_text(written.replace(ours, theirs))
    [reworded] = proposed(machine)
    assert "Mondays" in reworded


def test_a_purge_reaches_wrapped_lines_and_conflict_copies(machine, page):
    copies = [page.with_stem(f"rules{end}") for end in (" (conflicted copy)", ".sync-conflict-1")]
    text = wrapped(page.read_text(), 38) + "\nCall Quince\nHarbour later.\n"
    for each in (page, *copies):
        each.write_text(text)
    (mine := page.with_stem("rules of mine")).write_text("Quince Harbour")
    machine.cli("purge", "--text", "Quince Harbour", "--yes")
    for each in (page, *copies):
        assert not re.search("Quince|Harbour|Fridays", each.read_text())
        assert "before you push" in " ".join(each.read_text().split())
    assert (mine.read_text(), proposed(machine)) == ("Quince Harbour", [])
