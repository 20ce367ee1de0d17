"""Reading a claim as a subject that is given some values."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from munshi import terms
from munshi_rules import lexicon
from munshi_rules.patterns import without_lead_in, without_reason

_TOKEN = re.compile(
    r"`(?P<code>[^`]+)`|(?<!\w)['\"‘“](?P<quoted>[^'\"’”]{1,60})['\"’”](?!\w)"
    r"|(?P<number>(?<![\w.-])v?\d+(?:\.\d+)*(?=(?:ms|s|[kmg]b|-[a-z]+)?(?!\w)))"
    r"|(?P<word>[\w@~][\w'./+#-]*[\w+#]|\w|[%=,;])"
)
_PHRASES = re.compile(
    r"\b(single|double|snake|camel|pascal|kebab|local|half|google|numpy|sphinx)[ -]"
    r"(quotes|case|time|even|up|down|style)\b",
    re.IGNORECASE,
)
_DISPLACED = re.compile(
    r"(?:\b(?:instead of|rather than|in place of|(?<=\w )over(?! \d))|(?:,|\band|\bbut) (?:not"
    r"|never))"
    r" (?P<old>[^,;]+?)(?= (?:for|in|when|on)\b|[,;]|\.?$)|\bfrom (?P<source>\S+(?: \S+)?)(?= to )",
    re.IGNORECASE,
)
_GIVEN_UP = re.compile(
    r"^(?:don't use|stop using) (\S+?)(?: any ?more)?[,;] (use .+)", re.IGNORECASE
)
_ADDITION = re.compile(
    r"(?<!you )\b(?:also (?!want|need|like)|too\W*$|as well\b|supports?\b)", re.I
)
_CHANGE = re.compile(
    r"\b(?:instead|now|switch\w*|mov(?:ed|ing)|migrat\w+|upgrad\w+|chang\w+|bump\w*|actually"
    r"|no longer|any ?more|going forward|raised|lowered|increased|reduced)\b",
    re.IGNORECASE,
)
_NAMING = re.compile(r"\b(?:named|called|set to|(?:lives?|is|are|kept|stored) (?:in|at|under)) $")
_PICKING = re.compile(r"\b(?:us(?:e|es|ing)|(?:switch|mov|migrat)\w* to|with|chose|on|prefer) $")
_MAX_CHARS = 400


@dataclass(frozen=True)
class Frame:
    """A claim reduced to a subject and its values, so that two claims can be compared."""

    subject: tuple[str, ...] = ()
    """The words that say what the claim is about, in order."""
    values: dict[str, str] = field(default_factory=dict)
    """Each value by its kind, such as {"database": "postgres"}."""
    negated: bool = False
    changes: bool = False
    """Whether it is worded as a change, with "now" or "switch"."""
    adds: bool = False
    """Whether it is one of several, by "also" or "too"."""
    displaces: frozenset[str] = frozenset()
    """The terms of what it says to stop using."""

    @property
    def stems(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_stem(word) for word in self.subject))


@lru_cache(maxsize=4096)
def frame_of(text: str) -> Frame:
    if len(text) > _MAX_CHARS:
        return Frame()
    said = _PHRASES.sub(r"\1_\2", without_lead_in(text).replace("’", "'").replace("‘", "'"))
    said = _GIVEN_UP.sub(r"\2 instead of \1", without_reason(said).rstrip("."))
    displaced = " ".join(m["old"] or m["source"] for m in _DISPLACED.finditer(said)).lower()
    parser = _FrameParser(_DISPLACED.sub("", said))
    members = (lexicon.CHOICE_OF.get(word, ("", word))[1] for word in displaced.split())
    return Frame(
        parser.subject(),
        parser.values,
        parser.negated,
        bool(displaced or _CHANGE.search(text)),
        bool(_ADDITION.search(said)),
        frozenset(terms(" ".join(members))),
    )


class _FrameParser:
    """Sorts a sentence's tokens into values and the words of its subject."""

    def __init__(self, text: str) -> None:
        self.values: dict[str, str] = {}
        self.negated = False
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))
        self._lower = [token[0].lower() for token in self._tokens]
        self._words: dict[int, str] = {}
        self._affix_at: int | None = None
        self._unit_at: int | None = None
        for place, token in enumerate(self._tokens):
            if place != self._unit_at:
                self._read_token(place, token)

    def subject(self) -> tuple[str, ...]:
        if self._affix_at is not None and (named := self._named_thing(self._affix_at)):
            return named
        chosen = any(kind in lexicon.CHOICES for kind in self.values)
        return tuple(w for w in self._words.values() if not (chosen and w in lexicon.FAMILY_WORDS))

    def _read_token(self, place: int, token: re.Match[str]) -> None:
        literal = token["code"] or (token["quoted"] or "").rstrip(".,")
        word, before = (literal or token[0]).lower(), self._text[: token.start()].lower()
        if token["number"]:
            self._number(place, word.removeprefix("v"))
        elif word == "ruff" and "format" in self._text.lower():
            self._set("python formatter", word, place)
        elif word in lexicon.CHOICE_OF:
            self._set(*lexicon.CHOICE_OF[word], place)
        elif side := self._affix(literal or token[0], bool(literal), before):
            self._affix_at = place
            self._set(side, literal or token[0], place)
        elif self._is_a_name(place, token[0], bool(literal), before):
            self._set("name", word, place)
        elif _PICKING.search(before) and self._is_a_product(place, token[0], bool(literal)):
            self._set("choice", word, place)
        elif _PICKING.search(before) and self._is_a_means(place, word):
            self._set("means", word, place)
        elif literal:
            self._words[place] = word
        else:
            self._word(place, word)

    def _word(self, place: int, word: str) -> None:
        if word in lexicon.NEGATIONS or word in lexicon.OPPOSITES:
            self.negated = not self.negated
            word = lexicon.OPPOSITES.get(word, "")
        ordering = word in ("before", "after")
        if ordering or (word not in lexicon.FILLER and terms(word)):
            self._words[place] = lexicon.SYNONYMS.get(_singular(word), word)

    def _number(self, place: int, number: str) -> None:
        before = self._lower[place - 1] if place else ""
        after = self._lower[place + 1] if place + 1 < len(self._lower) else ""
        if before in lexicon.VERSIONED or before in lexicon.CHOICE_OF:
            self._words.pop(place - 1, None)
            self._set(f"{lexicon.CHOICE_OF.get(before, ('', before))[1]} version", number, place)
        elif after in lexicon.SECONDS_IN:
            self._unit_at = place + 1
            self._set(
                "number",
                f"{float('.'.join(number.split('.')[:2])) * lexicon.SECONDS_IN[after]:g}",
                place,
            )
        elif after in ("kb", "mb", "gb"):
            self._unit_at = place + 1
            self._set("number", f"{number} {after}", place)
        elif after in lexicon.UNITS:
            self._set("number", number, place)
        elif before in lexicon.QUANTITY_CUES and after not in ("is", "are"):
            self._set("version" if "." in number else "number", number, place)
        else:
            self._words[place] = number

    def _set(self, kind: str, value: str, place: int) -> None:
        if self.values.setdefault(kind, value) != value:
            self._words[place] = value  # A second of one kind is part of what is spoken of.

    def _affix(self, token: str, literal: bool, before: str) -> str | None:
        """Return "prefix" or "suffix" if the token is given as one, and otherwise None."""
        naming = re.search("nam|prefix|suffix", self._text, re.IGNORECASE)
        verbs = re.findall(r"\b(start|begin|prefix|end|suffix)(?:s|es|ed|ing|ning)?\b", before)
        if re.fullmatch(r"[A-Za-z0-9]+_|_[A-Za-z0-9]+", token) and (verbs or naming):
            return "prefix" if token.endswith("_") else "suffix"
        if literal and verbs and re.search(r"\b(?:with|prefix|suffix|in) $", before):
            return "suffix" if verbs[-1] in ("end", "suffix") else "prefix"
        return None

    def _is_a_name(self, place: int, token: str, literal: bool, before: str) -> bool:
        if _NAMING.search(before):
            return literal or "/" in token or bool(re.search(r"(?:ed|to) $", before))
        copula = re.search(r"(\w+) is (?:now )?$", before)
        last = self._lower[place + 1 :] in ([], ["now"])
        return bool(copula and last and copula[1] in lexicon.SINGLE_VALUED)

    def _is_a_means(self, place: int, word: str) -> bool:
        """Say whether a word may be a product typed in lower case, as in "use celery for jobs"."""
        plain = word.isalpha() and not word.endswith(("s", "ing")) and terms(word)
        return bool(plain and self._lower[place + 1 : place + 2] == ["for"])

    def _is_a_product(self, place: int, token: str, literal: bool) -> bool:
        versioned = token.lower() in lexicon.VERSIONED and place + 1 < len(self._tokens)
        if versioned and self._tokens[place + 1]["number"]:
            return False
        return literal or (token[0].isupper() and token != "I")

    def _named_thing(self, affix: int) -> tuple[str, ...]:
        """Return what gets the affix: the nearest phrase like "private methods", ideally before."""
        heads = [p for p, word in self._words.items() if _singular(word) in lexicon.NAMED_THINGS]
        earlier = [place for place in heads if place < affix]
        if not heads:
            return ()
        announced = [p for p in earlier if "naming" in self._lower[max(0, p - 3) : p]]
        last = (announced or earlier[-1:] or heads)[0]
        while last + 1 in heads:
            last += 1
        first = last
        while (word := self._words.get(first - 1)) and not _is_verb(word):
            first -= 1
        phrase = tuple(_singular(self._words[place]) for place in range(first, last + 1))
        return ("argument",) if phrase == ("function", "argument") else phrase


def _stem(word: str) -> str:
    """Stem a plain word. A path, a host or a dotted name stays whole."""
    return "".join(terms(word)) or word if word.isalpha() else word


def _is_verb(word: str) -> bool:
    thing = _singular(word) in lexicon.NAMED_THINGS
    return not thing and (word in lexicon.VERBS or word.endswith("ing"))


def _singular(word: str) -> str:
    if word.endswith(("sses", "ches", "xes")):
        return word[:-2]
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-1] if word.endswith("s") and not word.endswith("ss") else word
