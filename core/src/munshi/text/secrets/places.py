"""Finds secrets that have no label but a fixed place: in a URL, a cookie or after a user's name."""

import re
from collections.abc import Iterator

from munshi.text.secrets.patterns import Lazy
from munshi.text.secrets.values import Look, Span, look_of

_SECRET = r"(?P<secret>[^\s\"'`]{3,200}?)(?=[.,;)]?(?:[\s\"'`]|\Z))"
_ACCOUNT = (
    r"(?:admin\w{0,9}|root|sa|postgres|guest|demo|test|\w{0,20}user\w{0,9}"
    r"|[\w.+-]{1,40}@[\w.-]{1,40})"
)
_LOGIN = re.compile(
    r"(?:log(?:ged)?[ -]?[io]n|sign[ -]?in|cred(?:ential|enciale)?s?|account|user(?:name)?"
    r"|auth(?:enticate)?|zugang(?:sdaten)?|identifiants|логин)\b"
)
_PAIR = rf"[\"'`]?(?: / |/|:)[\"'`]?(?!/){_SECRET}"

# What a text must hold for the pattern to be tried, the pattern, and the lowest `Look` that counts.
_PLACES = [
    (
        "://",
        r"://[^\s/:@]{0,100}:(?!\d{1,5}[/?#])(?P<secret>[^\s/]{1,300}|[^\s@]{1,100})@[\w\[$]",
        Look.WORDS,
    ),
    ("://", r"://(?P<secret>[\w-]{16,300})(?::[\w-]{0,20})?@", Look.RANDOM),
    ("@tcp(", r":(?P<secret>[^\s:]{1,100})@tcp\(", Look.WORDS),
    (
        "hooks.slack.com",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]+)",
        Look.WORDS,
    ),
    ("webhook", r"/webhook(?:s/\d{1,30}|b2)/(?P<secret>[\w@/-]{20,})", Look.MIXED),
    ("cookie", r"(?i)\bcookie[\"']?: ?[\"']?(?P<secret>[\w.-]{1,60}=[^\n\"']{8,})", Look.NAME),
    (":", r":(?:\d{4,5}|\*):[\w*-]{1,60}:[\w*-]{1,60}:(?P<secret>[^\s\"']+)", Look.WORDS),
    (" / ", rf"(?<![\w.+-]){_ACCOUNT}[\"'`]? / [\"'`]?{_SECRET}", Look.MIXED),
    (
        " / ",
        rf"\b(?i:use|using|with|try|as) [\"'`]?[a-z][\w.@-]{{1,40}}[\"'`]? / [\"'`]?{_SECRET}",
        Look.MIXED,
    ),
    (
        " / ",
        rf"\b(?i:use|using|with|as) (?!postgres|test|demo){_ACCOUNT} / {_SECRET}(?=\.?$|\.?\n"
        rf"|[.,] | for | to )",
        Look.WORDS,
    ),
    (", ", r"[\"'](?:root|admin|sa|postgres)[\"'], [\"'](?P<secret>[^\s\"']{1,200})", Look.MIXED),
]
_LOGINS = [
    (rf" (?:with|as|using) [\w.@+-]{{1,60}},? (?:and|with) [\"'`]?{_SECRET}", Look.MIXED),
    (rf"(?:[^\n.]{{0,40}}?[ =])?(?<=[ =])[\"'`]?[A-Za-z][\w.@+-]{{1,60}}+{_PAIR}", Look.MIXED),
    (rf"(?::| is| are| with| as) [\"'`]?{_ACCOUNT}[\"'`]? / [\"'`]?{_SECRET}", Look.WORDS),
    (r"[ =:]{0,3}[(\[][\"'][^\s\"']{1,60}[\"'], ?[\"'](?P<secret>[^\s\"']{1,200})", Look.WORDS),
]
_PATTERNS = [(hint, Lazy(source), look) for hint, source, look in _PLACES]
_LOGIN_PATTERNS = [(Lazy(source), look) for source, look in _LOGINS]
_DATA = Lazy(r"(?m)^ *+(?:data|stringData): *\r?\n(?: +[\w.-]+: .*\n?)+")
_ENTRY = Lazy(r"(?m)^ +[\w.-]+: +[\"']?(?P<secret>[^\s\"']+)")


def in_places(text: str, lowered: str) -> Iterator[Span]:
    """Yield the secrets that their place gives away. `lowered` is the text in lower case."""
    for hint, pattern, least in _PATTERNS:
        if hint in lowered:
            yield from _secret_spans(least, pattern.re.finditer(text))
    for login in _LOGIN.finditer(lowered):
        for pattern, least in _LOGIN_PATTERNS:
            yield from _secret_spans(least, filter(None, [pattern.re.match(text, login.end())]))
    if "kind: Secret" in text:
        yield from _in_kubernetes_secrets(text)


def _secret_spans(least: Look, matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    """Yield the span of each match's `secret` group, if it looks enough like a secret."""
    return (match.span("secret") for match in matches if look_of(match["secret"][:120]) >= least)


def _in_kubernetes_secrets(text: str) -> Iterator[Span]:
    start = 0
    for document in text.split("\n---"):
        stop = start + len(document)
        if "kind: Secret" in document:
            for data in _DATA.re.finditer(text, start, stop):
                yield from _secret_spans(Look.WORDS, _ENTRY.re.finditer(text, *data.span()))
        start = stop + len("\n---")
