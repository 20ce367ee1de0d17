"""The outline of an injection: Munshi's own words, with a gap wherever someone else's stood.

The log keeps the outline in place of the text, so a purge has nothing to take from it, and
`wording` fills the gaps in again. It is made from the very text that was served. Between brackets,
only the phrases listed here are kept, so no stage's label can carry a user's words into the log.
"""

import re
import zlib
from collections.abc import Iterator
from functools import cache

import msgspec

from munshi.base.vocabulary import KINDS, ROLES
from munshi.beliefs.inbox import IN_DOUBT
from munshi.text.redaction import CUT

BULLET = "- "
"""The start of each line that serves a candidate."""

_CUT_IN_BRACKETS = CUT.replace("]", ")")
_KIND, _ROLE = f"(?:{'|'.join(KINDS)})", f"(?:{'|'.join(ROLES)})"
# What may be said about a line or under a heading. Each group is a gap of that name.
_PHRASES = (
    r"\d{4}-\d\d-\d\d",
    rf"(?:global )?{_KIND}(?: #\d+)?",
    r"(?:from )?(?:the user|an agent|outside text)|repository text|no session",
    r"asked|with no reply|done|before that|remains|after this same error",
    r"where two differ, the global one yields",
    re.escape(IN_DOUBT),
    rf"warning: disputed {_KIND}, ask before relying on it",
    r"warning: may be out of date \((?:marked stale|(?P<note>.*?))(?:\)(?=, \d{4}-)|$)",
    r"from a teammate \((?P<teammate>.*?)\)",
    r"commit (?P<commit>\w*)",
    r"(?:on the unmerged )?branch (?P<branch>\S+?)",
    r'session (?P<session>[^"]+?)(?:,? "(?P<title>.*)")?',
    r'"(?P<heading_title>.*)"',
    r"only for (?P<when>.+?)(?=, not for |$)",
    r"not for (?P<unless>.+)",
    rf"(?:as )?(?:{_ROLE}|(?P<speaker>.+?) \({_ROLE}\))(?: in (?P<agent>.+?))?",
    r"(?P<label>.+?)",
)
_LISTS = {"Files changed": "files", "Commands that worked": "commands"}


class Gap(msgspec.Struct, frozen=True, array_like=True):
    """The place of someone's words, such as a belief's text or a session's title."""

    name: str
    length: int
    check: int
    """One byte of a checksum. It tells a few phrases apart, and is too little to reveal one."""
    cut: bool = False
    """Whether only the start of the words was served."""

    @classmethod
    def of(cls, name: str, words: str, *, cut: bool = False) -> "Gap":
        return cls(name, len(words), zlib.crc32(words.encode(errors="replace")) % 256, cut)


class OutlinedLine(msgspec.Struct, frozen=True, array_like=True):
    """One line between a block's opening and closing lines."""

    serves: bool
    """Whether it is the line of the next served candidate. Its `BULLET` is then left out."""
    parts: tuple[str | Gap, ...]


def outline(block: str) -> tuple[OutlinedLine, ...]:
    return tuple(
        OutlinedLine(True, _joined(_served(line.removeprefix(BULLET))))
        if line.startswith(BULLET)
        else OutlinedLine(False, _joined(_heading(line)))
        for line in block.split("\n")[1:-1]
    )


def _served(line: str) -> Iterator[str | Gap]:
    name, _, words = line.partition(": ")
    if name in _LISTS:
        yield f"{name}: "
    elif line.startswith("["):
        about, _, words = line[1:].partition("] ")
        yield from ("[", *_about(about), "] ")
    else:
        words = line
    cut = words.endswith(CUT)
    yield Gap.of(_LISTS.get(name, "text"), words.removesuffix(CUT), cut=cut)
    yield CUT * cut


def _heading(line: str) -> Iterator[str | Gap]:
    own, bracket, about = line.partition(" (")
    yield own
    if bracket:
        yield from (bracket, *_about(about.removesuffix("):")), "):")


def _about(about: str) -> Iterator[str | Gap]:
    """Yield the parts of a list of phrases, which may have been cut short."""
    cut, about = about.endswith(_CUT_IN_BRACKETS), about.removesuffix(_CUT_IN_BRACKETS)
    kept_from = 0
    for phrase in _phrase().finditer(about):
        for name, words in phrase.groupdict().items():
            if words:
                yield about[kept_from : phrase.start(name)]
                kept_from = phrase.end(name)
                yield Gap.of(name, words, cut=cut and kept_from == len(about))
    yield about[kept_from:] + _CUT_IN_BRACKETS * cut


@cache
def _phrase() -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(_PHRASES)})(?:, |$)", re.DOTALL)


def _joined(parts: Iterator[str | Gap]) -> tuple[str | Gap, ...]:
    joined: list[str | Gap] = []
    for part in filter(None, parts):
        if isinstance(part, str) and joined and isinstance(last := joined[-1], str):
            joined[-1] = last + part
        else:
            joined.append(part)
    return tuple(joined)
