"""Reading a claim as words that name its subject and words that give it a value."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from munshi import terms
from munshi_rules import lexicon
from munshi_rules.patterns import (
    HENCEFORTH,
    any_pattern,
    spelt_out,
    without_lead_in,
    without_reason,
)

_TOKEN = re.compile(
    r"`(?P<code>[^`]+)`|(?<!\w)['\"“](?P<quoted>[^'\"”]{1,60})['\"”](?!\w)"
    r"|(?P<number>(?<![\w.-])v?\d+(?:\.\d+)*(?=(?:ms|s|[kmg]b|-[a-z]+)?(?!\w)))"
    r"|(?P<word>[\w@~][\w'./+#-]*[\w+#]|\w|[%=,;])"
)
_PHRASES = any_pattern(r"\b(single|double|snake|camel|pascal|kebab|local) (quotes|case|time)\b")
# Words around a statement that say nothing of its subject: a preface, a purpose or an example.
_ASIDE = any_pattern(
    r"^.*\b(?:(?:emphasi[sz]e|stress|mention|note) that"
    r"|(?:convention|rule)s? .{0,40}is to|so(?= from now)) ",
    r"^to (?:maintain|keep|improve|ensure|avoid) [^,]*, ",
    r",? (?:for example|e\.g\.|such as)\b.*",
    r"\b(?:start|begin) (?=\w+ing\b)|\b(?:can|may) (?!not)",
)
_DISPLACED = any_pattern(
    r"(?:\b(?:instead of|rather than|in place of|(?<=\w )over(?! \d))|(?:,|\band|\bbut) (?:not"
    r"|never))"
    r" (?P<old>[^,;]+?)(?= (?:for|in|when|on)\b|[,;]|\.?$)|\bfrom (?P<source>\S+(?: \S+)?)(?= to )",
)
_HENCEFORTH = re.compile(rf"{HENCEFORTH},? ?", re.IGNORECASE)
_GIVEN_UP = re.compile(r"^(?:don't use|stop using) (\S+?)(?: any ?more)?[,;] (use .+)", re.I)
_ADDITION = any_pattern(r"(?<!you )\b(?:also (?!want|need|like)|too\W*$|as well\b|supports?\b)")
_CHANGE = any_pattern(
    r"\b(?:instead|(?<!from )now|switch\w*|mov(?:ed|ing)|migrat\w+|upgrad\w+|chang\w+|bump\w*"
    r"|actually|no longer|any ?more|raised|lowered|increased|reduced)\b",
)
_NAMING = re.compile(r"\b(?:named|called|set to|(?:lives?|is|are|kept|stored) (?:in|at|under)) $")
_PICKING = re.compile(r"\b(?:us(?:e|es|ing)|(?:switch|mov|migrat)\w* to|chose|prefer) $")
_PLACING = re.compile(r"\b(?:keep|store|put|place|save|host|live|go)s?\b")
_MAX_CHARS = 400
NOT_ASSERTIONS = ("question", "summary")


class Firmness(IntEnum):
    """How sure it is that a subject can have only one such value at a time."""

    LOOSE = 0
    """A way of doing something, which may go along with another way."""
    LIKELY = 1
    """A product, a place or a form."""
    FIRM = 2
    """A number, a name or one of a family of alternatives."""


class Word(NamedTuple):
    text: str
    kind: str = ""
    """The kind of value that it is, such as "number" or "database". A subject's word has none."""
    firmness: Firmness = Firmness.LOOSE

    @property
    def stem(self) -> str:
        """A plain word's stem. A path, a host or a dotted name stays whole."""
        return "".join(terms(self.text)) or self.text if self.text.isalpha() else self.text


@dataclass(frozen=True)
class Frame:
    """A claim reduced to the words that matter, so that two claims can be compared."""

    words: tuple[Word, ...] = ()
    negated: bool = False
    changes: bool = False
    """Whether it is worded as a change, with "now" or "switch"."""
    afresh: bool = False
    """Whether it holds "from now on", which hints at a change."""
    adds: bool = False
    """Whether it is one of several, by "also" or "too"."""
    displaces: frozenset[str] = frozenset()
    """The terms of what it says to stop using."""

    @cached_property
    def stems(self) -> dict[str, Word]:
        return {word.stem: word for word in self.words}

    def without(self, other: "Frame") -> list[Word]:
        """List the words that another frame lacks."""
        return [word for stem, word in self.stems.items() if stem not in other.stems]


@lru_cache(maxsize=4096)
def frame_of(text: str) -> Frame:
    if len(text) > _MAX_CHARS:
        return Frame()
    said, afresh = _HENCEFORTH.subn("", without_reason(spelt_out(without_lead_in(text))))
    said = _PHRASES.sub(r"\1_\2", said)
    said = _GIVEN_UP.sub(r"\2 instead of \1", _ASIDE.sub("", said).rstrip("."))
    displaced = " ".join(m["old"] or m["source"] for m in _DISPLACED.finditer(said)).lower()
    parser = _Parser(_DISPLACED.sub("", said))
    members = (lexicon.CHOICE_OF.get(word, ("", word))[1] for word in displaced.split())
    return Frame(
        parser.words(),
        parser.negated,
        changes=bool(displaced or _CHANGE.search(text)),
        afresh=bool(afresh),
        adds=bool(_ADDITION.search(said)),
        displaces=frozenset(terms(" ".join(members))),
    )


