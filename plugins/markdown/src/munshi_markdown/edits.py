"""Turning a person's changes to a page into proposals."""

import hashlib
import re
from typing import NamedTuple
from unicodedata import normalize

from munshi import MunshiError, Part, StoreError
from munshi_markdown.blocks import BLOCK_ID, Block, blocks_of
from munshi_markdown.layout import TITLES, kind_page
from munshi_markdown.markup import escaped, unescaped

MAX_PAGE_CHARS = 10_000_000

# As git, Mercurial and jj write them, and as a formatter leaves them afterwards.
_CONFLICT = re.compile(r"(?m)^[ \t]*(?:(?:\\?<){7}|(?:> ?){7}|\|{7}|%{7}|\+{7})")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


class Line(NamedTuple):
    """A list item or paragraph, joined into one line. Never a heading, property or detail."""

    text: str
    belief: str | None
    is_wrapped: bool

    @property
    def mark(self) -> str:
        """A digest that identifies the line without keeping its words."""
        digest = hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:8]
        return f"{self.belief or ''}:{digest}"

    def says(self, wording: str) -> bool:
        """Say whether the line has this wording. A wrap may add a space, as in Chinese."""
        ours, theirs = normalize("NFC", wording), normalize("NFC", self.text)
        return ours == theirs or (
            self.is_wrapped and ours.replace(" ", "") == theirs.replace(" ", "")
        )


class Reading(NamedTuple):
    """What came of proposing a page's edits."""

    read: list[str]
    """The marks to know next time. An edit that failed still differs from them."""
    errors: list[MunshiError]


def line_of(block: Block) -> Line | None:
    """Return a block's text and belief id, or None if the block states nothing."""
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
    """Return why a page's edits cannot be read and how to mend that, or None if they can."""
    if len(page) > MAX_PAGE_CHARS:
        return f"is over {MAX_PAGE_CHARS:,} characters long. Shorten it"
    if _NOT_TEXT.search(page):
        return "is not UTF-8 text. Save it as UTF-8"
    if _CONFLICT.search(page):
        return "has conflict markers. Resolve the conflict"
    if not page.strip():  # As a sync tool or an editor leaves it for a moment.
        return "is empty. Restore it"
    return None


def propose(path: str, page: str, known: list[str], part: Part) -> Reading:
    """Propose what differs from the `known` marks. One refused edit does not stop the others."""
    memory, lines = part.memory.proposing(f"{path} was edited"), lines_of(page)
    kind = next((kind for kind in TITLES if path == f"{kind_page(part, kind)}.md"), None)
    wordings = {belief.id: unescaped(escaped(belief.text)) for belief in part.beliefs}
    held = {belief.id: wordings[belief.id] for belief in part.beliefs if not belief.ended}
    changed, present = list[Line](), set(BLOCK_ID.findall(page))
    for line in lines:
        if line.belief and (line.mark in known or line.says(wordings.get(line.belief, ""))):
            continue
        if same := [id for id, wording in held.items() if line.says(wording)]:
            present.update(same)
        elif line.text and line.mark not in known:
            changed.append(line)
    known_ids = {mark.partition(":")[0] for mark in known}
    removed = [id for id in held if id in known_ids and id not in present]
    errors, failed = list[MunshiError](), list[Line]()
    for index, line in enumerate(changed):
        try:
            if line.belief in held:
                memory.edit(line.belief, text=line.text)
            else:
                memory.remember(line.text, kind=kind, everywhere=part.origin is None)
        except StoreError as error:  # The rest would fail too, and each might wait for a lock.
            errors.append(error)
            failed += changed[index:]
            break
        except MunshiError as error:
            errors.append(error)
            failed.append(line)
    unsettled = {line.belief for line in failed}
    try:
        if removed and kind:  # An entity's page may be trimmed without meaning more.
            memory.forget(*removed)
    except MunshiError as error:
        errors.append(error)
        unsettled.update(removed)
    unread = {line.mark for line in failed}
    read = [line.mark for line in lines if line.mark not in unread]
    return Reading(read + [mark for mark in known if mark.partition(":")[0] in unsettled], errors)
