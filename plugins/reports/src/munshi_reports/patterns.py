"""Beliefs that have held steady, and might deserve a wider place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from munshi import Belief, Memory, Relation, Reported
from munshi_reports.drafts import bullet, by_name, document, escaped, pick
from munshi_reports.likeness import Likeness
from munshi_reports.selection import GUIDELINES, by_entity
from munshi_reports.sheet import LIMIT, Finding, Group, belief_finding, sheet, to
from munshi_reports.wording import count, label, mentions

_SESSIONS, _CLUSTER, _STEADY_DAYS = 3, 3, 7
_NONE = (
    f"No pattern yet. It takes one rule in two projects, a preference said in {_SESSIONS} "
    f"sessions, or {_CLUSTER} beliefs on one subject that have stood for {_STEADY_DAYS} days."
)


class _Topic(NamedTuple):
    title: str
    beliefs: Sequence[Belief]


def patterns(memory: Memory, limit: int = LIMIT, draft: str = "") -> Reported:
    active = [belief for belief in memory.beliefs() if belief.status == "active"]
    topics = by_name(_topics(active, memory.now()), lambda topic: topic.title)
    if draft:
        return document(draft, list(_page(pick(topics, draft, "patterns"))))
    groups = [
        Group("global", "Might hold in every project", list(_shared(memory, active))),
        Group("identity", "Might be part of who you are", list(_habits(memory, active))),
        Group("pages", "Might be a page in your notes", [_offer(*item) for item in topics.items()]),
    ]
    found = sum(len(group.findings) for group in groups)
    summary = f"{count(found, 'pattern')}. Nothing changes unless you run a command below."
    return sheet([summary if found else _NONE], groups, limit)


def _shared(memory: Memory, beliefs: Sequence[Belief]) -> Iterator[Finding]:
    """Find rules that another project has too, that none contradicts, and that are not global."""
    here, others = memory.project, dict[Belief, str]()
    for project in memory.projects():
        if project.id not in here.scopes:
            theirs = _guidelines(memory.named(project.id).beliefs())
            others |= {rule: project.name for rule in theirs if rule.scope != "global"}
    ours = _guidelines(beliefs)
    twins, barred = defaultdict[Belief, list[Belief]](list), set[Belief]()
    for one, other, relation in Likeness(memory, [*ours, *others] if others else []).pairs():
        if relation is not Relation.SAME or "global" in (one.scope, other.scope):
            barred |= {one, other}
        elif one not in others and other in others:
            twins[one].append(other)
    for belief, alike in twins.items():
        if belief not in barred:
            details = [f"In {others[twin]}: {twin.id[:8]} {twin.text}" for twin in alike]
            promote = to("make it global", "promote", belief.id[:8])
            yield Finding([twin.id for twin in (belief, *alike)], label(belief), details, [promote])


def _guidelines(beliefs: Sequence[Belief]) -> list[Belief]:
    kinds = (*GUIDELINES, "identity")
    return [b for b in beliefs if b.kind in kinds and b.status == "active" and b.trust == "user"]


def _habits(memory: Memory, beliefs: Sequence[Belief]) -> Iterator[Finding]:
    """Find unconditional preferences that the user has stated in several sessions."""
    repeated = [b for b in beliefs if b.kind == "preference" and len(b.evidence) >= _SESSIONS]
    episodes = memory.evidence(repeated)
    for belief in repeated:
        cited = filter(None, (episodes.get(item.episode) for item in belief.evidence))
        sessions = len({turn.session for turn in cited if turn.standing == "user"})
        if sessions >= _SESSIONS and not belief.when:
            action = to("make it identity", "edit", belief.id[:8], "--kind", "identity")
            detail = f"You said it in {sessions:,} sessions."
            yield belief_finding(belief, [detail], action, sessions=sessions)


def _topics(beliefs: Sequence[Belief], now: datetime) -> Iterator[_Topic]:
    """Find subjects with several beliefs that have held steady, the largest first."""
    steady = [
        belief
        for belief in beliefs
        if belief.kind not in ("question", "summary")
        and (now - (belief.reworded or belief.at)).days >= _STEADY_DAYS
    ]
    subjects = defaultdict(list, by_entity(steady))
    for belief in steady:
        for name in filter(None, (belief.category, *belief.tags)):
            subjects[name].append(belief)
    seen = set[frozenset[Belief]]()
    for title, about in sorted(subjects.items(), key=lambda item: -len(item[1])):
        if len(cluster := frozenset(about)) >= _CLUSTER and cluster not in seen:
            seen.add(cluster)
            yield _Topic(title, list(dict.fromkeys(about)))


def _offer(name: str, topic: _Topic) -> Finding:
    ids, text = [belief.id for belief in topic.beliefs], f"{len(topic.beliefs):,} on {topic.title}"
    action = to("draft the page", "report", "patterns", "--draft", name)
    return Finding(ids, text, mentions(topic.beliefs), [action], {"name": name})


def _page(topic: _Topic) -> Iterator[str]:
    yield f"# {escaped(topic.title)}"
    for kind in sorted({belief.kind for belief in topic.beliefs}):
        yield from ("", f"## {kind.title()}{'' if kind == 'identity' else 's'}", "")
        yield from (bullet(belief) for belief in topic.beliefs if belief.kind == kind)
