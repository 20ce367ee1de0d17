"""What a sentence does: lay down a rule, settle something, state a fact, or none of these."""

import re

from munshi import Kind
from munshi_rules.lexicon import CHOICE_OF
from munshi_rules.orders import is_rule, prescribes
from munshi_rules.patterns import VERB, any_pattern, spelt_out, without_lead_in, without_reason

_QUESTION = any_pattern(
    r"\?\W*$",
    r"^(?:why|how|what|which|who|should (?:we|i))\b",
    r"^(?:do|did|does|can|could|shall) (?:we|i|you|it)\b",
)
_POLITE = any_pattern(r"(?:can|could|would|will) you (?:please )?(?=always|never|stop)")
_SUPPOSING = any_pattern(
    r"\b(?:maybe|perhaps|might|probably|suppose|supposing|imagine|hypothetically|what if|wonder"
    r"|wondering|not sure|thinking (?:of|about)|considering|let's say|used to|i guess|wish)\b",
    r"\b(?:would|could|you'd|we'd|it'd)\b(?! (?:also |much )?(?:like|prefer|rather))",
    r"\b(?:why|when|whether|if|how|once|until) (?:we|i) (?:decided|chose|agreed|went|settled)\b",
    r"\b(?:he|she|they|someone|people|docs?|readme|article) (?:said|says?|told|claims?|wants?)\b",
)
_ONE_OFF = any_pattern(
    r"\b(?:for now|this time|this once|for the moment|right now|temporarily|tonight|tomorrow"
    r"|(?<!from )(?<!decided )(?<!agreed )today|just (?:here|once))\b",
    r"\bfor (?:this|that) (?:one|task|pr|commit|session|change|test|run|file|bug|function|fix"
    r"|case)\b",
)
# A pick from something that only the conversation can name.
_PICK = r"(?:this|that|it|your|option|plan|the (?:first|second|third|last|other|former|latter))\b"
_PREFERENCE = any_pattern(
    rf"\b(?:i|we)(?: \w+ly| much| always| do|'d| would)? prefer (?!{_PICK})",
    r"\b(?:i|we)(?: want|'d like| would like) to avoid (?!th)|^i \w+ly (?:always|never) want ",
    r"^i(?: really)? (?:like|love|hate|dislike|don't like|can't stand|always want|never want) "
    rf"(?!{_PICK}|(?:the|how|what|where|you|an?)\b)(?:\S+ \S|\w+s\b)",
    r"^i(?: really)? (?:hate|don't like|can't stand) (?:it )?when you\b",
    rf"^i don't want (?!(?:{_PICK}|the|to|any|you)\b)(?:\w+ )?\w+s(?:[,.!]|$)",
)
_DECISION = any_pattern(
    r"\b(?:we|i)(?:'ve| have)?(?: \w+ly| all| just)? (?:decided|agreed(?= (?:to|on|that))|chose"
    r"|settled on|standardi[sz]ed on)\b(?! (?:to (?:take|look|check|try|see|ask|dig)\b|with\b|noth"
    rf"|{_PICK}\W*$))",
    rf"\b(?:we|let's|we'll|we will|we're|we are) (?:go|going|went|stick|sticking) with (?!{_PICK})",
    r"^(?:we(?:'re| are|'ve| have|'ll| will)? (?:switch|migrat)\w*(?: [\w.-]+){0,5}"
    r"|(?:let's |please )?switch(?: from \S+)?) to "
    rf"(?!(?:{VERB}|the|an?|another|my)\b|{_PICK})"
    r"(?!.*\b(?:branch|directory|folder|tab|mode|main|master|file|task)\b)",
    rf"^(?:we'll|we will|we're going to|we are going to|let's) use (?!{_PICK}|the\b)",
    r"^we \w+ed (?!(?:it|this|that)\b).* (?:on purpose|deliberately|intentionally)\b",
)
_SUBJECT = (
    r"^(?!(?:it|this|that|these|those|there|he|she|they|i|you|which|if|when|an?)\b)"
    r"(?!(?:the |my )?(?:bug|error|problem|issue|crash|typo|fix|variable|value|result|failure)\b)"
    r"(?:[\w`'./-]+ ){1,5}"
)
_QUANTITY = r"(?:size|limit|timeout|port|version|ttl|length)"
_ARTIFACT = any_pattern(
    rf"{_SUBJECT}(?:lives?|(?:is|are)(?: kept| stored| documented| located| defined)?"
    r"|can be found) "
    r"(?:in|at|under) `?(?:https?://\S+|[\w.~-]*/[\w./-]*|[\w-]+\.[a-z]{2,4})`?\W{0,3}$"
)
_FACT = any_pattern(
    rf"{_SUBJECT}(?:now )?(?:runs? on|listens? on|(?:is|are) (?:named|called|hosted on|set to)"
    r"|(?:has |have |was )?(?:moved|upgraded|migrated|switched)"
    r"(?: from \S+)? to) (?!(?:none|null|undefined)\b)\S+(?: \S+){0,4}$",
    rf"{_SUBJECT}{_QUANTITY} (?:is |= )?(?:now )?\d\S*(?: \w+){{0,2}}\W{{0,3}}$",
    rf"^(?:i|we)(?:'ve| have)? (?:changed|bumped|raised|lowered|set) (?:\w+ ){{1,4}}{_QUANTITY} "
    r"(?:from \S+ )?to \d\S*(?: \w+)?\W{0,3}$",
)
_OURS = any_pattern(
    r"^(?:this|our) (?:repo\w*|project|codebase|team) (?:uses|doesn't use|requires|targets) \S",
    r"^we (?:don't|do not) (?:use|allow|support|commit|add|write|mock) (?!(?:it|th\w+)\b)",
)
_USES = any_pattern(rf"(?:{_SUBJECT}|^we )(?:now )?uses? (\w[\w-]*)[.,!]?(?: \S+){{0,5}}$")
_OPEN = any_pattern(
    r"\b(?:still (?:need|have) to|haven't|have not|have yet to|not yet) decided?\b",
    r"\b(?:is|are|remains?) (?:still )?(?:an open question|undecided|tbd)\b",
)
_IDENTITY = any_pattern(
    r"^(?:my name is|(?:please )?call me) (?-i:[A-Z])",
    r"^i(?:'m| am| work as) an? (?:[\w-]+ ){0,3}(?:developer|engineer|scientist|designer"
    r"|student)\b",
)
_IN_VIEW = any_pattern(
    r"^(?!no\b|not to\b|we\b)(?:.*\b(?:the|this|that|it|my|those|these)\b|to \w+)",
    r"^(?:not to|don't|do not) \w+ (?:the|this|that|it|any\w*|yet)\b",
)
_CHANGING = any_pattern(
    r"^(?:please |let's )?(?:change|set|bump|raise|lower|switch|migrate|move|upgrade) .+ to [^?]+$",
    r"^(?:you|we) (?:can|may) .+ now\W*$",
)


