"""The JSON behind each view of the page, except the universe, which is in `sky`."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import msgspec

from munshi import Candidate, Episode, Memory, Project
from munshi_monitor.activity import Activity, Day, ServedRecall
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

_MAX_SESSIONS = 200
_MAX_DREAMS = 100
_MAX_EFFECTS = 50
_MAX_TURN_CHARS = 2000
_DAYS = 30

Json = dict[str, Any]


def belief(watch: Watch, id: str) -> Json:
    """Return a belief with its sources, its history and how often it was served."""
    explanation = watch.memory_for_belief(id).why(id)
    with watch.chronicle() as chronicle:
        history = [
            msgspec.structs.asdict(step)
            | {"alone": all(effect.belief == id for effect in chronicle.effects(step.batch))}
            for step in explanation.history
        ]
    return {
        "belief": explanation.belief,
        "sources": {episode.id: _turn(episode) for episode in explanation.episodes},
        "replaced": [old.id for old in explanation.replaced],
        "history": history,
        "served": len(explanation.served),
        "lastServed": explanation.served[-1] if explanation.served else None,
    }


def inbox(watch: Watch) -> list[Json]:
    """List every project's proposals, oldest first. A global one is listed only once."""
    memory, waiting = watch.memory(), dict[str, Json]()
    for project in memory.projects():
        for proposal in memory.named(project.id).inbox():
            waiting[proposal.id] = {
                "id": proposal.id,
                "project": project.id,
                "projectName": GLOBAL if proposal.scope == GLOBAL else project.name,
                "at": proposal.at,
                "text": proposal.text,
                "reason": proposal.reason,
                "effects": proposal.effects,
                "quotes": [cited.quote for cited in proposal.evidence if cited.quote],
            }
    return sorted(waiting.values(), key=lambda row: row["at"])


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


def dreams(watch: Watch) -> list[Json]:
    """List dreams, the latest first, without the extractors' passes that found nothing."""
    projects = watch.memory().projects()
    names = {scope: project.name for project in projects for scope in project.scopes}
    with watch.activity() as activity:
        summaries = list(activity.dreams.values())
    found = list[Json]()
    with watch.chronicle() as chronicle:
        for dream in reversed(summaries):
            effects = chronicle.effects(dream.batch)
            first = [effect._asdict() for effect in islice(effects, _MAX_EFFECTS)]
            if first or dream.model or dream.failures:
                about = {
                    "projectName": names.get(dream.scope, dream.scope),
                    "effects": first,
                    "more": sum(1 for _ in effects),
                    "undoneBy": chronicle.undone_by(dream.batch),
                }
                found.append(asdict(dream) | about)
            if len(found) == _MAX_DREAMS:
                break
    return found


def health(watch: Watch) -> Json:
    """Return the store's status, and each recent day's counts and latency."""
    today = datetime.now(UTC).date()
    dates = [today - timedelta(days=back) for back in reversed(range(_DAYS))]
    with watch.activity() as activity:
        days = [activity.days.get(date) or Day() for date in dates]
        return {
            "status": watch.memory_for_scope(GLOBAL).status(),
            "latency": _latency([ms for day in days for ms in day.milliseconds]),
            "days": [
                {
                    "date": date,
                    "recorded": day.recorded,
                    "answered": day.answered,
                    "silent": day.silent,
                    "tokens": day.tokens,
                    **_latency(day.milliseconds),
                }
                for date, day in zip(dates, days, strict=True)
            ],
        }


def _latency(milliseconds: Sequence[int]) -> dict[str, int]:
    ordered = sorted(milliseconds) or [0]
    shares = {"median": 0.5, "slow": 0.95}
    return {name: ordered[math.ceil(share * len(ordered)) - 1] for name, share in shares.items()}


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
