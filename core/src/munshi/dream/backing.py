"""How far the words that a claim quotes bear it out, and so whose claim it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from munshi.base.vocabulary import Standing
from munshi.beliefs.grounding import can_stand_for, is_about, sentences_around
from munshi.dream.prompt import Found
from munshi.episodes.model import Episode
from munshi.text.speech import own_words, sentences
from munshi.text.words import terms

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
    """Return an agent's claim in the user's own sentences, if those can stand for it."""
    passages, ours = filter(None, (quote.said for quote in quotes)), set(terms(found.text))
    said = max(passages, key=lambda passage: len(ours & set(terms(passage))), default="")
    if found.conflicts or not (said and can_stand_for(found.text, said, is_order=is_order)):
        return None
    # With any of these, the agent would choose where the user's words hold, or what they displace.
    chosen = dict.fromkeys(("rationale", "entity", "attribute", "value"))
    return replace(found, text=said, when=[], unless=[], **chosen)


def bears_out(text: str, quote: Quote, shown: Sequence[tuple[Episode, str]]) -> bool:
    """Say whether the chosen model's claim keeps the standing of a quote.

    A translated or sharpened claim does, unless its new words come from less trusted text.
    """
    ours, said = set(terms(text)), quote.said or quote.words
    if len(ours & set(terms(quote.words))) >= min(2, len(ours) / 3):
        return True
    new = ours - set(terms(said))
    lifted = (len(new & set(terms(other))) for other in _less_trusted(shown, quote))
    return is_about(text, said) and max(lifted, default=0) < max(2, len(new) / 2)


def _less_trusted(shown: Sequence[tuple[Episode, str]], quote: Quote) -> Iterator[str]:
    """Yield the shown sentences that the user did not type, less the replies to the quote."""
    for episode, text in shown:
        if episode.standing == "user":
            typed = own_words(episode.text)
            yield from (sentence for sentence in sentences(text) if sentence not in typed)
        elif episode.standing == "outside" or episode.position < quote.episode.position:
            yield from sentences(text)
