"""Which words may carry the user's standing when an agent quotes them.

An agent may have read planted text, and even the user's own words can be rearranged into an order
that they never gave. So only their whole sentences are saved as theirs.
"""

import re

from munshi.beliefs.model import plain
from munshi.text.speech import own_words, sentences
from munshi.text.words import STOPWORDS, substance, terms

# Words that a claim needs in order to be a sentence, and that name nothing.
_JOINING = frozenset(
    terms(
        """always never avoid cannot dont ever every instead must only prefer rather use user want
        need make sure keep like decided choose chose chosen option project repo repository"""
    )
)
_REQUEST = re.compile(r"\b(?:can|could|would|will) (?:you|we)\b|\blet['’]?s\b", re.IGNORECASE)
_PICK = re.compile(
    r"\b(?:(?:option|approach|alternative) #?(?:\d|[a-d])|the (?:former|latter)"
    r"|the (?:first|second|third|last) (?:one|option|approach|alternative))\b",
    re.IGNORECASE,
)
_MAX_CHARS = 1000


def sentences_around(quote: str, prompt: str) -> str | None:
    """Return the whole sentences of a prompt that hold a quote, if the user typed them.

    A fragment is never enough, since it may mean the opposite of its sentence.
    """
    own, words = own_words(prompt), plain(quote).replace("’", "'").split()
    pattern = r"\s+".join(re.escape(word).replace("'", "['’]") for word in words)
    found = re.search(pattern, own, re.IGNORECASE) if words else None
    if not found:
        return None
    spans, end = [], 0
    for sentence in sentences(own):
        start = own.index(sentence, end)
        end = start + len(sentence)
        if start < found.end() and found.start() < end:
            spans.append((start, end))
    start, end = (spans[0][0], spans[-1][1]) if spans else (0, 0)
    return own[start:end] if spans and own[start:end] == prompt[start:end] else None


def can_stand_for(claim: str, said: str, *, is_order: bool) -> bool:
    """Say whether the user's sentences make sense on their own, in place of an agent's claim.

    They must name most of what it names. For an order, which would otherwise wait in the inbox,
    it is enough that they have some substance and are about the same thing. Sentences that pick
    from the agent's offers must name all of it, since the offers are not saved with them.
    """
    if plain(claim) == plain(said):
        return True
    if len(said) > _MAX_CHARS or (said.endswith(("?", "？")) and not _REQUEST.search(said)):
        return False
    ours, theirs = named_by(claim), named_by(said)
    if _PICK.search(said):
        return bool(ours) and ours <= theirs
    shared = len(ours & theirs)
    if shared and 2 * shared >= len(ours):
        return True
    return is_order and (shared >= 2 or (len(theirs) > 2 and is_about(claim, said)))


def is_about(text: str, said: str) -> bool:
    """Say whether a text shares a term with what was said, or may be a translation of it."""
    english = any(word in STOPWORDS for word in re.findall(r"\w{3,}", said.lower()))
    return not english or not set(terms(text)).isdisjoint(terms(said))


def named_by(text: str) -> set[str]:
    """Return the terms of a text that name something."""
    return substance(text) - _JOINING
