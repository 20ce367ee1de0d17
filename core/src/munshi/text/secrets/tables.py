"""Finds the secrets in a column whose heading is a label, in Markdown, CSV or a query's result."""

from collections.abc import Iterator

from munshi.text.secrets.labels import Kind, Label
from munshi.text.secrets.values import Look, Span, look_of

_WIDEST = 300


def in_tables(text: str, labels: list[Label]) -> Iterator[Span]:
    """Yield the secret cells under each label that is a column's whole heading."""
    read_to: dict[int, int] = {}  # By column, so that no row is read again for a label in it.
    for label in labels:
        before = text[max(0, label.start - _WIDEST) : label.start].rpartition("\n")[2]
        after, newline, _ = text[label.stop : label.stop + _WIDEST].partition("\n")
        bar = before.rstrip(" *")[-1:] or after.lstrip(" *")[:1]
        is_heading = newline and bar in ("|", ",", "\t") and after.strip(" *\r")[:1] in ("", bar)
        if is_heading and label.start >= read_to.get(column := before.count(bar), 0):
            least = Look.MIXED if label.kind is Kind.PASSWORD else Look.RANDOM
            start = label.stop + len(after) + 1
            for cell in _column(text, start, bar, column, (before + after).count(bar)):
                read_to[column] = cell[1]
                if " " not in (value := text[slice(*cell)]) and look_of(value[:120]) >= least:
                    yield cell


def _column(text: str, start: int, bar: str, column: int, bars: int) -> Iterator[Span]:
    """Yield a column's cell in each row, while the rows have as many cells as the heading."""
    while row := text[start : start + 10 * _WIDEST].partition("\n")[0]:
        if row.strip("-+|: \r"):
            if len(cells := row.split(bar)) != bars + 1:
                return
            value = cells[column].strip(" \r`\"'")
            left = start + sum(map(len, cells[:column])) + column + cells[column].find(value)
            yield left, left + len(value)
        start += len(row) + 1
