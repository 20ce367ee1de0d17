"""Finds a label's value, by weighing how near each word is against how it looks.

No syntax is parsed. The words after a label are read in turn, and the punctuation and the word
before each say how firmly it is tied to the label. The looser the tie, the more the word must
look like a secret.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from munshi.text.secrets.labels import Kind, Label, kind_of
from munshi.text.secrets.patterns import Lazy
from munshi.text.secrets.values import (
    MASK,
    Look,
    Span,
    is_digest,
    is_noise,
    look_of,
    names_a_label,
    reads_as_prose,
)


class Tie(IntEnum):
    """How firmly a word is tied to a label."""

    NEAR = 0
    """It is in the same sentence or expression."""
    SAID = 1
    """It follows the label at once, or after "is" or a colon."""
    SET = 2
    """It is assigned, and may yet be a variable."""
    LITERAL = 3
    """It is assigned in quotes, or as configuration is."""


class _Word(NamedTuple):
    """A word that follows a label, and may be its value."""

    text: str
    start: int
    gap: str
    """The spaces and punctuation before it."""
    earlier: str
    """The word before that, in lower case."""
    place: int
    """How many words stand between it and the label."""
    tie: Tie


# The lowest `Look` that counts, for each tie from NEAR to LITERAL.
_NEEDED = {
    Kind.PASSWORD: (Look.MIXED, Look.NAME, Look.NAME, Look.WORDS),
    Kind.TOKEN: (Look.RANDOM, Look.MIXED, Look.MIXED, Look.WORDS),
    Kind.KEY: (Look.RANDOM, Look.RANDOM, Look.RANDOM, Look.RANDOM),
}
_REACH, _JUDGED = 10, 120  # In words from the label, and in characters of a word.

_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_QUOTES = "\"'`“”‘’«»"
_INSIDE = rf"(?:(?![;&,]\w{{1,30}}[=:]|</|\]\]>|\\+[\"'nrt])[^\s{_QUOTES}{_UNSPACED}])"
_STEP = Lazy(
    rf"(?P<gap>(?:</[\w:-]{{1,30}}>|<(?:string|value|td|code)>|<!\[CDATA\[|\\[nrt]|\*\*(?!\*)"
    rf"|(?<=:)-|[?&*+/-]{{1,2}}(?=[\s=>])|&(?=\w+=)|[\s{_QUOTES}{_UNSPACED}=:,;|<>()\[\]{{}}\\→–—]){{0,80}}+)"
    rf"(?P<word>{_INSIDE}{{1,{_JUDGED}}})"
)
_VALUE_KEY = Lazy(r"(?i)[a-z-]{0,12}(?:value|default)(?==)")
_ASSIGNED = Lazy(r"[\\\"'\]]{0,4} ?(?:[=:]| is) ?\\?[\"']?([^\s\"'\\]{12,120}+)(?![^\s\"'\\])")
_ENDLESS = Lazy(rf"[^\s,;&{_QUOTES}]{{{2 * _JUDGED}}}")
_REST = Lazy(rf"{_INSIDE}*+")
_ASSIGNS = Lazy(
    rf"[\\\s{_QUOTES}\])*]*(?:(?:[:?|]{{0,2}}=>?|[:：＝]-?|->|→|<-)[\s*]*(?:[|>]-?\s+)?"
    rf"|>(?:<!\[CDATA\[)?\s*|</\w+>\s*<\w+>)[\[(]?[\\{_QUOTES}]*|[\\\"']*[,(] ?\\*[\"']| +\\*[\"']"
)
_OPENS = Lazy(rf"(?:\A|(?<=[^{_QUOTES}\\]))\\*[{_QUOTES}]\Z")
_CLOSERS = {"“": "”", "‘": "’", "«": "»"}
_LINE_END = Lazy(r"[ \t]*(?:\r?\n|\\n|\Z| #|[;&]\w|[\"'`])")
_CLAUSE_END = Lazy(r"[.,;!)]?[ \t]*(?:\r?\n|\Z)|[.,;] | (?:and|if|for|but) ")
_IS_BEFORE = Lazy(r" (?:is|as|for|ist|als|est|comme|es|como|é|-|—) (?:[\w'-]+ ){0,3}\(?\Z")
_STRING_PREFIXES = frozenset("bfnru@")
_SCHEMES = frozenset(("bearer", "basic", "token", "apikey", "digest", "bot", "key", "by"))
_IS = frozenset(
    """is was are to be now s ist lautet est es é è är er je jest to adalah là это
    as""".split()  # noqa: SIM905
)
# A word after one of these is an account, a machine or a commit, and not the secret.
_NAMES_ANOTHER = frozenset(
    """user username login account host server database db commit id for in at of from on branch
    version address hash issue ticket line für pour para для""".split()  # noqa: SIM905
)
_ALSO_ENGLISH = frozenset(("pass", "pin", "identified", "clave"))


def near_labels(text: str, labels: list[Label]) -> Iterator[Span]:
    """Yield the span of each label's value, where it has one."""
    masked_to, last = 0, None
    for label in labels:
        if last and _is_crowded(text, label, last):
            continue
        last = label
        if label.start >= masked_to and (span := _after(text, label) or _before(text, label)):
            masked_to = span[1]
            yield span


