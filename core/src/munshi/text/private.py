"""Drops `<private>` spans, and tells them from talk about the tag."""

import re
from bisect import bisect_right

_TAG = re.compile(r"<(/?)private\s*>", re.IGNORECASE)

# The rest are compiled on first use, since few texts hold the tag.
_CODE = r"(?s)```.*?```|~~~.*?~~~|`[^`\n]+`"
_NOUN_AFTER = (
    r"(?i)[ -](?:(?:xml|html) )?(?:tags?|elements?|spans?|blocks?|markers?|markup|syntax|feature"
    r"|keyword|sections?|wrappers?|handling|support|placeholders?)\b(?!:)"
)
_WORD_BEFORE = (
    r"(?i)\b(?:the|an?|does|do|is|about|of|in|into|inside|with|for|uses?|using|if|when|that|why"
    r"|supports?|mentions?|handles?|parses?|types?|unclosed|literal|tag|element) \Z"
)
_GRAMMAR_AFTER = (
    r"(?i)[?.,)](?:\s|\Z)| (?:works?|do|does|doesn't|means?|is|isn't|should|drops?|hides?|and|or"
    r"|to|in|for|around|when|without|instead)\b"
)


def without_private(text: str) -> str:
    """Remove the `<private>` spans from a text.

    Spans may nest. An unclosed one runs to the end of the code that it is in, or else of the text.
    """
    closed, unclosed = _spans(text)
    pieces, kept_from = [], 0
    for start, stop in sorted(closed + unclosed):
        pieces.append(text[kept_from:start])
        kept_from = max(kept_from, stop)
    return "".join([*pieces, text[kept_from:]])


def has_unclosed_span(text: str) -> bool:
    """Say whether `without_private` drops words because a tag was never closed."""
    return any(_TAG.sub("", text[start:stop]).strip() for start, stop in _spans(text)[1][:1])


def _spans(text: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Find the closed spans of a text, and the unclosed ones that are not empty."""
    spans, opened = list[tuple[int, int]](), list[re.Match[str]]()
    for tag in _TAG.finditer(text):
        if _is_quoted(tag, "`"):
            continue
        if not tag[1]:
            opened.append(tag)
        elif opened:
            first = opened.pop()
            if first.end() + 3 < tag.start() or text[first.end() : tag.start()] not in ("…", "..."):
                spans.append((first.start(), tag.end()))
    unclosed = [tag for tag in opened if not _is_mention(tag)]
    code = [match.span() for match in re.finditer(_CODE, text)] if unclosed else []
    ends = ((tag.start(), _end_of(tag, code)) for tag in unclosed)
    return spans, [(start, stop) for start, stop in ends if start < stop]


def _is_quoted(tag: re.Match[str], quotes: str) -> bool:
    before, after = _around(tag)
    return bool(before and after) and before[-1] in quotes and after[0] in quotes


def _around(tag: re.Match[str]) -> tuple[str, str]:
    text = tag.string
    return text[max(0, tag.start() - 30) : tag.start()], text[tag.end() : tag.end() + 30]


def _is_mention(tag: re.Match[str]) -> bool:
    """Say whether an unclosed tag is only being talked about, as in "the <private> tag"."""
    before, after = _around(tag)
    is_type_argument = re.search(r"\b[A-Z]\w*\Z", before) and not after[:1].isalnum()
    is_asked_about = re.search(r"(?i)(?:\A|[.?!] |\n)(?:is|does|can|will|should) \Z", before)
    return bool(
        is_asked_about
        or _is_quoted(tag, "\"'“”‘’«»*/")
        or is_type_argument
        or re.match(_NOUN_AFTER, after)
        or (re.search(_WORD_BEFORE, before) and re.match(_GRAMMAR_AFTER, after))
    )


def _end_of(tag: re.Match[str], code: list[tuple[int, int]]) -> int:
    """Return where an unclosed span ends. In code, a tag that introduces no text hides nothing."""
    index = bisect_right(code, tag.span()) - 1
    if index < 0 or code[index][1] < tag.end():
        return len(tag.string)
    before, after = _around(tag)
    leads = after[:1].isalnum() or (re.search(r"\n[ \t]*\Z", before) and re.match(r"\s*\w", after))
    stop = code[index][1]
    return (
        stop - (3 if tag.string.endswith(("```", "~~~"), 0, stop) else 1) if leads else tag.start()
    )
