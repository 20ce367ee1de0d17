"""The part of a turn that is worth quoting.

Much of a reply is politeness, announcements, code and news of passing tests. A quote leaves those
out, and prefers the sentences that give a cause, a fix or a decision.
"""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from munshi.text.words import substance, terms

GAP = " … "

_TITLE_CHARS = 70
_READ_CHARS = 20_000
_SHORT_CODE = 160  # A command or a line or two of code reads as a sentence does.
_FULL_SENTENCE, _NEWS_TERMS = 80, 8
_OUTCOME_WORTH, _WANTED_WORTH, _WORTH_LOST_PER_SENTENCE = 1.5, 0.5, 0.05
_WORTH_LOST_MID_LIST = 1.5  # An item makes little sense without what introduced it.
_ECHO = 0.8  # A sentence with this share of its terms in the prompt tells the agent nothing.

_BLOCK = re.compile(  # A line, or fenced code that is not within one.
    r"(?:```[^\n]{1,200}?```|[^\n`]|`(?!``))++|(?P<code>```.*?(?:```|\Z))", re.DOTALL
)
_SENTENCE = re.compile(r"(?:[#* ]{0,8}\d{1,2}\. )?\S.*?(?:[.!?](?=\s+[^\sa-z])|[。！？]|$)")
_LIST_ITEM = re.compile(r"[-*+•] |\d+[.)] |```")
_HEADING = re.compile(r"#{1,6} .*|(?:\d+\. )?\*\*[^*]+\*\*:?")
_MARKUP = re.compile(r"^#{1,6} +|\*\*(?=\S)([^*\n]{1,200})(?<=\S)\*\*")
_OUTCOME = re.compile(
    r"\b(?:cause[ds]?|because|(?:issue|problem|bug|fix|reason)\W{0,4}(?:is|was|:)|turn(?:s|ed) out"
    r"|decid\w+|decision|settled|instead|rather than|reverted|dropped|no longer|now \w+s)\b",
    re.IGNORECASE,
)
_PATTER = re.compile(
    r"\W*(?:(?:now|first|next|so),? )?(?:let me\b|(?:let['’]s|i['’]ll|i will|here['’]s|here is"
    r"|here are)\b.*:\W*$|(?:(?:would|do) you )?(?:like|want) me\b"
    r"|you['’]re (?:\w+ )?(?:right|welcome)\W*$|.{0,30}\b(?:i apologi[sz]e|my apologies)\b"
    r"|(?:now )?i (?:can )?(?:see|understand) the \w+\W*$|good (?:catch|point|question)\W*$"
    r"|(?:\w+[,!] )?(?:now )?i (?:now )?(?:have|see|understand) (?:\w+ ){0,3}"
    r"(?:context|picture|understanding|information|everything)(?: (?:i )?need\w*| now)?\W*$"
    r"|i(?:['’]ll| will| can) help\b"
    r"|(?:(?:ok(?:ay)?|sure|got it|noted|understood|acknowledged|agreed|will do|no problem"
    r"|of course|i(?:['’]ll| will) (?:remember th(?:at|is)|keep \w+ in mind))\b\W*){1,4}$)",
    re.IGNORECASE,
)
_GOOD_NEWS = re.compile(
    r"\b(?:tests?|lint\w*|checks?|builds?|ci)\b[^,;]{0,40}"
    r"\b(?:pass(?:es|ed|ing)?|clean|green|succe\w+|0 issues)\b(?! (?:the|a|an|it|in|to)\b)",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not|no|never|none|cannot)\b|n['’]t\b", re.IGNORECASE)
_NO_FAILURE = re.compile(
    r"\b(?:no|0|zero|without(?: any)?) (?:fail|error|warning|issue|regression|problem)\w*", re.I
)
_QUALIFIED = re.compile(
    r"\b(?:but|only|if|when|unless|before|after|because|except|must|should|always|fail\w*)\b", re.I
)
_PULL_REQUEST = re.compile(r"https?://\S+/(?:pull|pull-requests|merge_requests)/\d+")
_COUNT_OR_HASH = re.compile(r"[0-9a-f]*\d[0-9a-f]*")
# A sentence of these words alone asks for a chore, or reports that one is done.
_CHORES = frozenset(
    terms(
        """branch build change check ci clean cleanly commit complete conflict create everything
        excellent fix green implement implementation initial lint linter main master merge origin
        pass place pr pull push ready rebase remote resolve run stage succeed success successfully
        suite summary test typecheck unit wip"""
    )
)


class Span(NamedTuple):
    """A stretch of a text."""

    start: int
    end: int


def best_span(
    text: str,
    limit: int,
    wanted: Set[str] = frozenset(),
    starts: Span | None = None,
    skip_echoes: bool = False,
) -> Span | None:
    """Choose the sentences to quote in about `limit` characters, or None if all are filler.

    Sentences that hold a prompt's `wanted` terms are preferred. With `skip_echoes`, those that only
    repeat the prompt are worth nothing. The first sentence must lie in `starts`.
    """
    starts = starts or Span(0, _READ_CHARS)
    found = [s for s in _sentences(text, starts.start, starts.end + 2 * limit) if s]
    worth = [_worth(text[start:end], wanted, skip_echoes) for start, end in found]
    best, best_worth = None, float("-inf")
    for first, opening in enumerate(found):
        if opening.start >= starts.end:
            break
        last, size = first, opening.end - opening.start
        while last + 1 < len(found):
            size += found[last + 1].end - found[last + 1].start + 1
            if size > limit:
                break
            last += 1
        # A quote does not end on a heading, unless it has nothing else.
        saying = (n for n in range(last, first - 1, -1) if not _leads_in(text[slice(*found[n])]))
        last = next(saying, last)
        total = sum(worth[first : last + 1]) - _WORTH_LOST_PER_SENTENCE * first
        total -= _WORTH_LOST_MID_LIST * bool(_LIST_ITEM.match(text, opening.start))
        if total > best_worth and any(worth[first : last + 1]):
            best, best_worth = Span(opening.start, found[last].end), total
    return best


def condensed(text: str) -> str:
    """Return a text on one line, with a mark in each place where filler was left out."""
    pieces: list[str] = []
    skipped = False
    for span in _sentences(text, 0, len(text)):
        if span:
            pieces += [GAP if skipped else " "] if pieces else []
            pieces.append(_MARKUP.sub(r"\1", text[span.start : span.end]))
        skipped = span is None
    return "".join(pieces)


def title(prompt: str) -> str:
    """Name a session after a prompt, or return "" if the prompt asks for nothing in particular."""
    found = [prompt[slice(*span)] for span in _sentences(prompt, 0, 600) if span]
    # In "Implement this plan:", and a heading below it, the heading is the subject.
    leads_in = len(found) > 1 and _leads_in(found[0]) and found[1].startswith("#")
    words = " ".join(_MARKUP.sub(r"\1", found[1]).split() if leads_in else " ".join(found).split())
    if len(words) <= _TITLE_CHARS:
        return words
    return (words[:_TITLE_CHARS].rpartition(" ")[0] or words[:_TITLE_CHARS]) + "…"


def _sentences(text: str, start: int, end: int) -> Iterator[Span | None]:
    """Yield the sentences that overlap a stretch, with None in place of each piece of filler."""
    for block in _BLOCK.finditer(text):
        if block.start() >= end:
            return
        if block.end() <= start or not any(map(str.isalnum, block[0])):
            continue
        if block["code"]:
            yield Span(*block.span()) if len(block[0]) <= _SHORT_CODE else None
            continue
        for sentence in _SENTENCE.finditer(text, block.start(), block.end()):
            if sentence.start() >= end:
                return
            if sentence.end() > start:
                # A sentence with no end, such as a pasted line of data, is entered part of the way.
                first = start if start - sentence.start() > _SHORT_CODE else sentence.start()
                span = Span(first, min(sentence.end(), max(end, first + _READ_CHARS)))
                yield None if _is_filler(text[span.start : span.end].strip()) else span


def _is_filler(sentence: str) -> bool:
    unlinked = _PULL_REQUEST.sub("PR", sentence[:400])
    words = {word for word in substance(unlinked) if not _COUNT_OR_HASH.fullmatch(word)}
    if sentence.startswith("|") or _PATTER.match(sentence[:400]):
        return True
    if _HEADING.fullmatch(sentence):
        return len(words) < 3 and not _OUTCOME.search(sentence)
    sentence = _NO_FAILURE.sub("", sentence[:400])
    is_news = len(words) <= _NEWS_TERMS and _GOOD_NEWS.search(sentence)
    is_chore = words <= _CHORES or (is_news and not _QUALIFIED.search(sentence))
    return not words or bool(is_chore and not _NEGATION.search(sentence))


def _leads_in(sentence: str) -> bool:
    """Say whether a sentence only introduces what follows it, as a heading does."""
    return sentence.rstrip("* ").endswith(":") or _HEADING.fullmatch(sentence) is not None


def _worth(sentence: str, wanted: Set[str], skip_echoes: bool) -> float:
    sentence = sentence[:400]
    words = substance(sentence)
    shared = len(wanted & words)
    if skip_echoes and shared >= max(2, _ECHO * len(words)):
        return 0
    fullness, outcome = min(1, len(sentence) / _FULL_SENTENCE), bool(_OUTCOME.search(sentence))
    return (
        fullness * (1 - 0.7 * _leads_in(sentence))
        + _OUTCOME_WORTH * outcome
        + _WANTED_WORTH * min(4, shared)
    )
