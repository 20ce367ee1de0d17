"""Bringing a memory in. The importers load on first use, since most commands need none."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from munshi.base.errors import InputError
from munshi.episodes import capture as intake
from munshi.episodes.model import Turn, whole
from munshi.memory.base import Base, existing_folder
from munshi.plugins.registry import choose
from munshi.store.projections.view import Progress, quietly
from munshi.transfer.format import Format, Transcripts
from munshi.transfer.importing.places import Places
from munshi.transfer.importing.result import Import
from munshi.transfer.importing.run import ImportRun


class Source(NamedTuple):
    """Something on this machine that could be imported."""

    format: str
    path: Path


class Importing(Base):
    def import_turns(self, turns: Iterable[Turn], *, progress: Progress = quietly) -> Import:
        """Add past turns to this project. `index` then gives them vectors."""
        from munshi.transfer.importing.turns import TurnImporter

        places = Places(self._engine, self._checkout, gather=True)
        result = Import(format="turns", applied=True)
        run = ImportRun(self._engine, result, places, self._standing, asked_for=False)
        TurnImporter(run).take(map(whole, turns), progress)
        result.id = None
        return result

    def import_from(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        apply: bool = False,
        mapping: Mapping[str, str | Path] | None = None,
        here: bool = False,
        trust: bool = False,
        progress: Progress = quietly,
    ) -> Import:
        """Preview a file or a folder, or with `apply` bring it in. Bad input adds nothing.

        Each item goes to the project that it came from, found by `mapping`, path or name. With
        `here`, what is not mapped goes to this one, unless it is a store of several projects.
        With `trust`, a bundle counts as the user's own.
        """
        from munshi.maintenance import (
            maintenance_lock,
        )
        from munshi.transfer import event_log
        from munshi.transfer.importing.importer import import_source

        engine, source = self._engine, Path(path).expanduser().resolve()
        if not source.exists():
            raise InputError(f"{source} does not exist.", hint="Check the path.")
        if format == event_log.NAME or (not format and event_log.recognises(source)):
            self._require_person("import events")
            with maintenance_lock(engine.home):
                return event_log.read(engine, source, apply=apply, progress=progress)
        if trust:
            self._require_person("trust a source")
        reader = choose(engine.plugins.formats, format, "format") if format else self._of(source)
        if apply and isinstance(reader, Transcripts):
            self._require_person("import past sessions")
        folders = {name: existing_folder(folder) for name, folder in (mapping or {}).items()}
        if apply:
            intake.drain(engine, engine.store)
        run = ImportRun(
            engine,
            Import(format=reader.name, applied=apply),
            Places(engine, self._checkout, folders, gather=here),
            "outside" if reader.foreign and not trust else self._standing,
        )
        import_source(run, reader, source, progress)
        return run.result

    def sources(self) -> list[Source]:
        """What could be imported, from the places where each tool usually keeps it."""
        plugins, found = self._engine.plugins, dict[Source, None]()
        for each in plugins.formats.values():
            with self._engine.diagnostics.guard(f"the {each.name} format was passed over"):
                agent = plugins.agents.get(each.name)
                usual = [*each.places(Path(self._checkout.root)), agent and agent.transcripts()]
                there = (path.resolve() for path in usual if path and path.exists())
                found |= {Source(each.name, path): None for path in there if each.recognises(path)}
        return list(found)

    def _of(self, source: Path) -> Format:
        formats = self._engine.plugins.formats
        for each in sorted(formats.values(), key=lambda format: format.order):
            with self._engine.diagnostics.guard(f"the {each.name} format was passed over"):
                if each.recognises(source):
                    return each
        raise InputError(
            f"cannot tell the format of {source}.",
            hint=f"Name it with --format, one of: {', '.join(formats)}. Text must be UTF-8.",
        )
