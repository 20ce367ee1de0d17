"""Where work stands, for an agent or a person who was not there."""

from collections.abc import Iterator, Sequence
from itertools import islice

from munshi import Belief, Episode, Memory, Reported, substance
from munshi_reports.selection import GUIDELINES
from munshi_reports.sheet import LIMIT, Finding, Group, belief_finding, read_session, sheet, to, why
from munshi_reports.wording import NO_EPISODES, count, minute

_SESSIONS, _SESSIONS_TRIED, _LOOK_BACK, _FAILURES = 3, 20, 400, 3


def handoff(memory: Memory, limit: int = LIMIT) -> Reported:
    beliefs = sorted(memory.beliefs(), key=lambda belief: belief.affirmed, reverse=True)
    active = sorted((b for b in beliefs if b.status == "active"), key=lambda b: not b.pinned)
    doubted = [belief for belief in beliefs if belief.status != "active"]
    rules = sorted(_of(active, "identity", *GUIDELINES), key=lambda b: (not b.pinned, b.priority))
    groups = [
        Group("work", "Where work stopped", list(islice(_work(memory), _SESSIONS))),
        Group("tasks", "To do", list(_tasks(memory))),
        Group("questions", "Open questions", _listed(_of(active, "question"))),
        Group("rules", "Standing rules", _listed(rules)),
        Group("settled", "Settled", _listed(_of(active, "decision", "fact", "artifact"))),
        Group("doubted", "In doubt, so check before relying on them", _listed(doubted)),
    ]
    summary = [NO_EPISODES]
    if any(group.findings for group in groups):
        summary = [f"Handoff for {memory.project.name}, as of {minute(memory.now())}."]
        summary.append("These are records of earlier work. Check them against the code.")
    if waiting := len(memory.inbox()):  # Proposals are unconfirmed, so none is quoted.
        summary.append(f"`munshi inbox` holds {count(waiting, 'proposal')} for the user.")
    return sheet(summary, groups, limit, waiting=waiting)


def _of(beliefs: Sequence[Belief], *kinds: str) -> list[Belief]:
    return [belief for belief in beliefs if belief.kind in kinds]


def _listed(beliefs: Sequence[Belief]) -> list[Finding]:
    return [belief_finding(belief, list(_conditions(belief)), why(belief)) for belief in beliefs]


def _conditions(belief: Belief) -> Iterator[str]:
    if belief.when:
        yield f"Only for: {', '.join(belief.when)}"
    if belief.unless:
        yield f"Not for: {', '.join(belief.unless)}"


def _tasks(memory: Memory) -> Iterator[Finding]:
    for task in memory.tasks():
        text = task.text if task.author == "user" else f"[said by an agent] {task.text}"
        yield Finding([task.id], text, [], [to("tick it off", "todo", "done", task.id[:8])])


def _work(memory: Memory) -> Iterator[Finding]:
    """Yield where each recent session stopped: its last exchange, changed files and failures."""
    for session in memory.sessions()[:_SESSIONS_TRIED]:
        episodes = memory.session(session.id)[-_LOOK_BACK:]
        exchange, failures = _last_exchange(memory, episodes), _still_failing(episodes)
        if not exchange:
            continue
        details = [f"{'Asked' if x.role == 'user' else 'Answered'}: {x.text}" for x in exchange]
        changed = (call for call in reversed(episodes) if call.changed and not call.failed)
        if files := dict.fromkeys(file for call in changed for file in call.files):
            details.append(f"Changed: {', '.join(files)}")
        details += (f"Failed when last run: {_call(call)}" for call in failures)
        branch = session.branch and f"branch {session.branch}"
        text = ", ".join(filter(None, (minute(session.ended), session.agent, branch)))
        ids = [session.id, *(turn.id for turn in exchange + failures)]
        yield Finding(ids, text, details, [read_session(session.id)])


def _last_exchange(memory: Memory, episodes: Sequence[Episode]) -> list[Episode]:
    """Return the last real request and its outcome, without whatever has since been reversed."""
    replies: list[Episode] = []
    for episode in reversed(episodes):
        if episode.role == "assistant":
            replies.append(episode)
        elif episode.role != "user":
            continue
        elif len(substance(episode.text[:400])) < 2:
            # What follows "go on" is more of the work. What follows "thanks" is not.
            replies = [] if "thank" in episode.text[:40].lower() else replies
        elif memory.overturned(episode):
            replies = []
        else:
            return [episode, *(reply for reply in replies[:1] if not memory.overturned(reply))]
    return []


def _still_failing(episodes: Sequence[Episode]) -> list[Episode]:
    latest = {_call(episode): episode for episode in episodes if episode.role == "tool"}
    return [call for call in latest.values() if call.failed][-_FAILURES:]


def _call(episode: Episode) -> str:
    """Return a tool call without its error, which a stranger may have written."""
    return episode.text.partition("\n")[0]
