"""The log's record of when hooks declined to record a session, which imports then leave out."""

import hashlib
from collections.abc import Sequence

from munshi.store.log.envelope import Entry, Event
from munshi.store.projections.contract import Projection, Rows, Table


class SessionDeclined(Event, frozen=True, kw_only=True, tag="import.session-declined.v1"):
    """A hook of this session ran, and the user had told it to record nothing."""

    digest: str
    """A hash of the session's id."""
    milliseconds: int
    """When the hook ran, in milliseconds since 1970."""

    def without_words(self) -> Event:
        return self


def digest_of(session: str) -> str:
    """Hash a session's id as the hook client does."""
    return hashlib.blake2b(session.encode(errors="replace"), digest_size=12).hexdigest()


DECLINED = Table[int]("declined", int)  # Times, by digest and time.


class Declined(Projection):
    """The projection of the times at which each session's hooks declined to record."""

    name = "declined"
    version = 1
    follows = (SessionDeclined,)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for _, event in entries:
            if isinstance(event, SessionDeclined):
                rows.put(DECLINED, (event.digest, event.milliseconds), event.milliseconds)
