"""Starting an import. The importers load on first use, since most commands need none."""

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from munshi.base.errors import InputError
from munshi.caller import Caller
from munshi.episodes import spool
from munshi.episodes.model import Turn, require_whole
from munshi.maintenance import maintenance_lock
from munshi.plugins.registry import choose
from munshi.projects.actions import existing_folder
from munshi.store.projections.view import Progress, quietly
from munshi.transfer.format import Format, Transcripts
from munshi.transfer.importing.places import Places
from munshi.transfer.importing.result import Import
from munshi.transfer.importing.run import ImportRun
from munshi.transfer.retelling import Retelling


class Source(NamedTuple):
    """Something on this machine that could be imported."""

    format: str
    path: Path


def import_turns(caller: Caller, turns: Iterable[Turn], *, progress: Progress = quietly) -> Import:
    from munshi.transfer.importing.turns import TurnImporter

    places = Places(caller.engine, caller.checkout, gather=True)
    result = Import(format="turns", applied=True)
    run = ImportRun(caller.engine, result, places, caller.standing, asked_for=False)
    TurnImporter(run).take(map(require_whole, turns), progress)
    result.id = None
    return result


def import_from(
    caller: Caller,
    path: str | Path,
    *,
    format: str | None = None,
    apply: bool = False,
    mapping: Mapping[str, str | Path] | None = None,
    here: bool = False,
    trust: bool = False,
    progress: Progress = quietly,
) -> Import:
    from munshi.transfer import event_log
    from munshi.transfer.importing.importer import import_source

    engine, source = caller.engine, Path(path).expanduser().resolve()
    if not source.exists():
        raise InputError(f"{source} does not exist.", hint="Check the path.")
    if format == event_log.NAME or (not format and event_log.recognises(source)):
        caller.require_person("import events")
        with maintenance_lock(engine.home):
            return event_log.read(engine, source, apply=apply, progress=progress)
    if trust:
        caller.require_person("trust a source")
    reader = (
        choose(engine.plugins.formats, format, "format") if format else _format_of(caller, source)
    )
    if apply and isinstance(reader, Transcripts | Retelling):
        caller.require_person("import past sessions")
    if isinstance(reader, Retelling):
        reader = copy.copy(reader)
        reader.trusted = trust
    folders = {name: existing_folder(folder) for name, folder in (mapping or {}).items()}
    if apply:
        spool.drain(engine, engine.store)
    run = ImportRun(
        engine,
        Import(format=reader.name, applied=apply),
        Places(engine, caller.checkout, folders, gather=here),
        "outside" if reader.foreign and not trust else caller.standing,
    )
    import_source(run, reader, source, progress)
    return run.result


def sources(caller: Caller) -> list[Source]:
    plugins, found = caller.engine.plugins, dict[Source, None]()
    for format in plugins.formats.values():
        with caller.engine.diagnostics.guard(f"the {format.name} format was skipped"):
            agent = plugins.agents.get(format.name)
            usual = [*format.places(Path(caller.checkout.root)), agent and agent.transcripts()]
            there = (path.resolve() for path in usual if path and path.exists())
            found |= {Source(format.name, path): None for path in there if format.recognises(path)}
    return list(found)


def _format_of(caller: Caller, source: Path) -> Format:
    formats = caller.engine.plugins.formats
    for reader in sorted(formats.values(), key=lambda format: format.order):
        with caller.engine.diagnostics.guard(f"the {reader.name} format was skipped"):
            if reader.recognises(source):
                return reader
    raise InputError(
        f"cannot tell the format of {source}.",
        hint=f"Name it with --format, one of: {', '.join(formats)}. Text must be UTF-8.",
    )
