"""Reads a person's changes to a page as proposals."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from munshi import MunshiError, Part
from munshi_markdown.blocks import BLOCK_ID, Block, blocks_of
from munshi_markdown.layout import TITLES, kind_page
from munshi_markdown.markup import escaped, unescaped

# As git, Mercurial and jj write them, and as a formatter leaves them afterwards.
_CONFLICT = re.compile(r"(?m)^[ \t]*(?:(?:\\?<){7}|(?:> ?){7}|\|{7}|%{7}|\+{7})")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


class Line(NamedTuple):
    """An item or a paragraph, on one line. Headings, properties and details are none."""

    text: str
    belief: str | None
    is_wrapped: bool

    @property
    def mark(self) -> str:
        """A digest to know it again by, without keeping its words."""
        digest = hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:8]
        return f"{self.belief or ''}:{digest}"

    def says(self, wording: str) -> bool:
        """Whether it has these words. A wrap may fall where there was no space, as in Chinese."""
        ours, theirs = normalize("NFC", wording), normalize("NFC", self.text)
        return ours == theirs or (
            self.is_wrapped and ours.replace(" ", "") == theirs.replace(" ", "")
        )


def line_of(block: Block) -> Line | None:
    text, belief = block.text, None
    for found in list(BLOCK_ID.finditer(text))[-1:]:
        text, belief = text[: found.start()].rstrip() + text[found.end() :], found[1]
    if block.role != "statement" or not (belief or re.search(r"\w", text)):
        return None
    return Line(unescaped(text), belief, len(block.lines) > 1)


def lines_of(page: str) -> list[Line]:
    return list(filter(None, map(line_of, blocks_of(page))))


def marks_of(page: str) -> list[str]:
    return [line.mark for line in lines_of(page)]


def why_unreadable(page: str) -> str | None:
    """What keeps a page from showing what its author means, and how to mend that."""
    if _NOT_TEXT.search(page):
        return "is not UTF-8 text. Save it as UTF-8"
    if _CONFLICT.search(page):
        return "has conflict markers. Resolve the conflict"
    if not page.strip():  # As a sync tool or an editor leaves it for a moment.
        return "is empty. Restore it"
    return None


def propose(path: str, page: str, known: list[str], part: Part) -> Iterator[str]:
    """Put what differs from the `known` marks in the inbox. Yields what could not be."""
    memory, lines = part.memory.proposing(f"{path} was edited"), lines_of(page)
    kind = next((each for each in TITLES if path == f"{kind_page(part, each)}.md"), None)
    wordings = {each.id: unescaped(escaped(each.text)) for each in part.beliefs}
    held = {each.id: wordings[each.id] for each in part.beliefs if not each.ended}
    changed, is_there = list[Line](), set(BLOCK_ID.findall(page))
    for line in lines:
        if line.belief and (line.mark in known or line.says(wordings.get(line.belief, ""))):
            continue
        if same := [each for each, wording in held.items() if line.says(wording)]:
            is_there.update(same)
        elif line.text and line.mark not in known:
            changed.append(line)
    was_there = {mark.partition(":")[0] for mark in known}
    removed = [each for each in held if each in was_there and each not in is_there]
    try:
        for line in changed:
            if line.belief in held:
                memory.edit(line.belief, text=line.text)
            else:
                memory.remember(line.text, kind=kind, everywhere=part.origin is None)
        if removed and kind:  # An entity's page may be trimmed without meaning more.
            memory.forget(*removed)
    except MunshiError as error:
        yield f"Not all of the edit of {path} became proposals: {error}"
