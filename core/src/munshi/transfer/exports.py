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
    """How much was written, and what the user should know of it."""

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
        copies.note(engine.home, target)
    return Exported(export.items, export.notes)


def parts(caller: Caller, only_project: bool) -> list[Part[Any]]:
    memory = caller.memory()
    projects = [caller.project] if only_project else caller.projects()
    names = Counter([GLOBAL, *(slug(each.name) for each in projects)])
    parts = []
    for each in filter(lambda project: project.name, projects):
        name = each.name if names[slug(each.name)] == 1 else f"{each.name}-{each.id[:6]}"
        own = _own_beliefs(caller, each.scopes)
        parts.append(Part(memory.named(each.id), each.root or each.name, name, own))
    # A proposal about a global belief has to wait in some project's inbox.
    host = parts[0].memory if parts and caller.place is None else memory
    return [Part(host, None, GLOBAL, _own_beliefs(caller, (GLOBAL,))), *parts]


def _own_beliefs(caller: Caller, scopes: tuple[str, ...]) -> list[Belief]:
    with caller.rows("beliefs") as rows:
        return [each for each in BeliefReader(rows, scopes).all() if each.status != "forgotten"]
