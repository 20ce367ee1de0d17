"""The events and the projection of tasks."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from munshi.base.vocabulary import Standing
from munshi.episodes.batch_events import BatchUndone
from munshi.episodes.batches import is_undone, record_undo
from munshi.store.log.envelope import Entry, Event
from munshi.store.projections.contract import Projection, Rows, Table


class TaskAdded(Event, frozen=True, kw_only=True, tag="task.added.v1"):
    """Somebody added a task. The subject is the task."""

    text: str
    author: Standing


class TaskTicked(Event, frozen=True, kw_only=True, tag="task.ticked.v1"):
    """A task was marked as done, or as open again."""

    done: bool


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """Something left to do."""

    id: str
    text: str
    scope: str
    author: Standing
    at: datetime
    done: bool = False


_ADDED = Table[tuple[Task, str]]("added", tuple[Task, str])  # Task and batch, by scope and id.
_TICKS = Table[bool]("tick", bool)  # Whether it is done, by task and event. The last holds.


class Tasks(Projection):
    """The projection of each scope's tasks, and whether they are done."""

    name = "tasks"
    version = 1
    follows = (TaskAdded, TaskTicked, BatchUndone)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            subject, scope = record.subject or "", record.scope
            if isinstance(event, TaskAdded):
                task = Task(id=subject, scope=scope, at=record.at, **msgspec.structs.asdict(event))
                rows.put(_ADDED, (scope, subject), (task, record.batch))
            elif isinstance(event, TaskTicked):
                rows.put(_TICKS, (subject, record.id), event.done)
            elif isinstance(event, BatchUndone):
                record_undo(rows, record, event)


def list_tasks(rows: Rows, scopes: Iterable[str]) -> list[Task]:
    """List the tasks of some scopes, oldest first, less those of undone batches."""
    tasks = [
        msgspec.structs.replace(task, done=[False, *rows.scan(_TICKS, task.id)][-1])
        for scope in scopes
        for task, batch in rows.scan(_ADDED, scope)
        if not is_undone(rows, batch)
    ]
    return sorted(tasks, key=lambda task: (task.at, task.id))