def _is_crowded(text: str, label: Label, last: Label) -> bool:
    """Say whether a label is a repeat inside one very long word, which is slow to judge again."""
    is_repeat = label.name == last.name and label.start < last.start + _JUDGED
    return is_repeat and bool(_ENDLESS.re.match(text, last.start))


def _after(text: str, label: Label) -> Span | None:
    """Find the first word after a label that looks enough like a secret for how it is tied."""
    is_bracketed = text.endswith(("$", "{", "["), 0, label.start)
    if is_bracketed and text.startswith(("}", "]", " -", '"'), label.stop):
        return None  # The label is itself a reference or a placeholder.
    if (first := _ASSIGNED.re.match(text, label.stop)) and is_noise(first[1]):
        return first.span(1)
    is_in_expression = False  # Such as a call, where only a string can be the secret.
    for word in _words_after(text, label):
        span, tie = _value_at(text, label, word)
        is_reference = word.gap.endswith(("{", "<", "[")) and "CDATA" not in word.gap
        is_anothers = tie is Tie.NEAR and (
            word.earlier in _NAMES_ANOTHER
            or (word.place and word.gap == "=")
            or (is_in_expression and not word.gap.endswith(tuple(_QUOTES)))
        )
        if not (is_reference or is_anothers) and _is_secret(label, tie, text[slice(*span)]):
            is_longer = len(word.text) == _JUDGED and span[1] <= word.start + _JUDGED
            rest = _REST.re.match(text, word.start) if is_longer else None
            return (word.start, word.start + len(_trimmed(rest[0]))) if rest else span
        is_label = (kind := kind_of(_trimmed(word.text)[:60])) and kind >= label.kind
        if is_label and not is_in_expression and (word.place or tie < Tie.SET):
            return None  # That label reads on from here.
        is_in_expression |= tie >= Tie.SET and bool(re.search(r"[(.\[]", word.text))
    return None


def _words_after(text: str, label: Label) -> Iterator[_Word]:
    """Yield the words that could be a label's value, up to the end of its sentence or entry."""
    position, earlier, is_english = label.stop, "", label.name.lower() in _ALSO_ENGLISH
    for count in range(_REACH):
        if not (step := _STEP.re.match(text, position)):
            return
        gap, word, start, position = step["gap"], step["word"], step.start("word"), step.end()
        if key := _VALUE_KEY.re.match(text, start):
            position, earlier = key.end(), "value"
            continue
        is_too_far = is_english and (count > 1 or (count and earlier not in (*_IS, "value")))
        if is_too_far or text.startswith(MASK, start - 1) or _is_past_entry(text, step, earlier):
            return
        tie, is_at_quote = _tie(label, gap, earlier, count), text.startswith(("'", '"'), position)
        if not count and word.lower() in (_STRING_PREFIXES if is_at_quote else _SCHEMES):
            earlier = "value" if tie >= Tie.SET or word.lower() == "by" else word.lower()
            continue
        yield _Word(word, start, gap, earlier, count, tie)
        if word.endswith((".", "?", "!")) and not is_at_quote:
            return
        earlier = word.lower()


