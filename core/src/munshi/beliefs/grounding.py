"""Which wording of a user's statement may carry the user's standing.

An agent may have read planted text, and nothing here can judge meaning. So its rewording counts
only if it is made of the user's own words. Otherwise the user's sentences stand in its place.
"""

import re
from collections.abc import Iterator

from munshi.beliefs.model import plain
from munshi.text.speech import own_words, sentences
from munshi.text.words import substance, terms

# Words that a rewording needs in order to be a sentence, and that name nothing.
_JOINING = frozenset(
    terms(
        """always never avoid cannot dont ever every instead must only prefer rather use user want
        need make sure keep like decided choose chose chosen project repo repository"""
    )
)
_CLAUSE_END = re.compile(
    r"[,;:!?()\n]|\.(?!\w)| [-–—] |\b(?:but|so)\b|(?=\b(?:instead of|rather than)\b)", re.IGNORECASE
)
_DENIAL = re.compile(
    r"\b(?:not|no(?= \S)|never|cannot|\w+n['’]t|dont|doesnt|shouldnt|avoid|stop|without"
    r"|instead of|rather than)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:only|unless|except|if|when(?:ever)?|until|before|after|for now|this time)\b[^,;:]*", re.I
)
_REQUEST = re.compile(r"\b(?:can|could|would|will) (?:you|we)\b|\blet['’]?s\b", re.IGNORECASE)
_VERBATIM = re.compile(r"\S*(?:[|<>$=\\]|://|\w[/@]\w)\S*|(?<!\S)-{1,2}\w\S*")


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


def is_faithful(text: str, said: str, context: str = "") -> bool:
    """Say whether a rewording adds nothing to what was `said`, and drops no denial or condition.

    It may borrow words from `context`, such as the rest of the prompt.
    """
    if plain(text) == plain(said):
        return True
    source, ours = f"{said}\n{context}", set(_stances(text))
    asks = any(s.endswith(("?", "？")) and not _REQUEST.search(s) for s in sentences(said))
    theirs = set(_stances(said))
    spoken = {term for term, _ in theirs}
    borrowed = {stance for stance in _stances(context) if stance[0] not in spoken}
    return (
        not asks
        and bool(ours)
        and ours <= theirs | borrowed
        and all(code.strip("`'\".,()") in source for code in _VERBATIM.findall(text))
        and all(_keeps(text, condition) for condition in _CONDITION.findall(said))
        and (any(term in spoken for term, _ in ours) or len(substance(said)) <= 2)
    )


def named_by(text: str) -> set[str]:
    """Return the terms of a text that name something."""
    return substance(_DENIAL.sub(" ", text)) - _JOINING


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def _stances(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each term that names something, with whether its clause denies it."""
    for clause in _CLAUSE_END.split(text):
        denials = list(_DENIAL.finditer(clause))
        turn = denials[0].start() if denials else len(clause)
        for part, denied in ((clause[:turn], False), (clause[turn:], len(denials) == 1)):
            yield from ((t, denied) for t in terms(_DENIAL.sub(" ", part)) if t not in _JOINING)


def _keeps(text: str, condition: str) -> bool:
    """Say whether a text has a condition's first word, such as "unless", and all its terms."""
    opener = condition.split()[0].lower()
    return opener in text.lower() and set(terms(condition)) - _JOINING <= set(terms(text))
