"""Telling an instruction file's descriptions from its rules. What is in doubt is a rule."""

import re

from munshi import Kind
from munshi_instructions.items import Statement

_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_DEMANDS = re.compile(
    r"\b(?:always|never|must|should|shall|do not|don['’]?ts?|avoid|prefer\w*|forbidden|ensure"
    r"|make sure|please|only|required|mandatory|(?:not )?allowed|important|critical|before"
    r"|you|ha(?:ve|s) to|needs? to|instead of|no(?= \w))\b",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"(?:^|[.;:,] +)(?:use|run|keep|write|add|follow|put|check|update|create|ask|read|make|call"
    r"|commit|include|remove|return|treat|leave|wrap|start|stop|set|place|prefix|indent|sign"
    r"|answer|fix|document|handle|split|verify|validate|install|edit|mark|be) (?!\w+:)",
    re.IGNORECASE | re.MULTILINE,
)
_RULE_HEADING = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|practices|polic(?:y|ies)|principles"
    r"|instructions|constraints|workflow|etiquette|naming)\b",
    re.IGNORECASE,
)
_FACT_HEADING = re.compile(
    r"\b(?:stack|technolog\w+|overview|about|architecture|structure|layout|directories|components"
    r"|dependencies|files|glossary|features|background|endpoints|modules|packages|commands)\b",
    re.IGNORECASE,
)
# "Language: Go 1.25", "`api/` - the handlers", or a table.
_LABELLED = re.compile(r"(?:\S+ ){0,3}\S+?(?:: | [-–—] )\S|\|")
_DESCRIBES = re.compile(
    r"(?:(?!\b(?:if|when|that|which|unless)\b)\S+ ){1,6}?"
    r"(?:is|are|uses|contains|lives?|holds|has|runs|provides|consists|supports|listens|depends)\b",
    re.IGNORECASE,
)


def kind_of(statement: Statement) -> Kind:
    """Return "fact" for a statement that describes the project and asks for nothing."""
    text = _CODE.sub("_", statement.text).replace("*", "")
    above = "\n".join(statement.headings).replace("*", "")
    leads = [heading for heading in statement.headings if heading.rstrip("*_").endswith(":")]
    if _DEMANDS.search(f"{above}\n{text}") or _RULE_HEADING.search(above):
        return "rule"
    if any(map(_ORDER.search, (text, *leads))):
        return "rule"
    described = _LABELLED.match(text) or any(map(_DESCRIBES.match, (text, *leads)))
    return "fact" if described or _FACT_HEADING.search(above) else "rule"
