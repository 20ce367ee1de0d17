"""Sessions, and what the agent was told in each."""

from collections import Counter
from typing import Any

from munshi import Candidate, Episode, Memory, Project
from munshi_monitor.activity import Activity, ServedRecall
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.watch import Watch

_MAX_SESSIONS = 200
_MAX_TURN_CHARS = 2000


class _Session(Arguments):
    project: str
    session: str = ""
    most: int = 60


def sessions(watch: Watch) -> list[Json]:
    """List sessions, the latest first, including those that had a recall but recorded nothing."""
    memory, found = watch.memory(), list[Json]()
    for project in memory.projects():
        rows = {
            session.id: {
                "at": session.ended,
                "agent": session.agent,
                "turns": session.episodes,
                "title": session.title,
            }
            for session in memory.named(project.id).sessions()
        }
        with watch.activity() as activity:
            recalls = _recalls_in(activity, project)
        lines = Counter[str]()
        for recall in recalls:
            name = _session_of(recall, rows)
            rows.setdefault(name, {"at": recall.at, "agent": recall.agent, "turns": 0})
            lines[name] += recall.lines
        about = {"project": project.id, "projectName": project.name}
        found += [row | about | {"id": name, "lines": lines[name]} for name, row in rows.items()]
    return sorted(found, key=lambda row: row["at"], reverse=True)[:_MAX_SESSIONS]


def session(watch: Watch, project: str, session: str, most: int) -> Json:
    """Return the last `most` of a session's turns and of the recalls between them, in order."""
    memory = watch.memory_for_scope(project)
    known = {past.id: past for past in memory.sessions()}
    with watch.activity() as activity:
        recalls = _recalls_in(activity, memory.project)
    entries: list[Episode | ServedRecall] = [t for t in recalls if _session_of(t, known) == session]
    entries += memory.session(session) if session in known else []
    entries.sort(key=lambda entry: entry.position)
    shown = entries[-max(most, 1) :]
    tasks = {task.id: task.text for task in memory.tasks(all=True)}
    return {
        "earlier": len(entries) - len(shown),
        "entries": [
            _recall_entry(memory, entry, tasks) if isinstance(entry, ServedRecall) else _turn(entry)
            for entry in shown
        ],
    }


def _recalls_in(activity: Activity, project: Project) -> list[ServedRecall]:
    return [recall for scope in project.scopes for recall in activity.recalls.get(scope, ())]


def _session_of(recall: ServedRecall, known: dict[str, Any]) -> str:
    """Return a recall's session. A subagent's audience is "PARENT_SESSION/NAME"."""
    parent = recall.audience.rpartition("/")[0]
    return (
        parent if parent and parent in known and recall.audience not in known else recall.audience
    )


def _turn(episode: Episode) -> Json:
    return {
        "role": episode.role,
        "at": episode.at,
        "agent": episode.agent,
        "session": episode.session,
        "text": episode.text[:_MAX_TURN_CHARS],
        "cut": len(episode.text) > _MAX_TURN_CHARS,
    }


def _recall_entry(memory: Memory, recall: ServedRecall, tasks: dict[str, str]) -> Json:
    def line(candidate: Candidate) -> Json:
        # A briefing names the files that were changed by the turn that led to it, with no span.
        text = "The files changed in the last session." if candidate.start < 0 else candidate.text
        return {
            "text": (text or tasks.get(candidate.id, ""))[:_MAX_TURN_CHARS],
            "belief": candidate.id if candidate.version else None,
            "score": candidate.score,
            "parts": candidate.parts,
            "verdict": candidate.verdict,
            "excerpt": candidate.start == 1 and not candidate.end,  # Only its start was quoted.
        }

    full = memory.served(recall.batch)
    lines = {"served": [*map(line, full.served)], "rejected": [*map(line, full.rejected)]}
    return recall._asdict() | lines


ENDPOINTS: Endpoints = {
    "GET sessions": (sessions, Arguments),
    "GET session": (session, _Session),
}
