"""A graph as Mermaid or DOT. Nodes are numbered, so stored text is only ever inside a label."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from munshi_reports.wording import brief

_LABEL_CHARS, _LINE_CHARS = 120, 36
_BRACKETS = {"belief": "[{}]", "episode": "[/{}/]", "entity": "([{}])"}
_SHAPES = {"belief": "box", "episode": "note", "entity": "ellipse"}


@dataclass(frozen=True)
class Node:
    """A belief, episode or entity in the graph."""

    id: str
    kind: Literal["belief", "episode", "entity"]
    label: str
    ended: bool = False

    @property
    def caption(self) -> str:
        short = "" if self.kind == "entity" else self.id[:8]
        return brief(f"{short} {self.label}", _LABEL_CHARS)


@dataclass(frozen=True)
class Edge:
    """A directed link between two nodes, by their ids."""

    source: str
    relation: Literal["replaces", "contests", "rests on", "names"]
    target: str


def mermaid(nodes: Sequence[Node], edges: Sequence[Edge], comment: str) -> Iterator[str]:
    names = _names(nodes)
    yield from ("flowchart LR", f"  %% {comment}", "  classDef ended stroke-dasharray: 4 4")
    for node in nodes:
        # Mermaid reads HTML, Markdown, icons and directives in a label, even within quotes.
        text = re.sub(r"[^\w ,.'/?-]|_", lambda match: f"#{ord(match[0])};", node.caption)
        shape = _BRACKETS[node.kind].format(f'"{text}"')
        yield f"  {names[node.id]}{shape}{':::ended' if node.ended else ''}"
    yield from (f"  {names[x.source]} -->|{x.relation}| {names[x.target]}" for x in edges)


def dot(nodes: Sequence[Node], edges: Sequence[Edge], comment: str) -> Iterator[str]:
    names = _names(nodes)
    yield from ("digraph memory {", f"  // {comment}", "  rankdir=LR;")
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    for node in nodes:
        text = "\\n".join(x.translate(escapes) for x in textwrap.wrap(node.caption, _LINE_CHARS))
        style = ", style=dashed" if node.ended else ""
        yield f'  {names[node.id]} [label="{text}", shape={_SHAPES[node.kind]}{style}];'
    yield from (f'  {names[x.source]} -> {names[x.target]} [label="{x.relation}"];' for x in edges)
    yield "}"


def _names(nodes: Sequence[Node]) -> dict[str, str]:
    return {node.id: f"n{number}" for number, node in enumerate(nodes)}


DRAWINGS = {"mermaid": mermaid, "dot": dot}
