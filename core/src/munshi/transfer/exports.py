"""Writing the memory out in a format."""

from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from munshi.backup import copies
from munshi.base.errors import InputError
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes import spool
from munshi.plugins.registry import choose
from munshi.projects.checkout import slug
from munshi.transfer.export import Export, Part


class Exported(NamedTuple):
    """The result of an export: how many items were written, and notes for the user."""

    items: int
    notes: list[str]


def export_to(
    caller: Caller,
    format: str,
    output: str | Path | BinaryIO,
    *,
    only_project: bool = False,
    redacted: bool = False,
) -> Exported:
    from munshi.transfer import event_log

    engine, whole_log = caller.engine, format == event_log.NAME
    if whole_log or isinstance(output, str | Path):
        caller.require_person("make a copy that a purge cannot reach")
    writer = None if whole_log else choose(engine.plugins.formats, format, "format")
    if redacted and not (writer and writer.redacts):
        raise InputError(f"{format} has no redacted form.", hint="Leave out --redacted.")
    if whole_log and only_project:
        raise InputError(
            f"{format} is the whole log, of every project.",
            hint="Leave out --project, or choose another format, such as beliefs.",
        )
    spool.drain(engine, engine.store)
    target = Path(output).expanduser().resolve() if isinstance(output, str | Path) else output
    export = Export(parts(caller, only_project) if writer else [], target, redacted)
    if writer:
        writer.write(export)
    else:
        with export.file() as file:
            export.items = event_log.write(engine.store.log, file)
    if isinstance(target, Path):
        copies.record(engine.home, target)
    return Exported(export.items, export.notes)


def parts(caller: Caller, only_project: bool) -> list[Part[Any]]:
    """Split the beliefs for an export: the global ones first, and then each project's."""
    memory = caller.memory()
    projects = [caller.project] if only_project else caller.projects()
    names = Counter([GLOBAL, *(slug(project.name) for project in projects)])
    parts = []
    for project in filter(lambda p: p.name, projects):
        is_unique = names[slug(project.name)] == 1
        name = project.name if is_unique else f"{project.name}-{project.id[:6]}"
        own = _own_beliefs(caller, project.scopes)
        parts.append(Part(memory.named(project.id), project.root or project.name, name, own))
    # A proposal about a global belief has to wait in some project's inbox.
    host = parts[0].memory if parts and caller.place is None else memory
    return [Part(host, None, GLOBAL, _own_beliefs(caller, (GLOBAL,))), *parts]


def _own_beliefs(caller: Caller, scopes: tuple[str, ...]) -> list[Belief]:
    with caller.rows("beliefs") as rows:
        return [b for b in BeliefReader(rows, scopes).all() if b.status != "forgotten"]
