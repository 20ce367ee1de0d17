"""Listing, adding and ticking tasks."""

from msgspec.structs import replace

from munshi.base.errors import InputError, only
from munshi.caller import Caller
from munshi.episodes.model import MAX_CHARS
from munshi.plugins.events import append
from munshi.store.log.envelope import new_id
from munshi.tasks.projection import Task, TaskAdded, TaskTicked, list_tasks
from munshi.text.redaction import redact


def project_tasks(caller: Caller, *, all: bool = False) -> list[Task]:
    with caller.rows("tasks") as rows:
        return [task for task in list_tasks(rows, caller.project.scopes) if all or not task.done]


def add_task(caller: Caller, text: str) -> Task:
    if len(text) > MAX_CHARS:
        raise InputError(f"a task holds {MAX_CHARS:,} characters.", hint="Split it.")
    if not (text := redact(text).strip()):
        raise InputError("the task is empty.", hint="Say what is to be done.")
    task_id = new_id()
    append(caller, TaskAdded(text=text, author=caller.standing), subject=task_id)
    return _find_task(caller, task_id)


def tick_task(caller: Caller, reference: str, done: bool = True) -> Task:
    task = _find_task(caller, reference)
    append(caller, TaskTicked(done=done), subject=task.id)
    return replace(task, done=done)


def _find_task(caller: Caller, reference: str) -> Task:
    """Find a task by its number among the open ones, or by the start of its id."""
    numbered = [task for n, task in enumerate(project_tasks(caller), 1) if str(n) == reference]
    named = [
        task
        for task in project_tasks(caller, all=True)
        if reference and task.id.startswith(reference)
    ]
    return only(numbered or named, "task", reference, "todo --all")
