"""Sessions, and what the agent was told in each."""

import unicodedata
from bisect import bisect_left
from collections.abc import Container

from munshi import Belief, Candidate, Episode, Memory, Project
from munshi_monitor.actions import Done, apply
from munshi_monitor.activity import Activity, ServedRecall
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.names import project_names
from munshi_monitor.notices import list_outcomes, read_lists, sentences
from munshi_monitor.watch import Watch

_MAX_SESSIONS, _PAGE = 200, 60
_MAX_TURN_CHARS = 2000
_SEARCHED = ("title", "projectName", "agent", "branch", "id")


class _Search(Arguments):
    find: str = ""


class _Session(Arguments):
    project: str
    session: str = ""
    start: int = 0
    earlier: bool = False


class _Line(Arguments):
    project: str


def sessions(watch: Watch, find: str) -> Json:
    """List the sessions that hold each word of `find`, the latest first."""
    memory, words = watch.memory(), _folded(find).split()
    names = project_names(memory)
    rows = [
        row | {"project": project.id, "projectName": names[project.id]}
        for project in memory.projects()
        for row in _rows(watch, project)
    ]
    found = [row for row in rows if _holds(row, words)] if words else rows
    latest = sorted(found, key=lambda row: row["at"], reverse=True)[:_MAX_SESSIONS]
    return {"sessions": latest, "found": len(found), "total": len(rows)}


def session(watch: Watch, project: str, session: str, start: int, earlier: bool) -> Json:
    """Return a session's turns and the recalls between them, from the position `start` on.

    With `earlier` it goes back one page further, and with no `start` it returns the last page.
    """
    memory = watch.memory_for_scope(project)
    known = {past.id for past in memory.sessions()}
    with watch.activity() as activity:
        recalls = _recalls_in(activity, memory.project)
    entries: list[Episode | ServedRecall] = [t for t in recalls if _session_of(t, known) == session]
    entries += memory.session(session) if session in known else []
    entries.sort(key=lambda entry: entry.position)
    first = bisect_left(entries, start, key=lambda entry: entry.position) if start else len(entries)
    first = max(0, first - _PAGE) if earlier or not start else first
    shown = entries[first:]

    batches = (entry.batch for entry in shown if isinstance(entry, ServedRecall))
    told = activity.shown = {b: activity.shown.get(b) or memory.served(b) for b in batches}
    feedback = _Feedback(watch, memory)

    def telling(recall: ServedRecall) -> Json:
        full = told[recall.batch]
        candidates, lines = iter(full.served), list[Json]()
        for text in full.text.split("\n") if full.text else ():
            served = next(candidates, None) if text.startswith("- ") else None
            about = _scored(served) | feedback.about(served) if served else {}
            lines.append(about | {"text": text})
        return recall._asdict() | {
            "tokens": recall.tokens,
            "block": lines,
            "exact": len(full.text) == recall.characters,
            "rejected": [*map(_scored, full.rejected)],
        }

    return {
        "earlier": first,
        "entries": [telling(e) if isinstance(e, ServedRecall) else _turn(e) for e in shown],
    }


def mark_unhelpful(watch: Watch, line: str, project: str) -> Done:
    before = read_lists(watch.memory())
    done = apply(watch.memory_for_scope(project), line, lambda memory: memory.mark_unhelpful(line))
    return done | {"said": sentences([*list_outcomes(before, read_lists(watch.memory()))])}


class _Feedback:
    """Which served lines a person can mark as not helpful, and which are marked."""

    def __init__(self, watch: Watch, memory: Memory) -> None:
        self._watch = watch
        self._marks = {mark.id: mark.batch for mark in memory.unhelpful()}
        self._tasks = {task.id for task in memory.tasks(all=True)}

    def about(self, line: Candidate) -> Json:
        """Return the batch that marked a line, if one did, and whether it may be marked."""
        can_mark = bool(line.text) and line.id not in self._tasks
        if line.version:
            with self._watch.chronicle() as chronicle:
                versions = chronicle.lives.get(line.id)
                belief = versions[-1].belief if versions else None
            can_mark = belief is not None and belief.version == line.version and _can_hide(belief)
        return {"markable": can_mark, "marked": self._marks.get(line.id) if can_mark else None}


def _can_hide(belief: Belief) -> bool:
    return not (belief.ended or belief.pinned or belief.kind in ("rule", "preference"))


def _rows(watch: Watch, project: Project) -> list[Json]:
    """List a project's sessions, including those that had a recall but recorded nothing."""
    rows: dict[str, Json] = {
        past.id: {
            "at": past.ended,
            "agent": past.agent,
            "turns": past.episodes,
            "title": past.title,
            "branch": past.branch,
        }
        for past in watch.memory_for_scope(project.id).sessions()
    }
    with watch.activity() as activity:
        recalls = _recalls_in(activity, project)
    for recall in recalls:
        unrecorded = {"at": recall.at, "agent": recall.agent, "turns": 0}
        row = rows.setdefault(_session_of(recall, rows), unrecorded)
        row["lines"] = row.get("lines", 0) + (0 if recall.late else recall.lines)
        row["tokens"] = row.get("tokens", 0) + recall.tokens
    return [{"id": name, "lines": 0, "tokens": 0} | row for name, row in rows.items()]


def _holds(row: Json, words: list[str]) -> bool:
    text = _folded(" ".join(row.get(field) or "" for field in _SEARCHED))
    return all(word in text for word in words)


def _folded(text: str) -> str:
    """Return a text without case, accents or curly apostrophes."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _recalls_in(activity: Activity, project: Project) -> list[ServedRecall]:
    return [recall for scope in project.scopes for recall in activity.recalls.get(scope, ())]


def _session_of(recall: ServedRecall, known: Container[str]) -> str:
    """Return a recall's session. A subagent's audience is "PARENT_SESSION/NAME"."""
    parent = recall.audience.rpartition("/")[0]
    return (
        parent if parent and parent in known and recall.audience not in known else recall.audience
    )


def _turn(episode: Episode) -> Json:
    return {
        "position": episode.position,
        "role": episode.role,
        "at": episode.at,
        "text": episode.text[:_MAX_TURN_CHARS],
        "cut": len(episode.text) > _MAX_TURN_CHARS,
    }


def _scored(candidate: Candidate) -> Json:
    return {
        "id": candidate.id,
        "text": candidate.text[:_MAX_TURN_CHARS] or "(purged)",
        "isBelief": bool(candidate.version and candidate.text),
        "score": candidate.score,
        "parts": candidate.parts,
        "verdict": candidate.verdict,
    }


ENDPOINTS: Endpoints = {
    "GET sessions": (sessions, _Search),
    "GET session": (session, _Session),
    "POST unhelpful/{line}": (mark_unhelpful, _Line),
}
