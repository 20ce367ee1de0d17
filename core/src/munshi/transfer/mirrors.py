"""Keeping each mirror level with the log."""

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
    """Which generation a folder follows, and how far. A purge makes a new generation."""
    generation = engine.store.generation
    place = generation.log.digest(generation.folder.name, ascii(mirror.folder)).hex()
    return f"{place} {generation.log.head()}".encode()


def mirror_holds_purged(engine: Engine, mirror: Mirror) -> bool:
    """Whether it was last written from another generation, or never."""
    mark, place = engine.home.mirrors / slug(mirror.name), mirror_state(engine, mirror).split()[0]
    return not (mark.exists() and mark.read_bytes().startswith(place))


def mirror_lags(engine: Engine, mirror: Mirror) -> bool:
    mark = engine.home.mirrors / slug(mirror.name)
    level = mark.exists() and mark.read_bytes() == mirror_state(engine, mirror)
    return not level or mirror.changed()


def _refresh(caller: Caller, mirror: Mirror) -> list[str]:
    engine, mark = caller.engine, caller.engine.home.mirrors / slug(mirror.name)
    with locked(engine.home.path / "mirror.lock", _MIRROR_TIMEOUT):
        store = engine.store.pinned()
        state = mirror_state(engine, mirror)
        export = Export(parts(caller, only_project=False), mirror.folder)
        if mirror_holds_purged(engine, mirror):
            copies.note(engine.home, mirror.folder)
            mirror.erase(export, engine.tombstones(store).holds)
        mirror.refresh(export)
        replace_file(mark, state)
    return export.notes
