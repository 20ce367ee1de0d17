"""A change to beliefs in words, as the monitor, the terminal and the agent's tools all show it."""

from collections.abc import Callable, Iterator

import msgspec


class DescriptionRow(msgspec.Struct, frozen=True):
    """One row under a headline: the words of a belief, or a detail such as its priority."""

    label: str
    """What the text is, such as "Before". It is empty where the headline already says."""
    text: str
    belief: str | None = None
    """The id of the belief that has these words. A detail has none."""
    ends: bool = False
    """Whether the change takes these words out of use. For a past change, they are still out."""
    since: str = ""
    """For a past change, a sentence about what has happened to the belief since."""


class Description(msgspec.Struct, frozen=True):
    """What a change does to beliefs, with the words before and after it."""

    headline: str
    """What is done, such as "Forget a rule". It quotes no belief."""
    rows: tuple[DescriptionRow, ...]
    note: str = ""
    """A closing sentence, such as what rejecting a proposal would do."""

    def lines(self, shorten: Callable[[str], str] = str) -> Iterator[str]:
        """Yield the headline and then each row, indented. `shorten` is applied to stored text."""
        rows = list(self.rows)
        first = f": {shorten(rows.pop(0).text)}" if rows and not rows[0].label else ""
        yield self.headline + first
        width = max((len(row.label) for row in rows), default=0) + 1
        for row in rows:
            yield f"  {row.label + ':' if row.label else '':{width}} {shorten(row.text)}"
        if self.note:
            yield f"  {shorten(self.note)}"

    def sentence(self, longest: int = 200, most: int = 6) -> str:
        """Say it on one line, with at `most` so many rows, each cut to `longest` characters."""
        said = self.headline
        for place, row in enumerate(self.rows[:most]):
            text = " ".join(row.text.split())
            text = text if len(text) <= longest else f"{text[: longest - 1]}…"
            said = f"{with_stop(said)} {row.label}" if row.label else said
            said += ": " if row.label or not place else ", "
            said += f'"{text}"' if row.belief else text
        said += f", and {len(self.rows) - most:,} more" if len(self.rows) > most else ""
        return f"{with_stop(said)} {self.note}".rstrip()


def with_stop(sentence: str) -> str:
    """End a sentence with a full stop, unless it ends in a quotation that has its own."""
    return sentence if sentence.endswith(('."', '?"', '!"')) else f"{sentence}."
