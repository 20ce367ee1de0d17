"""The ways in which a person asks outright for something to be kept."""

import re

from munshi_rules.patterns import any_pattern

_REMEMBER_ABROAD = (
    "merke? dir|denk daran|souviens-toi|retiens|rappelle-toi|recuerda|lembre(?:-se)?|lembra"
    "|ricorda(?:ti)?|onthoud|запомни(?:те)?|请?记住|請?記住|覚えて(?:おいて)?(?:ください)?"
    "|기억해(?: ?줘| ?주세요)?|याद रख(?:ो|ना|ें)"
)
REMEMBER = re.compile(
    r"(?:^|(?<=[.!?,] ))[ \t]{0,9}(?:(?:please|and|also|oh|ok|now),? ){0,3}"
    r"(?:(?:remember|memori[sz]e|don['’]t forget)(?P<this> this| that| the following)?"
    rf"(?: for (?:later|next time))? ?(?:[:：—–]|- )|remember this[,.]"
    rf"|(?:{_REMEMBER_ABROAD}) ?[:：]"
    # "Remember that bug we fixed" recalls something, and tells nothing.
    r"|(?P<clause>(?:remember|keep in mind|don['’]t forget) that "
    r"(?!(?!(?:in|on|at|for|when|here|now)\b)(?:\w+ ){1,2}(?:we|you|i|from)\b)"
    rf"|(?:{_REMEMBER_ABROAD}),? (?:dass|que|che|dat|что|कि) ))\s*",
    re.IGNORECASE | re.MULTILINE,
)
HENCEFORTH_ABROAD = any_pattern(
    r"(?:(?:ab (?:jetzt|sofort)|von (?:nun|jetzt) an|désormais|dorénavant|vanaf nu|d['’]ora in poi"
    r"|[àa] partir de (?:maintenant|ahora|agora)|de (?:ahora en adelante|agora em diante)|отныне"
    r"|с этого момента|впредь|अब से|앞으로는?|이제부터는?)[, ]|从现在(?:开始|起)|從現在(?:開始|起)"
    r"|从今以后|今後は|これからは)[^?？]{4,}",
)
_RULE_FILE = r"(?:rules?|guidelines?|@?[\w.-]+\.mdc|@?(?:claude|agents|gemini)\.md)"
_SAYING = r"(?:specif(?:y|ies|ying)|say(?:s|ing)?|stat(?:e|es|ing)|mentions?|record|make sure|note)"
_OURS = r"(?:an?|the|that|this|new|me|my|our|to|in|cursor|claude|global|project|standing|@\S+)"
# What follows one of these is the rule, unless it says what a rule of some program does.
RULE_REQUEST = any_pattern(
    rf"(?<!n't )(?<!not )(?<!did you )\b(?:add|create|make|write|update|improve|put)(?: {_OURS})* "
    rf"{_RULE_FILE}(?: rule)?(?:(?: that| to| but| and)? {_SAYING}(?: that| to)?| that|:) "
    r"(?!(?:this|that|these|it|what|how|talks|covers|describes|explains|captures|allows|blocks"
    r"|checks|flags|forbids|matches|rejects|requires|validates)\b)(?=\S+ \S+ \S)",
    rf"\bmake sure (?:the|that) {_RULE_FILE} {_SAYING} that ",
    r"^(?:note that )?as a (?:general )?rule,? ",
)
REMINDER = any_pattern(
    r"\b(?:i(?:'ve| have)?(?: already)? told you|(?:as|like) i (?:said|told you)"
    r"|i keep (?:telling you|saying))(?: (?:before|already|earlier|twice))?(?: that)?[,:]? ",
    r"\bhow (?:many times|often) (?:do|must|will) i (?:have to |need to )?\w+ \w+[,:?] ",
    r"^(?:once |yet )?again: ",
)
