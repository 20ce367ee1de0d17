"""Patterns of English that several modules share."""

import re

from munshi_rules.lexicon import VERBS


def any_pattern(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


VERB = f"(?:{'|'.join(sorted(VERBS, reverse=True))})"
HENCEFORTH = r"(?:from (?:now|here) on\w*|(?:going|moving) forward|in (?:the )?future|henceforth)"
_MINE = r"(?:all|any|each|every) (?:(?:of )?my (?:projects|repos\w*)[,:]?|(?:project|repo\w*)[,:])"
FOR_ALL = re.compile(rf"^(?:in|for|on|across) {_MINE} ", re.IGNORECASE)

_LEAD_IN = any_pattern(
    r"(?:[-*•]\s+|\d+[.)]\s+|(?:and|also(?! always)|so|but|just|oh|plus|ok|okay)\b,?\s+"
    r"|(?:ok(?:ay)?|yes|yeah|no|nope|wrong|wait|now|well|right|great|good|actually|additionally|likewise"
    r"|similarly|finally|lastly|first(?:ly)?|second(?:ly)?|next|then|specifically|furthermore"
    r"|moreover|however|anyway|again|hey|hi|thanks|btw|by the way|in addition|fyi|note|important"
    r"|(?:one|another) (?:more |last |other )?thing|heads up|for the record|scra(?:p|tch) that"
    r"|on second thoughts?|correction)\s*[,:!—–-]+\s*)+",
)
_REASON = any_pattern(
    r"(?<!you)(?<!\bus)(?<!\bis)(?<!want)(?<!need)(?<!like)(?<!decided)(?<!agreed)(?<!chose)"
    r"(?:,? (?:because|since|so that|as it|as in|which|otherwise|or else|in order to"
    r"|to (?:maintain|keep|improve|ensure|help|avoid|indicate|make|enhance|distinguish|prevent))"
    r"|[,;] (?:it|that|they)(?:'s|'d| is| are| would| could| will| might))\b",
)
_BARE = re.compile(r"\b(?:(don|doesn|shouldn|can|won)(?=t\b)|(?<!\w )(let)(?=s\b))", re.IGNORECASE)
_RESUMES = re.compile(r", (?:i|we|always|please)\b", re.IGNORECASE)


def spelt_out(sentence: str) -> str:
    """Put in the apostrophes that people leave out, and straighten the curly ones."""
    return _BARE.sub(r"\1\2'", sentence.replace("’", "'").replace("‘", "'"))


def without_lead_in(sentence: str) -> str:
    lead_in = _LEAD_IN.match(sentence)
    return sentence[lead_in.end() :] if lead_in else sentence


def without_reason(sentence: str) -> str:
    """Cut off a trailing reason. A leading one stays: "Now, to keep things tidy, always rebase"."""
    reason = _REASON.search(sentence, 10)
    if not reason or _RESUMES.search(sentence, reason.end()):
        return sentence
    return sentence[: reason.start()]
