"""What was recorded, what of it became a belief, and what perhaps should have."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from munshi import InputError, Memory, Reported
from munshi_reports.missed import Missed, RuleFinder
from munshi_reports.selection import When, Window
from munshi_reports.sheet import LIMIT, Finding, Group, belief_finding, sheet, to, why
from munshi_reports.wording import NO_EPISODES, count, day

_COLUMNS = {
    "recorded": "recorded",
    "kept": "in a belief",
    "waiting": "in the inbox",
    "dropped": "text only",
}
"""Each column's heading, by its name in the JSON."""
_REASON = "the capture report found it in an old session"


def capture(
    memory: Memory,
    since: When = None,
    until: When = None,
    limit: int = LIMIT,
    propose: bool = False,
) -> Reported:
    if propose and memory.standing != "user":
        raise InputError(
            "only a person can send missed rules to the inbox, and this comes from an agent.",
            hint="Run the command in a terminal of your own.",
        )
    window, finder, beliefs = Window(since, until), RuleFinder(memory), memory.beliefs(all=True)
    fates = {cited.episode: "waiting" for proposal in memory.inbox() for cited in proposal.evidence}
    fates |= {cited.episode: "kept" for belief in beliefs for cited in belief.evidence}
    roles, seen = defaultdict[str, Counter[str]](Counter), set[str]()
    for episode in memory.episodes():
        if episode.at in window:
            roles[episode.role].update(("recorded", fates.get(episode.id, "dropped")))
            seen.add(episode.id)
            finder.add(episode)
    missed = finder.missed()
    sent = list(_propose(memory, missed[: limit or None])) if propose else []
    kept = [
        belief_finding(belief, [], why(belief))
        for belief in reversed(beliefs)
        if any(cited.episode in seen for cited in belief.evidence)
    ]
    unsent = missed[limit or len(missed) :] if propose else missed
    groups = [
        Group("proposed", "Sent to the inbox", sent),
        Group("missed", "Likely missed rules", list(map(_missed, unsent))),
        Group("kept", "Beliefs made, the latest first", kept),
    ]
    table = {role: {name: row[name] for name in _COLUMNS} for role, row in sorted(roles.items())}
    nothing = "Nothing was recorded here in that time." if window.bounded else NO_EPISODES
    summary = list(_table(table)) if table else [nothing]
    summary += _advice(memory, missed=bool(unsent))
    return sheet(summary, groups, limit, episodes=table)


def _table(roles: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    yield "Episodes  " + "".join(f"{heading:>14}" for heading in _COLUMNS.values())
    for role, row in roles.items():
        yield f"{role:<10}" + "".join(f"{number:>14,}" for number in row.values())
    yield "Text that led to no belief is kept too. Recall and `munshi search` still find it."


def _advice(memory: Memory, *, missed: bool) -> Iterator[str]:
    if not memory.project.capture:
        yield "Capture is off in this project, so nothing new is recorded."
    if unread := memory.status().queued["undreamt"]:
        yield f"No dream has read {count(unread, 'episode')} yet. `munshi dream` does it now."
    if missed:
        yield "Add `--propose` to send the missed rules below to `munshi inbox`."


def _missed(missed: Missed) -> Finding:
    claim, (episode, _) = missed.claim, missed.latest
    detail = f"Said in {count(missed.sessions, 'session')}, last on {day(episode.at)}."
    ids = list(dict.fromkeys([episode.id, *(turn.id for turn, _ in missed.said)]))
    keep = to("keep it", "remember", "--kind", claim.kind, "--", claim.text)
    return Finding(ids, claim.text, [detail], [keep], {"sessions": missed.sessions})


def _propose(memory: Memory, missed: Sequence[Missed]) -> Iterator[Finding]:
    for sentence, kind in {rule.sentence: rule.claim.kind for rule in missed}.items():
        if proposal := memory.proposing(_REASON).remember(sentence, kind=kind).proposal:
            short = proposal.id[:8]
            actions = [to("keep it", "accept", short), to("turn it down", "reject", short)]
            yield Finding([proposal.id], proposal.text, [], actions)
