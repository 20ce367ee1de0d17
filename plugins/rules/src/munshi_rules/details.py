"""Filling in the details of a claim from its wording. What is already there stays."""

import re
from typing import Any

from msgspec.structs import replace

from munshi import Claim
from munshi_rules.frames import NOT_ASSERTIONS, Firmness, frame_of
from munshi_rules.lexicon import CHOICE_OF
from munshi_rules.patterns import any_pattern

_MAX_NAMES = 12
_FILE = re.compile(
    r"(?<![\w/:.@-])(?:\./)?((?:[\w.-]+/)+[\w.-]*\w|[\w.-]*\w\.[a-z]{1,5}\b|\w+file)"
)
_ENTITY = re.compile(
    r"`([^`\s]{2,60})`|\b([a-z]+_\w+|[A-Za-z][a-z]+[A-Z]\w*)\b|(?<=[a-z,] )([A-Z]\w+)"
)
_RATIONALE = re.compile(r"\b(?:because|so that|in order to) (.{5,300}?)\.?$", re.IGNORECASE)
_TOPIC = (
    r"(?:when |while |for |in |during )(?:we're |you're |i'm |writing )?([a-z -]{3,40}?)(?=[,.;]|$)"
)
_UNLESS = re.compile(rf"\b(?:except|but not) {_TOPIC}", re.IGNORECASE)
_ONLY = re.compile(rf"\bbut only {_TOPIC}", re.IGNORECASE)
_PROSE = any_pattern(
    r"^(?:when (?:writing|drafting|editing)|for|in) (?:my |our |an? )?"
    r"((?:(?:blog posts?|e-?mails?|essays?|articles?|announcements?|newsletters?|marketing copy)"
    r"(?:,? (?:and|or) |, )?)+)",
)
_CATEGORIES = {
    "security": r"secrets?|passwords?|credentials?|tokens?|encrypt\w*|sanitiz\w+|\.env",
    "git": r"commit\w*|branch\w*|push\w*|rebas\w+|merg\w+|pull requests?",
    "testing": r"tests?|testing|pytest|coverage|mocks?|fixtures?",
    "style": r"nam(?:es?|ing)|prefix|suffix|indent\w*|tabs|quotes|comments?|docstrings?|format\w*",
}


def annotate(claim: Claim) -> Claim:
    text = claim.text[:2000]
    named = ["".join(groups) for groups in _ENTITY.findall(text)]
    named += [word for word in re.findall(r"[\w-]+", text) if word.lower() in CHOICE_OF]
    prose = _PROSE.match(text)
    forbids = frame_of(text).negated  # "Never commit secrets.env" holds without that file too.
    found: dict[str, Any] = {
        "files": () if forbids else tuple(dict.fromkeys(_FILE.findall(text)))[:_MAX_NAMES],
        "entities": tuple(dict.fromkeys(named))[:_MAX_NAMES],
        "rationale": next(iter(_RATIONALE.findall(text)), None),
        "unless": _topics(_UNLESS.findall(text)),
        "when": _topics([*_ONLY.findall(text), *(prose.groups() if prose else ())]),
    }
    if claim.kind in ("rule", "preference"):
        fitting = (
            n for n, words in _CATEGORIES.items() if re.search(rf"\b(?:{words})\b", text, re.I)
        )
        found["category"] = next(fitting, None)
    if not (claim.entity or claim.attribute or claim.value) and claim.kind not in NOT_ASSERTIONS:
        found |= _slot(claim.text)
    return replace(claim, **{name: found[name] for name in found if not getattr(claim, name)})


def _topics(phrases: list[str]) -> tuple[str, ...]:
    parts = (part.strip() for phrase in phrases for part in re.split(r",|\b(?:and|or)\b", phrase))
    return tuple(filter(None, parts))


def _slot(text: str) -> dict[str, str]:
    """Return the entity, attribute and value, if the text clearly sets exactly one value."""
    frame = frame_of(text)
    values = [word for word in frame.words if word.kind and word.firmness is Firmness.FIRM]
    if len(values) != 1 or frame.negated or frame.adds:
        return {}
    subject = " ".join(word.text for word in frame.words if word not in values)
    ((value, attribute, _),) = values
    if not subject and attribute in ("number", "name", "version"):
        return {}
    return {"entity": subject or "project", "attribute": attribute, "value": value}
