"""Whether an order is meant for good, or only for the task in hand."""

import re

from munshi_rules.lexicon import MANNER_VERBS, any_of
from munshi_rules.patterns import CONVENTION_TALK, HENCEFORTH, VERB, any_pattern

_FRONTED = (
    r"(?:(?:when(?:ever)?|for|in|on|before|after|if|as for|regarding|to \w+|as you|(?:every|each"
    r"|any) time)\b[^,:]{0,120}[,:] ?)"
)
_ASKING = (
    r"(?:(?:i|we)(?: also| now| really)?(?: want| need| expect| ask|'d(?: also)? like"
    r"| would(?: also)? like) (?:you|us) to|you (?:should|must|need to|have to|are to|will)"
    r"|we (?:should|must)|let's|(?:make|be) sure(?: to| that| you)*|ensure(?: that| you)*"
    r"|remember to|don't forget to|try to|please,?|(?:can|could|will|would) you|also|just)"
)
_WE = r"(?:we(?:'re| are|'ll| will)?(?: now| also| all| only| going to)* )"
_PREAMBLE = (
    rf"(?P<front>(?:{_FRONTED}|{HENCEFORTH}[,:]? ?){{0,3}})(?P<asking>(?:{_ASKING} ){{0,4}})"
)
_ORDER = re.compile(
    rf"(?:^|[:;—] ?|, (?:so|and|but) |\bthat ){_PREAMBLE}(?P<we>{_WE})?"
    r"(?P<stance>(?:always|never(?:,? ever)?|(?:don't|do not)(?: ever)?|only|no longer|stop"
    rf"|you don't (?:need|have) to|refrain from|start),? )?(?P<verb>{VERB}|\w+ing)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_ABSOLUTE = any_pattern(
    # With a verb that the lexicon lacks. "Always happy to help" has none.
    rf"^{_PREAMBLE}(?:always|never) (?!\w+(?:ed|ing|[^s]s|py|ful|ble|dy)\b)"
    r"(?!(?:the|an?|in|on|so|too|nice|great|glad|here|fun|welcome|mind|seen|heard|had|has|been"
    r"|thought|knew|got|good)\b)\w+",
    rf"(?:,|\band|\bbut) (?:always|never) {VERB}\b",
    r"^(?!(?:this|that|it|which)\b).*\b(?:must|should|shall) (?:always|never)\b(?! happen)",
    rf"^(?:{HENCEFORTH},? )no \w+",
    r"^no (?:more )?(?:\w+ )?\w+s (?:in|on|for) (?:\w+ )?\w+s\W*$",
)
# A rule with its subject first: "Commit messages should be short".
_DUTY = any_pattern(
    r"^(?:(?:all|every|no) [\w -]{2,40}|(?!(?:th\w+|it|my|your)\b)(?:[\w-]+ ){0,2}[\w-]+[^s]s) "
    r"(?:must|should|needs? to|has to|have to) (?!(?:pass|work|fail|be (?:fixed|fine|green|ok))\b)"
    r"(?!.*\bnow\b)"
)
_SPELT_OUT = any_pattern(
    r"\b(?:conventions?|rules?|polic(?:y|ies)|standards?|guidelines?)\b[^.]{0,60} is (?:to|that) ",
    r"\b(?:conventions?|polic(?:y|ies)|guidelines?): \w",
)
_WISH = any_pattern(
    rf"\b{_ASKING} ", r"\b(?:should|must|will|are to|want|need|(?:d|would) like)\b", rf"\b{_WE}"
)
_AFFIX = any_pattern(
    r"^(?=.*\b(?:nam(?:e|ing)|prefix|suffix|start|begin|end)).*['\"`‘“](?:\w+_|_\w+)[.,]?['\"`’”]"
)
_OCCASION = any_pattern(
    r"\b(?:whenever|(?:every|each|any) time|at all times|any ?more)\b",
    r"\b(?:before|after|with|on|for|in|across) (?:every|each)\b",
    r"\b(?:in|for|across) (?:all|any) (?:of )?(?:my |our )?(?:projects?|repos?)\b",
)
_COMMENT = any_pattern(r"^(?:this|that|it)\b", r"\b(?:is|are|was|were)\b.*\bby default\b")
_TAKES_GERUND = ("start", "stop", "refrain")
_HABIT = re.compile(
    r"(?:when|before|after) \w+ing\b(?! (?:the|this|that)\b)|if i ask", re.IGNORECASE
)
# Words that point at something in front of the speaker, as a one-off order does.
_POINTING = any_pattern(
    r"\b(?:this|that|these|those|it|here|there|above|below|yet|else|anything|again|now)\b",
    r"^ (?:the|my|your|an?|by|over|with|on|working)\b",
)
_HERE = re.compile(r"\bin (?:this|the) (?:repo\w*|project|codebase)", re.IGNORECASE)
_MANNER = re.compile(any_of(MANNER_VERBS), re.IGNORECASE)
_GENERAL = any_pattern(
    r"\b(?:all|every|any|each|instead of|rather than|over|everywhere|only|names|naming)\b",
    r",? not \w+",
    r"\b(?:for|in|on) (?:\w+ )?\w+(?:s|ing|ion)\b",
)
_FINITE = re.compile(
    r"(?: \S+){0,3}? (?:is|are|was|were|has|have|takes|runs|lives|uses|needs|happens?|go|goes)\b"
)
_ERRAND = re.compile(r"^ \S+ to (?!install|manage|format|run|build)\w+", re.IGNORECASE)


