"""Groups of projects that share their beliefs."""

import hashlib

from munshi.episodes.batches import is_undone
from munshi.projects.checkout import slug
from munshi.projects.events import ProjectGrouped
from munshi.store.log.envelope import Record
from munshi.store.projections.contract import Rows, Table

Step = tuple[str, str, str, ProjectGrouped]
"""An event with its id, scope and batch."""
_STEPS = Table[Step]("grouped", Step)  # By event.


def joining(name: str) -> ProjectGrouped:
    """Build the event that joins a group. Its id comes from its name, so machines agree on it."""
    return ProjectGrouped(group=hashlib.sha256(slug(name).encode()).hexdigest()[:12], name=name)


def record_step(rows: Rows, record: Record, event: ProjectGrouped) -> None:
    rows.put(_STEPS, (record.id,), (record.id, record.scope, record.batch, event))


def memberships(rows: Rows, projects: dict[str, str]) -> dict[str, ProjectGrouped]:
    """Return how each project that is in a group joined it, given each scope's project."""
    latest = {
        projects.get(scope, scope): event
        for _, scope, batch, event in sorted(rows.scan(_STEPS), key=lambda step: step[0])
        if not is_undone(rows, batch)
    }
    return {project: event for project, event in latest.items() if event.group}