def _value_at(text: str, label: Label, word: _Word) -> tuple[Span, Tie]:
    """Return the whole value that a word begins, and its tie given its quotes and layout."""
    span = (word.start, word.start + len(_trimmed(word.text)))
    if word.tie is Tie.NEAR:
        return span, word.tie
    if quoted := _quoted(text, word.gap, word.start):
        is_code = word.gap.endswith("`") and not text[slice(*quoted)].replace("-", "").isalnum()
        is_said = (
            word.earlier in _IS and label.kind is Kind.PASSWORD and not _is_variable(word.text)
        )
        return quoted, Tie.LITERAL if (word.tie is Tie.SET or is_said) and not is_code else word.tie
    if _is_literal(text, label, word.gap, span, word.tie, word.earlier):
        return _with_phrase(text, label, span), Tie.LITERAL
    return span, word.tie


def _trimmed(word: str) -> str:
    """Strip from a word the punctuation of the sentence or the code around it."""
    kept = word.rstrip(".,;:?\\")
    while kept and (index := ")]}>".find(kept[-1])) >= 0 and "([{<"[index] not in kept:
        kept = kept[:-1].rstrip(".,;")
    return word if word.endswith("...") else kept.removesuffix("**") if "***" not in kept else kept


def _is_past_entry(text: str, step: re.Match[str], earlier: str) -> bool:
    """Say whether a word lies beyond the label's line or entry."""
    gap, word = step["gap"], step["word"].lower()
    if _names_the_value(word.partition("=")[0]):
        return False
    is_key = word.endswith(":") or text.startswith(('":', "':", '\\":', " = "), step.end())
    if "\n" in gap or "\\n" in gap:
        is_announced = re.search(r"[:：>|]|\A *= ", gap) or earlier.endswith(":") or earlier in _IS
        is_announced = is_announced or look_of(step["word"]) is Look.RANDOM
        is_alone = _LINE_END.re.match(text, step.end()) or text.startswith("</", step.end())
        return is_key or not (is_announced and is_alone) or bool(re.match(r"\w+=[^=]", word))
    follows_entry = re.search("[,;&]", gap) or earlier.endswith((",", ";"))
    return (
        "。" in gap or gap == "::" or bool(follows_entry and (is_key or re.match(r"\w+[=:]", word)))
    )


def _names_the_value(word: str) -> bool:
    return word.rstrip(":").endswith(("value", "default"))


def _tie(label: Label, gap: str, earlier: str, count: int) -> Tie:
    if (
        (_names_the_value(earlier) and gap != " ")
        or earlier == "value"
        or (earlier == "or" and gap in (' "', " '"))
    ):
        return Tie.SET
    if not count and _ASSIGNS.re.fullmatch(gap):
        return Tie.SET
    if 0 < count < 4 and re.fullmatch(r"[\"')\] ]*(?:\|\||\?\?|\?:| =) *[\"']", gap):
        return Tie.SET  # A fallback, or an assignment after a type.
    if not count:
        return Tie.SAID if gap and not re.search(r"[,;()\[{]|==", gap) else Tie.NEAR
    if earlier in ("to", "as", "s") and count > 1 and label.kind < Kind.PASSWORD:
        return Tie.NEAR
    is_said = earlier in _IS or earlier.endswith(":") or re.search(r"[:：是为は]|[는은] ", gap)
    return Tie.SAID if is_said and earlier.rstrip(":") not in ("user", "commit", "id") else Tie.NEAR


def _quoted(text: str, gap: str, start: int) -> Span | None:
    """Return the span of the quoted string that a word begins, if it begins one."""
    if not (opening := _OPENS.re.search(gap)) or not opening.start():
        return None
    closer = _CLOSERS.get(opening[0], opening[0])
    stop = text.find(closer, start, start + 8_000)
    while stop > 0 and text[stop - 1] == "\\" and text[stop - 2] != "\\":
        stop = text.find(closer, stop + 1, start + 8_000)
    return (start, stop) if stop > 0 and text.find("\n", start, stop) < 0 else None


