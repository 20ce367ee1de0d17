"""Telling what a person wrote from what they pasted. This is a best effort."""

import re
from collections.abc import Iterator
from functools import lru_cache

_PASTED = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"  # Fenced code.
    r'|```.*?(?:```|\Z)|""".*?"""'
    r"|<([A-Za-z][\w-]{2,30})(?: [^<>\n]{0,200})?>(?:(?!<\2\b).){0,20000}?</\2>"
    r'|(?<!\w)["“](?=[^"“”]{0,600}?[.!?]\s+[A-Z])[^"“”]{1,2000}["”](?!\w)'  # Several sentences.
    r"|^[ \t]*(?:>|\$ |// |/\*|\||diff --git|@@|[+-]{3} |\[?\d{4}-\d\d-\d\d[ T]\d\d:)[^\n]*"
    r"|^[ \t]*(?:Traceback|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|\w+Error|npm ERR!)[:\] ])[^\n]*"
    r"|^(?: {4}|\t)(?![ \t]*(?:[-*•]|\d+[.)]) )[^\n]*",  # Indented, and no item of a list.
    re.MULTILINE | re.DOTALL,
)
_MATERIAL = (
    r"(?:e-?mail|page|readme|log|output|error|issue|ticket|docs?|documentation|article|post|text"
    r"|message|comment|file|snippet|trace|review|thread|reply|response|site|website|transcript)s?"
)
# Phrases that introduce a paste, such as "the log says:". What follows is not the writer's own.
_HANDOVER = re.compile(
    r"\b(?:says|(?<!\bi )(?<!have to )(?:say|said)|reads?|wrote|writes|states?|shows?|printed"
    r"|returned|pasted?|forwarded|copied|summari[sz]e|translate|proofread)\b[^\n:.]{0,50}:(?=\s)"
    rf"|\b(?:here(?:'s|’s| is| are)|below is)\b[^\n:.]{{0,50}}\b{_MATERIAL}\b[^\n:.]{{0,50}}:(?=\s)"
    rf"|\b(?:this|following|from|got|found)\b[^\n:.]{{0,30}}\b{_MATERIAL}(?: \w+){{0,3}}:(?= *\n)"
    rf"|\b(?:{_MATERIAL} below|following {_MATERIAL})\b[^\n]{{0,50}}(?=\n)"
    # A question about something that is shown straight below it.
    rf"|^(?:(?:\w+ ){{0,3}}{_MATERIAL} from|(?:i )?(?:got|get|see|am getting) this)\b"
    r"[^\n]{0,80}\?(?= *\n)",
    re.IGNORECASE,
)
# Lines that a program printed. One alone may be a person's, so it takes company to make a log.
_PRINTED = re.compile(
    r"[ \t]*(?:(?:npm|yarn|pnpm) (?:warn|notice|error)\b|(?:hint|fatal|remote|error|warning|panic):"
    r"|\w*(?:Warning|Error|Exception)(?:\[\w+\])?:|(?:Step|Downloading|Collecting) \S*\d|#\d+ \d"
    r"|\[(?:INFO|WARN\w*|ERROR|DEBUG|\d\d:\d\d)|\d\d:\d\d:\d\d|(?:FAIL|PASS)(?:ED)?\b|[=-]{3}>? \w"
    r"|make(?:\[\d+\])?: |[\w./-]+\.\w+:\d+:|(?:added|removed) \d+ packages|Done in \d|HEAD is now "
    r"|(?:Process \w+ with |Command failed with )?[Ee]xit(?:ed with)? (?:code|status) \d)"
)
_TROUBLE = re.compile(
    r"\?|\b(?:why|what|fail\w*|broke\w*|error|crash\w*|output|logs?)\b", re.IGNORECASE
)
_DELIMITERS = ("```", "~~~", ">", "<", '"', "“")
_SENTENCE = re.compile(
    r"(?:`[^`\n]{0,200}`|[.!?][\"'”’)](?= [a-z])|\b(?:e\.g|i\.e|etc|vs)\.(?! [A-Z])"
    r"|[^.!?。！？\n]|[.!?](?=[^\s.!?\"'”’)]))+"
    r"[.!?。！？]*[\"'”’)]?"
)


@lru_cache(1)  # It is called again for each finding in the same text.
def own_words(text: str) -> str:
    """Replace everything that looks pasted with line breaks, keeping the text's length."""
    own, pieces, done = _PASTED.sub(lambda match: "\n" * len(match[0]), text), list[str](), 0
    own = "\n\n".join(map(_without_log, own.split("\n\n")))
    for handover in _HANDOVER.finditer(own):
        rest = text[handover.end() : handover.end() + 200]
        start = handover.end() + len(rest) - len(rest.lstrip())
        # A fence or a quote block shows where the paste ends, and a log ends at an empty line.
        if start < done or (own[start : start + 1] == "\n" and text.startswith(_DELIMITERS, start)):
            continue
        end = text.find("\n\n", start) if own[start : start + 1] == "\n" else -1
        end = len(text) if end < 0 else end
        pieces += own[done : handover.end()], "\n" * (end - handover.end())
        done = end
    return "".join([*pieces, own[done:]])


def _without_log(paragraph: str) -> str:
    """Blank an unfenced log, up to its last printed line. It may start below a complaint."""
    lines = paragraph.split("\n")
    printed = [number for number, line in enumerate(lines) if _PRINTED.match(line)]
    complaint = bool(printed and printed[0] and _TROUBLE.search(lines[0]))
    if len(printed) < 2 and not complaint:
        return paragraph
    log = range(1 if complaint else printed[0], printed[-1] + 1)
    return "\n".join("\n" * len(line) if n in log else line for n, line in enumerate(lines))


def sentences(text: str) -> Iterator[str]:
    """Split a text into its sentences and lines, each stripped."""
    return filter(None, (match[0].strip() for match in _SENTENCE.finditer(text)))
