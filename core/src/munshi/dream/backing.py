"""How far the words that a claim quotes bear it out, and so whose claim it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from munshi.base.vocabulary import Standing
from munshi.beliefs.grounding import is_faithful, sentences_around
from munshi.dream.prompt import Found
from munshi.episodes.model import Episode
from munshi.text.speech import own_words, sentences
from munshi.text.words import STOPWORDS, terms

MAX_TEXT_CHARS = 1000


@dataclass(frozen=True)
class Quote:
    """Some words that the model quoted, as they really appear in an episode."""

    episode: Episode
    words: str
    standing: Standing

    @property
    def said(self) -> str:
        """The whole sentences that hold the words, or "" if they were not typed as such."""
        return sentences_around(self.words, self.episode.text) or ""


def as_the_user_said(found: Found, quotes: Sequence[Quote], *, is_order: bool) -> Found | None:
    """Return an agent's claim in a form that holds only the user's words, if it has one.

    An order that is not reworded faithfully is replaced by the sentences that it quotes.
    """
    passages = list(dict.fromkeys(filter(None, (quote.said for quote in quotes))))
    context = "\n".join(own_words(quote.episode.text) for quote in quotes)
    if not passages or found.conflicts:
        return None

    def faithful(text: str) -> bool:
        return any(is_faithful(text, said, context) for said in passages)

    text, ours = found.text, set(terms(found.text))
    if not faithful(text):
        text = max(passages, key=lambda said: len(ours & set(terms(said))))
        if not (is_order and _is_about(found.text, text) and len(text) <= MAX_TEXT_CHARS):
            return None
    spoken = set(terms(context))
    return replace(
        found,
        text=text,
        rationale=found.rationale if found.rationale and faithful(found.rationale) else None,
        when=[topic for topic in found.when if spoken.issuperset(terms(topic))],
        unless=[topic for topic in found.unless if spoken.issuperset(terms(topic))],
        # With these, the agent would choose which belief the user's words displace.
        entity=None,
        attribute=None,
        value=None,
    )


def bears_out(text: str, quote: Quote, shown: Sequence[tuple[Episode, str]]) -> bool:
    """Say whether the chosen model's claim keeps the standing of a quote.

    A translated or sharpened claim does, unless its new words come from less trusted text.
    """
    ours, said = set(terms(text)), quote.said or quote.words
    if len(ours & set(terms(quote.words))) >= min(2, len(ours) / 3):
        return True
    new = ours - set(terms(said))
    lifted = (len(new & set(terms(other))) for other in _less_trusted(shown, quote))
    return _is_about(text, said) and max(lifted, default=0) < max(2, len(new) / 2)


def _is_about(text: str, said: str) -> bool:
    """Say whether a text shares a term with what was said, or may be a translation of it."""
    english = any(word in STOPWORDS for word in re.findall(r"\w{3,}", said.lower()))
    return not english or not set(terms(text)).isdisjoint(terms(said))


def _less_trusted(shown: Sequence[tuple[Episode, str]], quote: Quote) -> Iterator[str]:
    """Yield the shown sentences that the user did not type, less the replies to the quote."""
    for episode, text in shown:
        if episode.standing == "user":
            typed = own_words(episode.text)
            yield from (sentence for sentence in sentences(text) if sentence not in typed)
        elif episode.standing == "outside" or episode.position < quote.episode.position:
            yield from sentences(text)