def _is_literal(text: str, label: Label, gap: str, span: Span, tie: Tie, earlier: str) -> bool:
    """Say whether a word without quotes can only be a value, and neither a variable nor prose."""
    word = text[slice(*span)]
    if gap != "=" and not label.name.isupper() and reads_as_prose(word):
        return False
    if label.name.startswith("-") or text.endswith("-", 0, label.start):
        return label.kind is Kind.PASSWORD and not earlier and not word.isupper()
    if tie is Tie.SAID:
        is_plain = earlier == "is" and label.kind is Kind.PASSWORD and len(word) > 7
        return is_plain and word.isalpha() and bool(_CLAUSE_END.re.match(text, span[1]))
    if gap in (">", "><![CDATA[") or (gap == "=" and label.name.isupper()):
        return not (word.isupper() and "_" in word)
    if _with_phrase(text, label, span) != span:
        return True
    is_variable = _is_variable(word) or len(word) < 6
    if label.name.isupper() and gap.startswith(":"):
        is_variable = word.isupper()
    ends = _LINE_END.re.match(text, span[1])
    return bool(not is_variable and (ends or (gap == "=" and text.startswith(" ", span[1]))))


def _is_variable(word: str) -> bool:
    return bool(re.match(r"[A-Za-z][a-z]+[A-Z]|[A-Za-z]*_", word))


def _with_phrase(text: str, label: Label, span: Span) -> Span:
    """Extend a passphrase's span to the end of its line, since it may be several words."""
    if "phrase" not in label.name.lower():
        return span
    more = re.match(r"(?: [a-z]+){2,23}(?=\r?\n|\Z)", text[span[1] : span[1] + 300])
    return (span[0], span[1] + more.end()) if more else span


def _is_secret(label: Label, tie: Tie, value: str) -> bool:
    """Say whether a value looks enough like a secret, given its label and its tie."""
    value, name = value[:_JUDGED], label.name.lower()
    needed = _NEEDED[label.kind][tie]
    if name in _ALSO_ENGLISH and tie < Tie.LITERAL:  # "Tests pass", "pin the version".
        is_pin = name == "pin" and value.isdecimal()
        needed = Look.RANDOM if tie is Tie.NEAR else needed if is_pin else Look.MIXED
    elif name in _ALSO_ENGLISH and " " in value:
        return False
    if (needed is Look.RANDOM and len(value) < 16) or (look := look_of(value)) < needed:
        return False
    if is_digest(value) and tie < Tie.SET:
        return tie is Tie.SAID and (
            label.kind is Kind.PASSWORD or (label.kind is Kind.TOKEN and len(value) > 12)
        )
    if look is Look.RANDOM:
        return label.kind > Kind.KEY or label.name.isupper() or not is_digest(value)
    if " " in value:  # A message about the secret, or else a phrase that is one.
        return (
            tie is Tie.LITERAL
            and value.isascii()
            and not (
                names_a_label(value)
                or value[-1] in ".!?:"
                or value.istitle()
                or _is_for_parsers(name)
            )
        )
    if look <= Look.NAME and tie < Tie.LITERAL and names_a_label(value):
        return False
    if label.kind is Kind.TOKEN and look <= Look.NAME:
        return (
            len(value) >= 8
            and not name.endswith("tokens")
            and not (look is Look.WORDS and _is_for_parsers(name))
        )
    if value.isdecimal():
        return tie >= Tie.SET or len(value) >= 6 or name == "pin"
    if tie is Tie.NEAR and look is Look.MIXED:
        return len(value) >= 7 and bool(re.search(r"\d", value)) and not re.search(r"[=(/]", value)
    return look is not Look.WORDS or value.isascii() or tie is Tie.LITERAL


def _is_for_parsers(name: str) -> bool:
    """Say whether a label is as likely a parser's or a model's "token", whose values are words."""
    return name in ("token", "tokens", "credentials", "authorization")


def _before(text: str, label: Label) -> Span | None:
    """Find a value that comes before its label, as in "X is the root password"."""
    if not (verb := _IS_BEFORE.re.search(text, max(0, label.start - 40), label.start)):
        return None
    earlier = text[max(0, verb.start() - 300) : verb.start()]
    word = "".join(earlier.split()[-1:]).strip(f"{_QUOTES},")
    start = verb.start() - len(earlier) + earlier.rfind(word)
    return (start, start + len(word)) if _is_secret(label, Tie.NEAR, word) else None
