"""What a belief's own words say about the projects in which it holds."""

import re
from dataclasses import replace

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.commands import State
from munshi.beliefs.model import Claim
from munshi.text.speech import sentences

_PLACE = r"(?:project|repo|repository|codebase)"
_PLACES = r"(?:projects|repos|repositories|codebases)"
_MINE = (
    rf"(?:(?:all|any|each|every one)(?: of)? my {_PLACES}"
    rf"|(?:all|any|each|every) (?:{_PLACE}|{_PLACES}) (?:of mine|(?:that )?I work (?:on|in)))"
)
# Further into a sentence, "all projects" may well be those of one workspace.
_OPENS = re.compile(
    r"(?:(?:and|also|ok|okay|please|remember|note|rule|from now on|going forward)\b[,:]? "
    r"(?:that )?)*(?:in|for|on|across) "
    rf"(?:{_MINE}(?:[,:]| -| (?=always|never|do|please|use|I\b))"
    rf"|(?:all {_PLACES}|(?:every|any) {_PLACE})[,:])",
    re.IGNORECASE,
)
_CLOSES = re.compile(rf"\b(?:in|for|on|across) ({_MINE})[.!]*$", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|never|avoid|dont|\w+n['’]t)\b", re.IGNORECASE)
_EXCEPTION = re.compile(r"\b(?:except|but (?:not|this)|apart from|other than)\b", re.IGNORECASE)
_THIS_PLACE = re.compile(rf"\bthis {_PLACE}\b", re.IGNORECASE)


def widened(said: State, words: str) -> State:
    """Make a statement global if the user's own words, on which it rests, say that it is."""
    if said.by.standing != "user" or said.claim.kind == "identity" or not _says_everywhere(words):
        return said
    return replace(said, scope=GLOBAL, by=replace(said.by, everywhere=True))


def _says_everywhere(words: str) -> bool:
    """Say whether each sentence states outright that it is for all of the speaker's projects."""
    said = list(sentences(words))
    return bool(said) and all(map(_is_for_all, said))


def stays_home(belief: Claim) -> bool:
    """Say whether a belief is kept from other projects: it retells a session, or names its own."""
    return belief.kind == "summary" or bool(_THIS_PLACE.search(belief.text))


def _is_for_all(sentence: str) -> bool:
    if _EXCEPTION.search(sentence):
        return False
    if _OPENS.match(sentence):
        return True
    closing = _CLOSES.search(sentence)
    # "Don't do it in all my projects" may mean that it is fine in some.
    return bool(closing and (closing[1].lower().startswith("any") or not _DENIAL.search(sentence)))
