"""Where the beliefs that a briefing may need are filed, so that it reads no others."""

from datetime import UTC, datetime, timedelta

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief
from munshi.store.projections.contract import Key, Table

SHORTLIST = Table[str]("shortlist", str)  # Ids, by scope and shelf, the latest affirmed first.
STANDING = "standing"
"""The shelf for what every session gets: identity, rules, and pinned or global beliefs."""
RECENT = {"decision": "settled", "fact": "settled", "question": "open"}
"""The shelves of which a session gets only the latest few, by kind."""
ASIDE = "aside"
"""The shelf for what an upgrade set aside, which the user is told of as a session starts."""

_START, _END = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def shortlist_key(belief: Belief | None) -> Key | None:
    """Return a belief's key in `SHORTLIST`, or None if the start of a session never needs it."""
    if belief is None or not (belief.status in LIVE_STATUSES or belief.set_aside):
        return None
    if belief.set_aside:
        shelf = ASIDE
    elif belief.kind in ("identity", *GUIDELINES) or belief.pinned or belief.scope == GLOBAL:
        shelf = STANDING
    elif belief.kind in RECENT and not belief.when:
        shelf = RECENT[belief.kind]
    else:
        return None
    tie = f"{(belief.at - _START) // _TICK:020}{belief.id}"
    return belief.scope, shelf, (_END - belief.affirmed) // _TICK, tie