class _Parser:
    """Sorts a sentence's tokens into values and the words of its subject."""

    def __init__(self, text: str) -> None:
        self.negated = False
        self._text, self._tokens = text, list(_TOKEN.finditer(text))
        self._lower = [token[0].lower() for token in self._tokens] + [""]
        self._words: dict[int, Word] = {}
        self._governor = ""  # The preposition or the verb whose phrase is being read.
        self._unit_at: int | None = None
        for place, token in enumerate(self._tokens):
            if token["number"]:
                self._number(place, token[0].lower().removeprefix("v"))
            elif place != self._unit_at:
                self._token(place, token)

    def words(self) -> tuple[Word, ...]:
        kinds = {word.kind for word in self._words.values()}
        implied = {*lexicon.FAMILY_WORDS} if kinds & lexicon.CHOICES.keys() else set()
        implied |= {"name", "names"} if "name" in kinds else set()
        return tuple(word for word in self._words.values() if word.text not in implied)

    def _token(self, place: int, token: re.Match[str]) -> None:
        literal = token["code"] or (token["quoted"] or "").rstrip(".,")
        text, before = (literal or token[0]).lower(), self._text[: token.start()].lower()
        if _PICKING.search(before):
            self._governor = "use"
        if text in lexicon.CHOICE_OF:
            formats = text == "ruff" and "format" in self._text.lower()
            family, text = ("python formatter", text) if formats else lexicon.CHOICE_OF[text]
            firmness = Firmness.LIKELY if family in lexicon.COMPATIBLE else Firmness.FIRM
            self._words[place] = Word(text, family, firmness)
        elif self._is_a_name(place, text, bool(literal), before):
            self._words[place] = Word(text, "name", Firmness.FIRM)
        elif literal or (token[0][0].isupper() and place and terms(text)):
            picked = self._governor == "use" and text not in lexicon.VERSIONED
            self._words[place] = Word(text, "way", Firmness.LIKELY) if picked else self._way(place)
        elif text in lexicon.PHRASE_OPENERS:
            self._governor = "in" if before.endswith(" next ") else text
            if text in ("before", "after"):
                self._words[place] = Word(text)
        else:
            self.negated ^= text in lexicon.NEGATIONS or text in lexicon.OPPOSITES
            if text not in lexicon.FILLER | lexicon.NEGATIONS and terms(text):
                self._words[place] = self._way(place)
        if place in self._words and not self._words[place].kind:
            self._words[place] = Word(_usual(text))

    def _way(self, place: int) -> Word:
        """Read a word as a value if its phrase says how or where, and else as the subject's."""
        text, governor = _usual(self._lower[place]), self._governor
        placed = governor in ("in", "into", "under", "at")
        if governor == "as" or (placed and _PLACING.search(self._text.lower())):
            return Word(text, "way", Firmness.LIKELY)
        # A plural names the things that a rule is about: "use docstrings", "in tests".
        plural = text.endswith("s") and not text.endswith("ss")
        which = governor in ("use", "in", "on", "from") and not plural
        return Word(text, "way" if which or governor in ("with", "by", "via") else "")

    def _number(self, place: int, number: str) -> None:
        before, after = self._lower[place - 1], self._lower[place + 1]
        kind = "number"
        if before in lexicon.VERSIONED or before in lexicon.CHOICE_OF:
            self._words.pop(place - 1, None)
            kind = f"{lexicon.CHOICE_OF.get(before, ('', before))[1]} version"
        elif unit := lexicon.SECONDS_IN.get(after) or lexicon.SECONDS_IN.get(after.rstrip("s")):
            seconds = float(".".join(number.split(".")[:2])) * unit
            self._unit_at, number = place + 1, f"{seconds:g}"
        elif after in ("kb", "mb", "gb"):
            self._unit_at, number = place + 1, f"{number} {after}"
        elif after not in lexicon.UNITS:
            # In "retry on 503" and "keep port 22 open", the number only names a thing.
            label = after in ("is", "are") or (before == "port" and terms(after) != [])
            label |= before == "on" and "." not in number and "listens" not in self._lower
            quantity = before in lexicon.QUANTITY_CUES and not label
            kind = ("version" if "." in number else "number") if quantity else ""
        self._words[place] = Word(number, kind, Firmness.FIRM)

    def _is_a_name(self, place: int, text: str, literal: bool, before: str) -> bool:
        if _NAMING.search(before):
            return literal or "/" in text or bool(re.search(r"(?:ed|to) $", before))
        if literal and (self._governor in ("with", "as") or "as" in self._lower[place:][:2]):
            return not text.startswith("-")  # A command takes any number of options.
        copula = re.search(r"(\w+) is (?:now )?$", before)
        last = self._lower[place + 1 : -1] in ([], ["now"])
        return bool(copula and last and copula[1] in lexicon.SINGLE_VALUED)


def _usual(word: str) -> str:
    """Return the usual one of the words that mean the same, or of a pair of opposites."""
    word = lexicon.OPPOSITES.get(word, word)
    return lexicon.SYNONYMS.get(word.removesuffix("s"), word)
