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
    """Removes purged words and beliefs from pages that Munshi may not simply replace."""

    purged: Callable[[str], bool]
    beliefs: set[str]
    """The ids of the beliefs that survive the purge."""
    current: set[str]
    """The marks of every line that Munshi would write now."""

    def cleaned(self, page: str, written: list[str]) -> str:
        """Return the page without what was purged. `written` marks the lines that Munshi wrote."""
        outdated = set(written) - self.current
        kept, dropping = list[str](), False
        for block in blocks_of(page):
            if block.text:  # A detail goes with the belief above it.
                dropping = (dropping and block.role == "detail") or self._is_gone(block, outdated)
            if not (block.text and (dropping or self._holds_purged(block))):
                kept += block.lines
        return "\n".join(kept)

    def _is_gone(self, block: Block, outdated: set[str]) -> bool:
        """Say whether a block names a purged belief, or is an outdated line of Munshi's."""
        line = line_of(block)
        named = [*_LINKED_ID.findall(block.text), *BLOCK_ID.findall(block.text)[-1:]]
        return not self.beliefs.issuperset(named) or bool(line and line.mark in outdated)

    def _holds_purged(self, block: Block) -> bool:
        """Say whether a block holds purged words, even if a line wrap falls inside them."""
        readings = ("\n".join(block.lines), block.text, "".join(block.words))
        return any(self.purged(text) or self.purged(unescaped(text)) for text in readings)
