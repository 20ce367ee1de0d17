"""Taking purged words out of a page that a person has edited, and leaving the rest."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from munshi_markdown.blocks import BLOCK_ID, Block, blocks_of
from munshi_markdown.edits import line_of
from munshi_markdown.markup import unescaped

_LINKED_ID = re.compile(r"#\^([0-9a-f]{16})\b")


@dataclass(frozen=True)
class Eraser:
    purged: Callable[[str], bool]
    beliefs: set[str]
    """The ids of those that are left."""
    current: set[str]
    """The marks of every line that Munshi would write now."""

    def cleaned(self, page: str, written: list[str]) -> str:
        """`written` marks the lines that Munshi had put there."""
        outdated = set(written) - self.current
        kept, dropping = list[str](), False
        for block in blocks_of(page):
            if block.text:  # A detail goes with the belief above it.
                dropping = (dropping and block.role == "detail") or self._is_gone(block, outdated)
            if not (block.text and (dropping or self._holds_purged(block))):
                kept += block.lines
        return "\n".join(kept)

    def _is_gone(self, block: Block, outdated: set[str]) -> bool:
        line = line_of(block)
        named = [*_LINKED_ID.findall(block.text), *BLOCK_ID.findall(block.text)[-1:]]
        return not self.beliefs.issuperset(named) or bool(line and line.mark in outdated)

    def _holds_purged(self, block: Block) -> bool:
        """A wrap may have fallen inside the words, at a space or where there was none."""
        readings = ("\n".join(block.lines), block.text, "".join(block.words))
        return any(self.purged(each) or self.purged(unescaped(each)) for each in readings)
