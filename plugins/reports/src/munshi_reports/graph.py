"""Beliefs, with what they rest on, what they name and what they replaced."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from munshi import Belief, Episode, InputError, Memory, Reported
from munshi_reports.drawing import DRAWINGS, Edge, Node
from munshi_reports.selection import by_entity, matching
from munshi_reports.sheet import Finding, Group, belief_finding, sheet, why
from munshi_reports.wording import NO_BELIEFS, brief, count, day, label

_LIMIT = 40  # Beliefs. A drawing of many more cannot be read.
_QUOTES = 3  # For each belief: the latest.


def graph(memory: Memory, about: str = "", limit: int = _LIMIT, format: str = "") -> Reported:
    if format and format not in DRAWINGS:
        raise InputError(f"a graph has no {format!r} form.", hint="Choose mermaid or dot.")
    beliefs = [belief for belief in memory.beliefs(all=True) if belief.status != "forgotten"]
    beliefs = matching(beliefs, about) if about else beliefs
    shown = _by_importance(beliefs)[: limit or None]
    nodes, edges = _linked(shown, memory.evidence(shown))
    shape = {"nodes": list(map(asdict, nodes.values())), "edges": list(map(asdict, edges))}
    summary = [f"{count(len(shown), 'belief')} and {count(len(edges), 'link')}."]
    if left := len(beliefs) - len(shown):
        summary.append(f"{left:,} more are left out: narrow it with `--about`, or use `--limit 0`.")
    group = Group("beliefs", "Beliefs", list(_findings(shown, nodes, edges)))
    findings = sheet(summary if shown else [NO_BELIEFS], [group], 0, left_out=left, **shape)
    if not format:
        return findings
    lines = list(DRAWINGS[format](list(nodes.values()), edges, " ".join(summary)))
    return Reported(findings.data | {format: "\n".join(lines)}, lines)


def _by_importance(beliefs: Sequence[Belief]) -> list[Belief]:
    """Order beliefs by importance, each followed by its rivals and its predecessors."""
    known, replaced = {b.id: b for b in beliefs}, defaultdict[str | None, list[Belief]](list)
    for belief in beliefs:
        replaced[belief.superseded_by].append(belief)
    pending = sorted(beliefs, key=lambda b: (not b.ended, b.pinned, b.importance, b.affirmed))
    ordered: dict[str, Belief] = {}
    while pending:
        if (belief := pending.pop()).id not in ordered:
            ordered[belief.id] = belief
            pending += replaced[belief.id] + [known[id] for id in belief.rivals if id in known]
    return list(ordered.values())


def _linked(
    beliefs: Sequence[Belief], episodes: Mapping[str, Episode]
) -> tuple[dict[str, Node], list[Edge]]:
    """Return the nodes and edges for some beliefs, their evidence and their entities."""
    nodes = {each.id: Node(each.id, "belief", label(each), bool(each.ended)) for each in beliefs}
    edges, contested = [], {belief.id for belief in beliefs if belief.status == "contested"}
    for belief in beliefs:
        if belief.superseded_by and belief.superseded_by in nodes:
            edges.append(Edge(belief.superseded_by, "replaces", belief.id))
        rivals = (id for id in belief.rivals if {id, belief.id} <= contested)
        edges += (Edge(belief.id, "contests", rival) for rival in rivals)
        cited = [episodes[item.episode] for item in belief.evidence if item.episode in episodes]
        for episode in cited[-_QUOTES:]:
            said = f"{episode.role}, {day(episode.at)}: {brief(episode.text)}"
            nodes[episode.id] = Node(episode.id, "episode", said)
            edges.append(Edge(belief.id, "rests on", episode.id))
    for name, naming in by_entity(beliefs).items():
        entity = nodes[f"entity:{name}"] = Node(f"entity:{name}", "entity", name)
        edges += (Edge(belief.id, "names", entity.id) for belief in naming)
    return nodes, list(dict.fromkeys(edges))


def _findings(
    beliefs: Sequence[Belief], nodes: Mapping[str, Node], edges: Sequence[Edge]
) -> Iterator[Finding]:
    links, names = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for edge in edges:
        target = nodes[edge.target]
        if target.kind == "entity":
            names[edge.source].append(target.label)
        else:
            links[edge.source].append(f"{edge.relation} {target.id[:8]} {target.label}")
    for belief in beliefs:
        named = [f"names {', '.join(names[belief.id])}"] if names[belief.id] else []
        yield belief_finding(belief, links[belief.id] + named, why(belief))
