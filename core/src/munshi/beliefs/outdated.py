"""Whether something that was said still holds, going by what has become of beliefs since."""

from functools import cache, partial

from munshi.beliefs.model import Belief
from munshi.beliefs.projection import PROPOSALS, Citation
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.batches import is_undone
from munshi.episodes.model import Episode
from munshi.text.words import terms

_RESTATED = 0.5  # A passage adds little to a belief that quotes this much of it.
# A reply that holds this share of a quote's terms says it again. Less will do where the user has
# changed their mind, since a belief that they only dropped may have been a misreading.
_ECHO_OF_CHANGED, _ECHO_OF_DROPPED = 0.3, 0.8
_FRAMING = frozenset(
    terms("always never use decided agreed switch please now going forward remember prefer want")
)


class OutdatedCheck:
    """Tells whether the words of an episode still hold. It caches, so make one for each read."""

    def __init__(self, reader: BeliefReader) -> None:
        self._reader = reader
        self._citing = cache(reader.citing)  # Each passage asks several times.
        self._is_undone = cache(partial(is_undone, reader.rows))

    def overturns(self, episode: Episode, start: int = 0, end: int | None = None) -> bool:
        """Say whether a span gave rise to a belief that no longer holds, or repeats one."""
        cited = self._citations(episode, start, end)
        if any(self._withdrawn(episode, citation) for citation in cited):
            return True
        if cited or not self._reader.any_ended:
            return False
        words = set(terms(episode.text[start:end]))
        ended = self._reader.ended_with(words)
        return any(self._repeats(episode, words, belief) for belief in ended)

    def undone(self, episode: Episode) -> bool:
        """Say whether an episode came from an import that has been undone."""
        return episode.imported and self._is_undone(episode.batch)

    def overturns_part_of(self, episode: Episode) -> bool:
        """Say whether any words of an episode gave rise to a belief that no longer holds."""
        return any(self._withdrawn(episode, citation) for citation in self._citing(episode.id))

    def overturns_reply_to(self, prompt: Episode, reply: str) -> bool:
        """Say whether a reply answers words of a prompt that no longer hold.

        It does if they were most of the prompt, or if it says them again. The answer to the rest
        of a prompt still holds, as when a line of a pasted log was mistaken for a decision.
        """
        for citation in self._citing(prompt.id):
            if self._withdrawn(prompt, citation):
                quoted = set(terms(citation.quote)) - _FRAMING
                belief = self._reader.get(citation.subject)
                changed = belief is not None and belief.status not in ("forgotten", "archived")
                share = _ECHO_OF_CHANGED if changed else _ECHO_OF_DROPPED
                echoes = len(quoted & set(terms(reply))) >= share * len(quoted)
                if echoes or len(citation.quote) >= _RESTATED * len(prompt.text):
                    return True
        return False

    def restates(self, episode: Episode, start: int = 0, end: int | None = None) -> bool:
        """Say whether a belief quotes so much of a span that it can be served in its place."""
        least = _RESTATED * len(episode.text[start:end])
        cited = self._citations(episode, start, end)
        quoting = (self._reader.get(c.subject) for c in cited if len(c.quote) >= least)
        return any(belief and not belief.set_aside for belief in quoting)

    def _citations(self, episode: Episode, start: int, end: int | None) -> list[Citation]:
        def overlaps(quote: str) -> bool:
            at = episode.text.find(quote)
            return at < (end or len(episode.text)) and at + len(quote) > start

        return [citation for citation in self._citing(episode.id) if overlaps(citation.quote)]

    def _withdrawn(self, episode: Episode, citation: Citation) -> bool:
        """Say whether cited words no longer hold, going by the belief or proposal made of them."""
        rows = self._reader.rows
        if self._is_undone(citation.batch):
            # Undoing a dream says that it misread. Undoing a prompt's own effect takes it back.
            return citation.batch == episode.batch
        if proposal := rows.get(PROPOSALS, citation.subject):
            unreviewed = proposal.status == "waiting" and episode.standing != "user"
            return proposal.status == "rejected" or unreviewed
        belief = self._reader.get(citation.subject)
        if belief is None:
            return False
        reworded = belief.reworded and episode.at <= belief.reworded
        return _reversed(belief) or bool(reworded and belief.text not in citation.quote)

    def _repeats(self, episode: Episode, words: set[str], belief: Belief) -> bool:
        """Say whether words from before a belief ended name its subject and its old value."""
        if not (_reversed(belief) and belief.ended and episode.at <= belief.ended):
            return False
        if belief.kind in ("question", "summary"):
            return False
        old = set(terms(belief.text)) - _FRAMING
        successor = self._reader.get(belief.superseded_by) if belief.superseded_by else None
        if successor is None:
            return len(old & words) >= max(2, 0.8 * len(old))
        new = set(terms(successor.text)) - _FRAMING
        lost, gained = old - new, new - old
        names_old = 2 * len(lost & words) > len(lost) or not lost
        on_subject = 2 * len(old & words) > len(old)
        return names_old and on_subject and not (gained and gained <= words)


def _reversed(belief: Belief) -> bool:
    """Say whether a belief has ended, other than by a merge or by being set aside."""
    return belief.ended is not None and not (belief.merged or belief.set_aside)
