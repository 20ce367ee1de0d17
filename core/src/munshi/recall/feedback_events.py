"""The events in which a person says what they make of recall."""

from munshi.store.log.envelope import Event


class MarkedUnhelpful(Event, frozen=True, kw_only=True, tag="recall.marked-unhelpful.v1"):
    """A person asked that the subject, an episode or one wording of a belief, be told no more."""

    version: str = ""  # For a belief, the `Belief.version` of that wording.

    def without_words(self) -> Event:
        return self
