"""Whether a prompt looks enough like a correction, preference or decision to ask the agent."""

from munshi import Episode, own_words
from munshi_rules.patterns import HENCEFORTH, any_pattern, spelt_out

_READ_CHARS = 600  # What lasts is nearly always typed before any paste.
_HINT = any_pattern(
    r"^\W*(?:no|nope|wrong|nein|non|нет|不对|違う)\b[,.!:]? (?!problem|worries|need\b)\S+ \S+ \S",
    r"\b(?:that'?s|this is|that is) (?:not (?:right|correct|how|what)|wrong|incorrect)\b",
    rf"\b(?:{HENCEFORTH}|next time|on purpose|by convention|as a rule)\b",
    r"\b(?:you|we|i|should|must|to|please|but|and) (?:always|never)\b",
    r"(?:^|[.!,] )(?:always|never) ",
    r"\bi (?:told|asked) you\b|\bi (?:said|prefer|hate|like (?!option|th))",
    r"\bi(?:'d| would) rather\b",
    r"\b(?:i|we) don't (?:want|like|use)\b|\byou (?:shouldn't|should not|keep|forgot)\b",
    r"\bwhy (?:are|did|do) (?:you|we) (?:still )?(?:using|use|keep)\b|(?:^|[.!,] )stop \w+ing\b",
    r"(?:^|[.!,] |let's |please |can we )(?:use|go with|stick (?:to|with)) (?!the|th\w\w\b|it\b)",
    r"\b(?:add|create|make|update|improve)\b.{0,40}(?:\brule\b|claude\.md|agents\.md)",
    r"\bwe (?:decided|agreed|chose|use|are using|only)\b|\bremember\b",
    r"\b(?:in|for) this (?:repo|project)",
    r"\b(?:immer|niemals|toujours|jamais|siempre|nunca|sempre|всегда|никогда)\b|总是|永远|以后|必ず",
)


def looks_lasting(episode: Episode) -> bool:
    return bool(_HINT.search(spelt_out(own_words(episode.text)[:_READ_CHARS])))