def is_rule(sentence: str, *, near_convention: bool) -> bool:
    """Say whether a sentence lays down a lasting rule.

    `near_convention` means that it or a sentence next to it speaks of conventions.
    """
    unquoted = re.sub(r'"[^"]*"|“[^”]*”|`[^`]*`', '"…"', sentence)
    if _ABSOLUTE.search(unquoted) or _DUTY.search(unquoted):
        return True
    order = _ORDER.search(unquoted)
    wished = bool(order or _WISH.search(unquoted))
    if _AFFIX.search(sentence) and (wished or _SPELT_OUT.search(unquoted)):
        return True
    if CONVENTION_TALK.search(unquoted) and not re.search(r"['\"`]\S+['\"`]", sentence):
        return bool(_SPELT_OUT.search(unquoted))  # Otherwise it only says that there is one.
    if re.search(HENCEFORTH, unquoted, re.I) and not _COMMENT.search(unquoted):
        return wished
    return order is not None and _is_lasting(order, near_convention)


def is_order(sentence: str) -> bool:
    """Say whether a sentence is an order. "Release managers are on call" only starts like one."""
    order = _ORDER.match(sentence)
    if not order or order["we"] or order["verb"].endswith("ing"):
        return False
    return not _FINITE.match(order["rest"])


def _is_lasting(order: re.Match[str], near_convention: bool) -> bool:
    front, asking, rest = order["front"], order["asking"].lower(), _HERE.sub("", order["rest"])
    stance, verb = (order["stance"] or "").lower(), order["verb"].lower()
    if verb.endswith("ing") and not (order["we"] or stance.startswith(_TAKES_GERUND)):
        return False
    if stance.startswith(("always", "never", "no longer")) or "ever" in stance:
        return not verb.endswith("ing") and bool(rest.strip(" .!") or not order["we"])
    if order["we"] and not (near_convention or "now" in order["we"]):
        return False
    if _OCCASION.search(front + rest):
        return not re.match(r" (?:it|this|that)\b", rest)
    if _POINTING.search(rest) or not rest.strip(" .!"):
        return False
    if _HABIT.match(front):
        return True
    if _HABIT.search(rest) and ("sure" in asking or "remember" in asking or verb == "ask"):
        return True
    if verb == "keep" and not re.match(r" (?:\w+ )?\w+s\b", rest):
        return False
    if stance.startswith(("do", "stop", "refrain")):
        return verb not in ("start", "begin", "wait", "bother", "try", "go")
    if not _MANNER.fullmatch(verb) or verb in ("start", "begin", "end") or _ERRAND.match(rest):
        return False
    return bool(
        near_convention
        or _GENERAL.search(stance + rest)
        or "you to" in asking
        or verb in ("avoid", "prefer")
    )
