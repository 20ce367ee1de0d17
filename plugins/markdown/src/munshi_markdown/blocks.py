"""Splitting a page into items and paragraphs, however an editor has wrapped or indented them."""

import re
from dataclasses import dataclass
from typing import Literal

Role = Literal["statement", "detail", "other"]

BLOCK_ID = re.compile(r"(?<!\S)\\?\^([0-9a-f]{16})\b")
_FRONT_MATTER = re.compile(r"(?s)\A\s*---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)")
_BULLET = re.compile(r"\A(?:[-*+•]|\d{1,9}[.)])(?: +\[[ xX]\])?(?: +|\Z)")
_OPENERS = {"```": "```", "~~~": "~~~", "<!--": "-->", "%%": "%%"}  # Of code and of comments.
_HEADING_OR_TABLE = re.compile(r"#{1,6}(?: |\Z)|\|.*\|\Z")
_UNDERLINE = re.compile(r"=+|--+")
_OUR_DETAIL = re.compile(r"\\?\[\\?\[[^|]*/daily/[\d-]+\\?\|")


@dataclass
class Block:
    """Lines that belong together. A detail belongs to the statement above it."""

    role: Role
    lines: list[str]
    """Its lines as they are in the file."""
    words: list[str]
    """The same lines without indentation and bullet."""
    indent: int | None = None
    """The column of its bullet, if it has one."""

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.words).split())


def blocks_of(page: str) -> list[Block]:
    """Split a page into blocks. Every line is in exactly one of them, in order."""
    front = _FRONT_MATTER.match(page)
    skipped = front[0].count("\n") + 1 if front else 0
    blocks, closer = list[Block](), ""
    for number, line in enumerate(page.split("\n")):
        bare = line.strip()
        opener = next((start for start in _OPENERS if bare.startswith(start)), "")
        if number < skipped or closer or opener:
            if closer or opener:
                rest, closer = (bare, closer) if closer else (bare[len(opener) :], _OPENERS[opener])
                closer = "" if closer in rest else closer
            blocks.append(Block("other", [line], [bare]))
        else:
            _add(line, blocks)
    blocks = _rejoin_wrapped(blocks)
    _mark_details(blocks)
    return blocks


def _add(line: str, blocks: list[Block]) -> None:
    """Add a line to the last block, or start a new block with it."""
    spaced = line.expandtabs(4).replace("\xa0", " ").rstrip()
    unindented = spaced.lstrip(" >")
    words, indent = _BULLET.sub("", unindented), len(spaced) - len(unindented)
    last = blocks[-1] if blocks and blocks[-1].role != "other" else None
    if last and last.indent is None and _UNDERLINE.fullmatch(spaced):
        last.role = "other"  # It was a heading.
    if words != unindented:
        blocks.append(Block("statement", [line], [words], indent))
    elif not words or _UNDERLINE.fullmatch(words) or _HEADING_OR_TABLE.match(words):
        blocks.append(Block("other", [line], [words]))
    elif last and (indent or _continues(last, words)):
        last.lines.append(line)
        last.words.append(words)
    else:
        blocks.append(Block("detail" if spaced.startswith("  ") else "statement", [line], [words]))


def _continues(block: Block, words: str) -> bool:
    """Say whether an unindented line continues the block above, or was typed under its end."""
    if _OUR_DETAIL.match(block.words[0]):
        is_open = block.words[-1].endswith(("·", " from", " teammate", " when", " for"))
        return is_open or words[0].islower() or "·" in words or "]]" in words
    return not BLOCK_ID.search(block.words[-1])


def _rejoin_wrapped(blocks: list[Block]) -> list[Block]:
    """Rejoin a belief whose wrap put "- " or "2. " first on a line, where it reads as a bullet.

    Its last part is then level with its detail, unlike a belief that a person has indented.
    """
    joined = list[Block]()
    for block in blocks:
        is_level = len(joined) > 1 and block.indent and block.indent == joined[-1].indent
        if is_level and _OUR_DETAIL.match(block.text) and BLOCK_ID.search(joined[-1].text):
            while (
                len(joined) > 1 and joined[-1].indent == block.indent and _is_unfinished(joined[-2])
            ):
                end = joined.pop()
                joined[-1].lines += end.lines
                joined[-1].words += [line.strip() for line in end.lines]
        joined.append(block)
    return joined


def _is_unfinished(block: Block) -> bool:
    return block.indent is not None and not (
        BLOCK_ID.search(block.text) or _OUR_DETAIL.match(block.text)
    )


def _mark_details(blocks: list[Block]) -> None:
    """Mark each nested item as a detail, unless it has an id and so is a belief."""
    margin = None
    for block in blocks:
        if block.role == "other":
            margin = None if block.text.startswith("#") else margin
            continue
        is_nested = margin is not None and (block.indent or 0) > margin + 1
        if BLOCK_ID.search(block.text):
            block.role = "statement"
        elif is_nested or _OUR_DETAIL.match(block.text):
            block.role = "detail"
        if block.role == "statement" and not is_nested:
            margin = block.indent
