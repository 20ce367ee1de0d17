"""Splitting one of SpecStory's files into messages, and finding the words in each.

Every layout puts a line such as `_**User**_` above a message, and escapes nothing below it.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

_HEADER = re.compile(r"^_\*\*((?:[A-Z]\w+(?: - [\w -]+)?(?: \(.*\))?)?)\*\*_$", re.MULTILINE)
_SPEAKERS = ("User", "Assistant", "Agent", "")
_TAG = re.compile(
    r"^(?P<opens><tool-use |<think><details>)|^(?:</details>)?</tool-use>$|</details></think>$",
    re.MULTILINE,
)
_FENCE = re.compile(r"^ {0,3}(?:`{3,}[^`\n]*|~{3,}.*)$", re.MULTILINE)
_RULE_AT_END = re.compile(r"(?:^|\n)---\Z")
_MESSAGE_ID = re.compile(r"\A\s*<!-- message-id: .* -->")
_TAKEN_OUT = "\0"
# Everything from one of these to the end of its part is a tool's doing.
_TOOL = re.compile(
    rf"^(?:{_TAKEN_OUT}|<tool-use |<think>|<details>|Tool use: \*\*|\*\*Agent task list:\*\*)",
    re.MULTILINE,
)
# The early layouts give a tool's call a part to itself, with no label.
_BARE_TOOL = re.compile(
    r"Read file: |```(?:diff|bash)\n|Cancelled$|Tool call timed out|Error calling tool"
)


class Message(NamedTuple):
    """A header's label, such as `Agent (model)`, and all that is below it."""

    label: str
    body: str
    quoted: bool
    """Whether its header seems to lie in a code block, as when a tool printed another chat."""


def split(text: str) -> tuple[str, list[Message]]:
    """Return what comes before the first message, and the messages."""
    trimmed = "\n".join(line.rstrip() for line in text.split("\n"))
    preamble, *rest = _HEADER.split(_without_tags(trimmed))
    labels, bodies = list[str](), list[str]()
    for label, body in zip(rest[::2], rest[1::2], strict=True):
        # A line of bold italics has the same shape, but no rule above it.
        ruled = not bodies or _RULE_AT_END.search(bodies[-1].rstrip())
        if ruled or label.partition(" ")[0] in _SPEAKERS:
            labels.append(label)
            bodies.append(body)
        else:
            bodies[-1] += f"_**{label}**_{body}"
    # A block that is opened in one message and closed in another holds the headers between.
    odd = [n for n, body in enumerate(bodies) if len(_FENCE.findall(body)) % 2]
    quoted = {n for a, b in zip(odd[::2], odd[1::2], strict=False) for n in range(a + 1, b + 1)}
    return preamble, [
        Message(label, _RULE_AT_END.sub("", _MESSAGE_ID.sub("", body).strip()), n in quoted)
        for n, (label, body) in enumerate(zip(labels, bodies, strict=True))
    ]


def without_tools(body: str) -> str:
    return body.replace(_TAKEN_OUT, "")


def replies(body: str) -> Iterator[str]:
    """Yield each stretch of an agent's own words, between its thoughts and its tool calls."""
    for spoken, parts in groupby(_spoken(body), bool):
        if spoken:
            yield "\n\n".join(parts)


def _spoken(body: str) -> Iterator[str]:
    """Yield the words of each part of a message, and an empty text for each tool call."""
    for part in filter(None, (part.strip() for part in _parts(body))):
        words, *tool = _TOOL.split(part.lstrip(f"{_TAKEN_OUT}\n"), 1)
        yield "" if _BARE_TOOL.match(words) else words.strip()
        if tool:
            yield ""


def _parts(body: str) -> Iterator[str]:
    """Split a message at its rules, but for those in a code block or a folded block."""
    part, fenced, folds = list[str](), False, 0
    for line in body.split("\n"):
        if _FENCE.match(line):
            fenced = not fenced
        elif not fenced:
            folds = max(0, folds + line.startswith("<details>") - line.count("</details>"))
        if line == "---" and not (fenced or folds):
            yield "\n".join(part)
            part = []
        else:
            part.append(line)
    yield "\n".join(part)


def _without_tags(text: str) -> str:
    """Put a mark in place of each tagged tool call and thought, with any headers inside it."""
    opened, spans = list[int](), list[tuple[int, int]]()
    for tag in _TAG.finditer(text):
        if tag["opens"]:
            opened.append(tag.start())
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, tag.end()))
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return _TAKEN_OUT.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
