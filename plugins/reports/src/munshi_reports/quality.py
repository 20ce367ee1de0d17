"""Which beliefs need a person's eye."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import datetime

from munshi import Belief, Memory, Relation, Reported
from munshi_reports.likeness import Likeness
from munshi_reports.sheet import LIMIT, Finding, Group, belief_finding, keep_or_retire, sheet, to
from munshi_reports.wording import NO_BELIEFS, count, day, label, mention, mentions

Pair = tuple[Belief, Belief, Relation]

_UNSURE = 0.5
_IDLE_DAYS = 90


def quality(memory: Memory, limit: int = LIMIT) -> Reported:
    beliefs, now = sorted(memory.beliefs(), key=_keep_order), memory.now()
    # A summary is of one moment, so it neither repeats another nor goes out of date.
    claims = [belief for belief in beliefs if belief.kind != "summary"]
    active = [belief for belief in claims if belief.status == "active"]
    pairs, evidence = list(Likeness(memory, active).pairs()), memory.evidence(claims)
    groups = [
        Group("conflicts", "Conflicts", [*_contested(beliefs), *_clashing(pairs)]),
        Group("duplicates", "Likely duplicates", list(_duplicates(pairs))),
        Group("stale", "Stale", list(_stale(claims, now))),
        Group("weak", "Weak evidence", list(_weak(active, now))),
        Group("orphans", "Orphans", list(_orphans(claims, evidence))),
    ]
    flagged = len({i for group in groups for finding in group.findings for i in finding.ids})
    verdict = f"{flagged:,} worth a look" if flagged else "and nothing was found wrong"
    summary = f"{count(len(beliefs), 'belief')}, {verdict}." if beliefs else NO_BELIEFS
    return sheet([summary], groups, limit, beliefs=len(beliefs), flagged=flagged)


def _keep_order(belief: Belief) -> tuple[object, ...]:
    """Return a sort key by which, of two duplicates, the one to keep comes first."""
    lesser = (belief.scope != "global", belief.trust != "user", not belief.pinned)
    return (*lesser, -len(belief.evidence), belief.at)


def _contested(beliefs: Sequence[Belief]) -> Iterator[Finding]:
    contested, shown = {b.id: b for b in beliefs if b.status == "contested"}, set[str]()
    for belief in contested.values():
        if belief.id in shown:
            continue
        rivals = [contested[id] for id in dict.fromkeys(belief.rivals) if id in contested]
        if not rivals:
            yield belief_finding(
                belief, [belief.note or "It was doubted."], *keep_or_retire(belief)
            )
            continue
        ids = [side.id for side in (belief, *rivals)]
        shown.update(ids)
        actions = [to(f"keep {id[:8]}", "confirm", id[:8]) for id in ids]
        yield Finding(ids, label(belief), [f"against {mention(x)}" for x in rivals], actions)


def _clashing(pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Find conflicts that were never weighed, as edits, imports and promotions can leave."""
    for one, other, relation in pairs:
        exception = (one.scope == "global") != (other.scope == "global")
        settled = relation is Relation.UNCLEAR and one.confirmed and other.confirmed
        if relation is Relation.SAME or exception or settled:
            continue
        old, new = sorted((one, other), key=lambda belief: belief.affirmed)
        actions = [
            to("keep the newer", "supersede", old.id[:8], new.id[:8]),
            to("keep the older", "supersede", new.id[:8], old.id[:8]),
        ]
        yield Finding([new.id, old.id], label(new), [f"against the older {mention(old)}"], actions)


def _duplicates(pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Find duplicates. No belief is in two findings, so the merges work in any order."""
    copies, merged = defaultdict[Belief, list[Belief]](list), set[str]()
    for kept, other, relation in pairs:
        asks_alike = (kept.kind == "question") == (other.kind == "question")
        if relation is Relation.SAME and asks_alike and not {kept.id, other.id} & merged:
            copies[kept].append(other)
            merged.add(other.id)
    for kept, others in copies.items():
        ids = [copy.id for copy in (kept, *others)]
        merge = to("keep the first", "merge", *(id[:8] for id in ids))
        details = mentions(others)
        if any((copy.when, copy.unless) != (kept.when, kept.unless) for copy in others):
            details.append("They apply to different topics, and a merge keeps those of the first.")
        yield Finding(ids, label(kept), details, [merge])


def _stale(beliefs: Sequence[Belief], now: datetime) -> Iterator[Finding]:
    for belief in sorted(beliefs, key=lambda belief: (belief.status != "stale", belief.affirmed)):
        if belief.status == "stale":
            yield belief_finding(
                belief, [belief.note or "It was marked so."], *keep_or_retire(belief)
            )
        elif belief.status == "active" and _faded(belief, now):
            detail = f"Last affirmed on {day(belief.affirmed)}; confidence {belief.confidence:.2f}."
            yield belief_finding(belief, [detail], *keep_or_retire(belief))


def _faded(belief: Belief, now: datetime) -> bool:
    return belief.confidence < _UNSURE and (now - belief.affirmed).days >= _IDLE_DAYS


def _weak(beliefs: Sequence[Belief], now: datetime) -> Iterator[Finding]:
    """Find beliefs with no evidence or low confidence. What a person said needs no evidence."""
    for belief in sorted(beliefs, key=lambda belief: belief.confidence):
        doubts = []
        if belief.trust != "user" and not belief.evidence:
            doubts.append("You never said or confirmed it, and it cites nothing.")
        if belief.confidence < _UNSURE and not (belief.confirmed or _faded(belief, now)):
            doubts.append(f"Its confidence is {belief.confidence:.2f}.")
        if doubts and belief.kind != "question":
            yield belief_finding(belief, doubts, *keep_or_retire(belief))


def _orphans(beliefs: Sequence[Belief], present: Container[str]) -> Iterator[Finding]:
    for belief in beliefs:
        gone = belief.evidence and not any(cited.episode in present for cited in belief.evidence)
        if gone and not belief.confirmed:
            detail = "Every episode that it cites is gone, as when an import is undone."
            yield belief_finding(belief, [detail], *keep_or_retire(belief))
