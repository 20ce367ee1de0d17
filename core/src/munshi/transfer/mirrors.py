"""Keeping each mirror current with the log."""

from munshi.backup import copies
from munshi.base.files import locked, replace_file
from munshi.caller import Caller
from munshi.engine import Engine
from munshi.projects.checkout import slug
from munshi.transfer.export import Export, Mirror
from munshi.transfer.exports import parts

_MIRROR_TIMEOUT = 60.0


def refresh_mirrors(caller: Caller) -> list[str]:
    notes = list[str]()
    for mirror in caller.engine.plugins.mirrors.values():
        with caller.engine.diagnostics.guard(f"the {mirror.name} mirror is out of date"):
            if mirror_lags(caller.engine, mirror):
                notes += _refresh(caller, mirror)
    return notes


def mirror_state(engine: Engine, mirror: Mirror) -> bytes:
    """Return the mark of a current mirror: the log's generation (new after a purge) and head."""
    generation = engine.store.generation
    place = generation.log.digest(generation.folder.name, ascii(mirror.folder)).hex()
    return f"{place} {generation.log.head()}".encode()


def mirror_holds_purged(engine: Engine, mirror: Mirror) -> bool:
    """Say whether a mirror may hold purged words: it was not written from this generation."""
    mark, place = engine.home.mirrors / slug(mirror.name), mirror_state(engine, mirror).split()[0]
    return not (mark.exists() and mark.read_bytes().startswith(place))


def mirror_lags(engine: Engine, mirror: Mirror) -> bool:
    """Say whether the log or the mirror's folder has changed since the last refresh."""
    mark = engine.home.mirrors / slug(mirror.name)
    current = mark.exists() and mark.read_bytes() == mirror_state(engine, mirror)
    return not current or mirror.changed()


def _refresh(caller: Caller, mirror: Mirror) -> list[str]:
    engine, mark = caller.engine, caller.engine.home.mirrors / slug(mirror.name)
    with locked(engine.home.path / "mirror.lock", _MIRROR_TIMEOUT):
        store = engine.store.pinned()
        state = mirror_state(engine, mirror)
        export = Export(parts(caller, only_project=False), mirror.folder)
        if mirror_holds_purged(engine, mirror):
            copies.record(engine.home, mirror.folder)
            mirror.erase(export, engine.tombstones(store).holds)
        mirror.refresh(export)
        replace_file(mark, state)
    return export.notes
