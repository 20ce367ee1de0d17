"""Telling apart the three voices in one chat of aider's history.

aider writes each line of input after "#### " and each of its own messages after "> ", and ends
both with two spaces. A reply is written as it came, so it may have headings and quotes of its own.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

Voice = Literal["input", "notice", "reply"]


class Entry(NamedTuple):
    """A run of lines in one voice, without their markers."""

    voice: Voice
    text: str


def entries(chat: str) -> Iterator[Entry]:
    """Split a chat, from after its heading, into entries."""
    lines, at = chat.replace("\xa0", " ").split("\n"), 0
    # An editor or a commit hook may have taken the spaces off every line.
    ending = "  " if any(line.endswith("  ") for line in lines) else ""
    while at < len(lines):
        if not lines[at].strip():
            at += 1
        elif (end := _end_of_input(lines, at, ending)) > at:
            yield Entry("input", "\n".join(line[5:].rstrip() for line in lines[at:end]).strip())
            at = end
        elif lines[at].startswith(">"):
            start = at
            while at < len(lines) and lines[at].strip():
                at += 1
            at = _end_of_notice(lines, at, ending)
            yield Entry("notice", "\n".join(line.removeprefix("> ") for line in lines[start:at]))
        else:
            start, at = at, at + 1
            while at < len(lines) and not _ends_reply(lines, at, ending):
                at += 1
            yield Entry("reply", "\n".join(lines[start:at]).strip())


def _end_of_input(lines: list[str], start: int, ending: str) -> int:
    """Return where the input that begins at a line ends, or that line if it is not input."""
    end = start
    while end < len(lines) and f"{lines[end]} ".startswith("#### ") and lines[end].endswith(ending):
        end += 1
    followed_by_text = end < len(lines) and lines[end].strip() and not lines[end].startswith(">")
    return start if followed_by_text else end


def _end_of_notice(lines: list[str], at: int, ending: str) -> int:
    """Go on past the empty lines inside a message, such as a diff, to the line that ends it."""
    if lines[at - 1].endswith(ending):
        return at
    for end in range(at, len(lines)):
        if _end_of_input(lines, end, ending) > end or lines[end].startswith("> "):
            break
        if lines[end].endswith(ending):
            return end + 1
    return at


def _ends_reply(lines: list[str], at: int, ending: str) -> bool:
    """An empty line follows a reply, and one more comes before any input."""
    line = lines[at]
    if lines[at - 1]:
        return False
    if line.startswith(">"):
        return line.endswith(ending) or line.startswith("> Tokens: ")
    return not lines[at - 2] and _end_of_input(lines, at, ending) > at
