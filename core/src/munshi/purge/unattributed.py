"""Finding what agents saved with their tools, which names no session and no agent."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.caller import Caller
from munshi.episodes.model import EpisodeRecorded
from munshi.purge.phrases import folded
from munshi.purge.selection import Selection
from munshi.purge.tombstones import DISTINCTIVE_CHARS
from munshi.purge.tracing import Trace
from munshi.store.log.envelope import Event, Record
from munshi.store.store import Store
from munshi.tasks.projection import TaskAdded

_MARGIN = timedelta(hours=1)  # An agent works on after the last turn that was recorded.


class _Said(NamedTuple):
    at: datetime
    project: str
    text: str
    selected: bool


def saved_during(
    caller: Caller, store: Store, selection: Selection
) -> Iterator[tuple[Record, bool]]:
    """Yield what agents saved in a selected session's project and period, with whether it is tied.

    It is tied if selected turns, and no others, held its words just before. Its time alone proves
    nothing, because an agent with no hooks may have been at work too.
    """
    if not (selection.sessions or selection.agents):
        return
    sources = Selection(sessions=selection.sessions, agents=selection.agents)
    projects = {scope: project.id for project in caller.projects() for scope in project.scopes}
    decode = Trace(sources, store.codec).decode
    turns, saved = list[_Said](), list[tuple[Record, Event | None, str]]()
    periods: dict[tuple[str, str], tuple[datetime, datetime]] = {}
    for record in store.log.scan():
        if isinstance(event := decode(record), EpisodeRecorded):
            at, project = record.at, projects.get(record.scope, record.scope)
            turns.append(_Said(at, project, event.text, bool(sources.reason(record, event))))
            if turns[-1].selected:
                start, end = periods.get((project, event.session), (at, at))
                periods[project, event.session] = min(start, at), max(end, at)
        elif words := _saved_words(event):
            saved.append((record, event, folded(words).rstrip(".!。")))
    for record, event, words in saved:
        at, project = record.at, projects.get(record.scope, record.scope)
        if any(
            project in (place, GLOBAL) and start - at <= _MARGIN and at - end <= _MARGIN
            for (place, _), (start, end) in periods.items()
        ):
            since = at - _MARGIN
            before = (t for t in turns if since <= t.at <= at and project in (t.project, GLOBAL))
            holders = {turn.selected for turn in before if words in folded(turn.text)}
            # To take an edit would take the belief, which somebody else may have stated.
            distinctive = len(words) >= DISTINCTIVE_CHARS and not isinstance(event, e.BeliefEdited)
            yield record, distinctive and holders == {True}


def _saved_words(event: Event | None) -> str:
    """Return the words of a belief, proposal or task that an agent wrote and that cites no turn."""
    match event:
        case TaskAdded(author="agent"):
            return event.text
        case e.BeliefStated(author="agent") | e.BeliefEdited(by_user=False) if not event.evidence:
            return "" if event.claim.kind == "summary" else event.claim.text
        case e.ProposalMade():
            return next(filter(None, (_saved_words(c.event) for c in event.changes)), "")
    return ""
