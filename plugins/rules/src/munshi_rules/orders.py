"""Whether an order is meant for good, or only for the task in hand."""

import re

from munshi_rules.patterns import HENCEFORTH, VERB, any_pattern

_FRONTED = (
    r"(?:(?:when(?:ever)?|for|in|on|before|after|if|as for|regarding|to \w+|as you|(?:every|each"
    r"|any) time)\b[^,:]{0,120}[,:] ?)"
)
_ASKING = (
    r"(?:(?:i|we)(?: also| now| really)?(?: want| need| expect| ask|'d(?: also)? like"
    r"| would(?: also)? like) (?:you|us) to|you (?:should|must|need to|have to|are to|will)"
    r"|we (?:should|must)|let's|(?:(?:make|be) sure|ensure)(?: to| that| you| they)*"
    r"|remember to|don't forget to|try to|pl(?:ease|s|z),?|(?:can|could|will|would) you|also|just)"
)
_WE = r"(?:we(?:'re| are|'ll| will)?(?: now| also| all| only| going to)* )"
_FRONT = rf"(?:{_FRONTED}|{HENCEFORTH}[,:]? ?){{0,3}}"
_OPENING = rf"^{_FRONT}(?:{_ASKING} ){{0,4}}"
_DONT = r"(?:don't|do not|you (?:should not|shouldn't|must not|don't (?:need|have) to))"
_ORDER = any_pattern(rf"{_OPENING}(?:(?:always|never|{_DONT}|only|stop),? )?{VERB}\b(?P<rest>.*)")
_FINITE = re.compile(
    r"(?: \S+){0,3}? (?:is|are|was|were|has|have|takes|runs|lives|uses|needs|happens?|go|goes)\b"
)
# Things in general, such as "wildcard imports". "The imports" are those in front of the speaker.
_NOT_DEFINITE = r"(?!(?:the|th[eo]se|this|that|my|any\w*|some|it|its|an?|other|more|line|option)\b)"
_THINGS = (
    rf"(?:all (?:of )?)?(?:(?:your|our) )?(?:{_NOT_DEFINITE}[\w-]+ ){{0,2}}\w{{2,}}[^\Wsui]s\b"
)
_WORK_STEP = r"(?:commit|push|merge|release|deploy\w*|pr|pull request|task|session|change)"