def mood(sentence: str) -> Kind | None:
    """Return the kind of belief that a sentence states, or None if it states nothing lasting."""
    said = without_reason(spelt_out(sentence))
    if polite := _POLITE.match(said):
        said = said[polite.end() :].rstrip("?")
    unquoted = re.sub(r'"[^"]*"|“[^”]*”|`[^`]*`', '"…"', said)
    if _QUESTION.search(unquoted) or (sentence.endswith("?") and not polite):
        return None
    if _OPEN.search(unquoted):
        return "question"
    if _SUPPOSING.search(unquoted) or _ONE_OFF.search(unquoted):
        return None
    if _PREFERENCE.search(unquoted):
        return "preference"
    if _DECISION.search(unquoted):
        return "decision"
    if is_rule(unquoted):
        return "rule"
    if _IDENTITY.search(said):
        return "identity"
    if _ARTIFACT.search(said):
        return "artifact"
    uses = _USES.search(said)
    chosen = uses and uses[1].lower() in CHOICE_OF
    return "fact" if chosen or _FACT.search(said) or _OURS.search(said) else None


def is_for_now(reminder: str) -> bool:
    """Say whether what a person has to repeat is only about the task in hand."""
    said = spelt_out(reminder)
    return bool(_ONE_OFF.search(said) or (_IN_VIEW.search(said) and not mood(said)))


def changes_something(sentence: str) -> bool:
    """Say whether a sentence gives a new value or lifts a ban, as a one-off order may."""
    return bool(_CHANGING.search(sentence) and not _ONE_OFF.search(sentence))


def kind_of(note: str, otherwise: Kind = "fact") -> Kind:
    """Classify a note that someone asked to have remembered. Even a bare order is then a rule."""
    opening = without_lead_in(note.strip())[:400]
    return mood(opening) or ("rule" if prescribes(spelt_out(opening)) else otherwise)
