"""Which beliefs were served to agents, which never were, and which should not have been."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from munshi import Belief, Memory, Reported
from munshi_reports.selection import When, Window
from munshi_reports.sheet import LIMIT, Finding, Group, belief_finding, sheet, to, why
from munshi_reports.wording import count, day, mention

_OFTEN = 3


class _Serving(NamedTuple):
    at: datetime
    id: str
    session: str
    briefing: bool


Served = Mapping[str, Sequence[_Serving]]


def recall(memory: Memory, since: When = None, until: When = None, limit: int = LIMIT) -> Reported:
    window, scopes = Window(since, until), memory.project.scopes
    served, chances, tally = defaultdict[str, list[_Serving]](list), [], Counter[str]()
    # Every project's, since a global belief may have been served in any of them.
    for event in memory.replay(types=["recall.served"], since=window.first, until=window.last):
        if not event.body or event.body.get("occasion") == "reset" or event.body.get("late"):
            continue
        briefing = event.body.get("occasion") == "briefing"
        serving = _Serving(event.at, event.batch, event.body.get("audience", ""), briefing)
        items = {item["id"] for item in event.body.get("served", ())}
        for item in items:
            served[item].append(serving)
        if event.scope in scopes and event.body.get("occasion") != "action":
            chances.append(event.at)
            tally.update(briefings=briefing, prompts=not briefing, silent=not (briefing or items))
    beliefs = memory.beliefs(all=True)
    live = [belief for belief in beliefs if not belief.ended]
    groups = [
        Group("corrected", "Corrected after being served", list(_corrected(beliefs, served))),
        Group("often", "Often served", list(_often(live, served))),
        Group("never", "Never served", list(_never(live, served, sorted(chances)))),
    ]
    figures = {name: int(tally[name]) for name in ("briefings", "prompts", "silent")}
    used = sum(belief.id in served for belief in live)
    summary = (
        f"{count(figures['briefings'], 'briefing')} and {count(figures['prompts'], 'prompt')}, "
        f"of which {figures['silent']:,} got nothing. "
        f"{used:,} of {count(len(live), 'belief')} served."
    )
    if not chances:
        when = "in that time" if window.bounded else "yet"
        summary = f"No agent has asked here {when}. `munshi doctor` checks the hooks."
    return sheet([summary], groups, limit, **figures)


def _corrected(beliefs: Sequence[Belief], served: Served) -> Iterator[Finding]:
    known = {belief.id: belief for belief in beliefs}
    for belief in sorted(beliefs, key=lambda b: b.ended or b.reworded or b.at, reverse=True):
        # Neither a merge nor the end of a question makes what was served wrong.
        ended = belief.ended if not belief.merged and belief.kind != "question" else None
        changed = ended or belief.reworded
        before = [use for use in served.get(belief.id, ()) if changed and use.at <= changed]
        if not (changed and before):
            continue
        sessions = count(len({use.session for use in before}), "session")
        fate = f"{belief.status if ended else 'reworded'} on {day(changed)}"
        details = [f"Served {count(len(before), 'time')} in {sessions}, then {fate}."]
        if successor := known.get(belief.superseded_by or ""):
            details.append(f"Now: {mention(successor)}")
        last = to("see what was last told", "recall", "--past", before[-1].id[:8])
        yield belief_finding(belief, details, last, why(belief), served=len(before))


def _often(beliefs: Sequence[Belief], served: Served) -> Iterator[Finding]:
    """Find beliefs served to many prompts. Briefings do not count: each one holds the rules."""
    uses = {b.id: sum(not use.briefing for use in served.get(b.id, ())) for b in beliefs}
    for belief in sorted((b for b in beliefs if uses[b.id] >= _OFTEN), key=lambda b: -uses[b.id]):
        short = belief.id[:8]
        actions = [to("vouch for it", "confirm", short)] if belief.trust != "user" else []
        actions += [why(belief) if belief.pinned else to("put it in every briefing", "pin", short)]
        last = day(served[belief.id][-1].at)
        detail = f"Served to {count(uses[belief.id], 'prompt')}, last on {last}."
        yield belief_finding(belief, [detail], *actions, served=uses[belief.id])


def _never(
    beliefs: Sequence[Belief], served: Served, chances: Sequence[datetime]
) -> Iterator[Finding]:
    for belief in beliefs:
        missed = len(chances) - bisect_left(chances, belief.at)
        if missed and belief.id not in served:
            detail = f"Passed over by {count(missed, 'recall')} since {day(belief.at)}."
            retire = to("retire it", "mark", belief.id[:8], "archived")
            yield belief_finding(belief, [detail], why(belief), retire, chances=missed)