_ABSOLUTE = any_pattern(
    rf"{_OPENING}{_WE}?(?:always|never) {VERB}\b",
    # With a verb that the lexicon lacks. "Always happy to help" has none.
    rf"{_OPENING}{_WE}?(?:always|never|{_DONT} ever),? (?!\w+(?:ed|ing|[^s]s|py|ful|ble|dy)\b)"
    r"(?!(?:the|an?|in|on|so|too|nice|great|glad|here|fun|welcome|mind|seen|heard|had|has|have"
    r"|been|thought|knew|got|get|see|good)\b)[\w\"]",
    rf"(?:[,;:]|\band|\bbut|\b(?:make sure|ensure)(?: that)? you) (?:always|never) {VERB}\b",
    r"^(?!(?:this|that|it|which|there|like)\b).*\b(?:must|should|shall) (?:always|never)\b"
    r"(?! happen)",
    rf"^(?:{_OPENING}(?:{_DONT} )?{VERB}|no|we don't)\b.*(?:, always|\bever|at all times)\W*$",
    r"^we no longer \w+",
    rf"{_OPENING}(?:avoid|use|keep|prefer)\b.* (?:as much as|where(?:ver)?|whenever) possible\b",
    rf"{_OPENING}(?:{_DONT}|we don't(?: need to)?) {VERB}\b(?! (?:it|th\w+)\b).* any ?more\b",
)
_HABIT = any_pattern(
    rf"^(?:whenever|(?:every|each|any|next) time|if i ask)\b[^,]*(?:,[^,]*)?, "
    rf"(?:{_ASKING} )*{VERB}\b",
    rf"^(?:(?:when|before|after) \w+ing {_NOT_DEFINITE}|when you {VERB} {_THINGS})[^,]*, "
    rf"(?:{_ASKING} )*(?:{_DONT} )?{VERB}\b",
    rf"{_OPENING}{VERB}\b.*\b(?:before|after|with|on|for) (?:every|each) {_WORK_STEP}\b",
)
_CONVENTION = any_pattern(
    r"\b(?:conventions?|rules?|polic(?:y|ies)|standards?|guidelines?)\b[^.]{0,60} is (?:to|that) ",
    r"^(?:in|for) this (?:repo\w*|project|codebase),? (?:we|you|always|never|use|don't)\b",
)
_MANNER = r"(?:use|name|start|begin|end|prefix|suffix|indent|keep|spell)"
_LITERAL = r"""['"`“]"""
# These have no word such as "always", so they are rules only if they point at nothing in view.
_GENERAL = any_pattern(
    rf"{_OPENING}(?:{_DONT} (?!go|start|wait|try){VERB}|stop \w+ing|avoid)(?: \w+ to| to)? "
    rf"(?:{_THINGS}|(?:\w+ )?(?:to|on|into) (?:main|master)\b|(?:main|master)\b)",
    rf"^{_FRONT}no (?:more )?(?:{_THINGS}|\w+) (?:in|on|for) {_THINGS}\W*$",
    rf"{_OPENING}(?:use|prefer) {_NOT_DEFINITE}.*(?:\b(?:instead of|rather than)|(?:,| and) not) ",
    rf"^(?:[\w-]+ ){{1,4}}(?:must|should) {VERB} .*, not \w",
    rf"^(?:i|we)(?: want|'d like| would like) you to (?:use|keep) {_THINGS}",
    rf"^(?:please )?use (?:an? )?{_NOT_DEFINITE}\S+(?: \S+)? "
    rf"(?:for (?:all|\w+ing|{_THINGS})|everywhere)\b",
    rf"^(?:(?:as )?for|when \w+ing) {_THINGS}[^,]*, (?:{_ASKING} )*"
    rf"{_WE}?(?:\w+ly )?{_MANNER}\b",
    rf"{_OPENING}{_WE}?(?:{_MANNER}|start \w+ing) {_THINGS}.* with .*{_LITERAL}",
    rf"^(?:i want {_THINGS} to|{_THINGS} (?:must|should)) (?:{_MANNER}|be (?:in|named|under))\b",
    rf"^{_THINGS} (?:go|belong) (?:in|into|under) ",
    r"^(?:please )?(?:ask|remember to|(?:make|be) sure to)\b.* "
    r"(?:when|before|after) \w+ing\b(?! the)",
    r"^(?:every|no) \w+(?: \w+)? must\b",
    r"^one [\w/ -]{2,30} per (?:file|commit|pr|module|test)\b",
)
_POINTING = any_pattern(
    r"\b(?:this(?! repo| project| codebase)|that(?! they| you| all)|these|those|it|here|there"
    r"|above|below|yet|else|anything|either|first|just|only)\b",
)
_WISH = any_pattern(
    rf"(?:^|, )(?:{HENCEFORTH},? )?(?:{_ASKING} |{_WE}|(?:{_DONT} |only )?{VERB}\b)",
    rf"^{HENCEFORTH},? no \w",
    r"\b(?:should|must|will|are to|want|need)\b",
)
_PLAN = re.compile(r"\bin (?:the )?future\b(?!,? (?:please|you|always|never|don't|ask))", re.I)
_DUTY = re.compile(rf"\b(?:must|should|shall|(?:always|never) {VERB})\b", re.IGNORECASE)


def is_rule(sentence: str) -> bool:
    """Say whether a sentence plainly lays down a lasting rule."""
    if _ABSOLUTE.search(sentence) or _HABIT.search(sentence) or _CONVENTION.search(sentence):
        return True
    if re.search(HENCEFORTH, sentence, re.IGNORECASE) and _WISH.search(sentence):
        return not (_PLAN.search(sentence) or re.match(r"(?i)(?:this|that|it)\b", sentence))
    return bool(_GENERAL.search(sentence)) and not _POINTING.search(sentence)


def is_order(sentence: str) -> bool:
    """Say whether a sentence is an order. "Release managers are on call" only starts like one."""
    order = _ORDER.match(sentence)
    return bool(order and not _FINITE.match(order["rest"]))


def prescribes(sentence: str) -> bool:
    """Say whether a sentence says what to do, for however long."""
    return is_order(sentence) or bool(_DUTY.search(sentence))
