"""Splitting a Markdown file into statements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_LIST_MARKER = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s+")
_ENDS_IN_COLON = re.compile(r":\W*\Z")
_FORBIDS = re.compile(r"\b(never|not|don['’]?ts?|avoid|forbidden)\b", re.IGNORECASE)
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")


class Statement(NamedTuple):
    """One paragraph or list item, with the headings above it and its line number."""

    text: str
    """Whole lines as they were written, less a list's marker."""
    headings: tuple[str, ...]
    """The headings above it, and then any words that introduce its list."""
    line: int

    @property
    def in_context(self) -> str:
        """The text after its headings. Alone, an item under "Do not" would say the opposite."""
        return " › ".join((*self.headings, self.text))


@dataclass
class _Span:
    start: int
    end: int
    headings: tuple[str, ...]


def statements(markdown: str) -> Iterator[Statement]:
    """Yield each list item and each paragraph. What a colon introduces stays with its lead-in."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    lines = markdown.split("\n")
    blocks = SyntaxTreeNode(MarkdownIt().enable("table").parse(markdown)).children
    for span in _spans(blocks, lines):
        if re.search(r"\w", text := _written(span.start, span.end, lines)):
            yield Statement(text, span.headings, span.start + 1)


def _spans(blocks: "list[SyntaxTreeNode]", lines: list[str]) -> list[_Span]:
    spans: list[_Span] = []
    before: SyntaxTreeNode | None = None
    for block, headings in _under_headings(blocks):
        if _says_nothing(block):
            before = None
            continue
        if before and block.type in _LISTS and _introduces(before, lines):
            lead = spans.pop()
            spans += _items(block, (*headings, _written(lead.start, lead.end, lines)), lines)
        elif before and (block.type in _CODE or _introduces(before, lines)):
            spans[-1].end = _range(block)[1]
        elif block.type in _LISTS:
            spans += _items(block, headings, lines)
        else:
            spans.append(_Span(*_range(block), headings))
        before = block
    return spans


def _items(block: "SyntaxTreeNode", above: tuple[str, ...], lines: list[str]) -> Iterator[_Span]:
    """Yield a list's items. One that only introduces several more gives way to those."""
    for item in block.children:
        match item.children:
            case [lead, inner] if (
                inner.type in _LISTS and len(inner.children) > 1 and _introduces(lead, lines)
            ):
                yield from _items(inner, (*above, _written(*_range(lead), lines)), lines)
            case _:
                yield _Span(*_range(item), above)


def _written(start: int, end: int, lines: list[str]) -> str:
    return _LIST_MARKER.sub("", "\n".join(line.rstrip() for line in lines[start:end])).strip()


def _under_headings(
    blocks: "list[SyntaxTreeNode]",
) -> "Iterator[tuple[SyntaxTreeNode, tuple[str, ...]]]":
    """Yield each block with the headings above it, leaving out the file's title."""
    tops = [block for block in blocks if block.tag == "h1"]
    title = tops[0] if len(tops) == 1 and not _FORBIDS.search(_words(tops[0])) else None
    above: dict[str, str] = {}  # By tag, from "h1" down.
    for block in blocks:
        if block.type == "heading":
            above = {tag: words for tag, words in above.items() if tag < block.tag}
            if block is not title and _words(block):
                above[block.tag] = _words(block)
        yield block, tuple(above.values())


def _says_nothing(block: "SyntaxTreeNode") -> bool:
    is_comment = block.type == "html_block" and block.content.lstrip().startswith("<!--")
    return is_comment or block.type in ("heading", "hr")


def _introduces(block: "SyntaxTreeNode", lines: list[str]) -> bool:
    last_line = lines[_range(block)[1] - 1]
    return block.type == "paragraph" and bool(_ENDS_IN_COLON.search(last_line))


def _words(heading: "SyntaxTreeNode") -> str:
    return heading.children[0].content.strip()


def _range(block: "SyntaxTreeNode") -> tuple[int, int]:
    return block.map or (0, 0)
