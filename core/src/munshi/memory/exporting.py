"""Taking the memory elsewhere, once or for as long as a mirror is set."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from munshi.backup import copies
from munshi.base.errors import InputError
from munshi.base.files import locked, replace_file
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.episodes import capture as intake
from munshi.memory.base import Base
from munshi.plugins.registry import choose
from munshi.projects.checkout import slug
from munshi.store.log.envelope import GLOBAL
from munshi.transfer.export import Export, Mirror, Part

if TYPE_CHECKING:
    from munshi.memory.memory import Memory

_MIRROR_TIMEOUT = 60.0


class Exported(NamedTuple):
    """How much was written, and what the user should know of it."""

    items: int
    notes: list[str]


class Exporting(Base):
    def export(
        self,
        format: str,
        output: str | Path | BinaryIO,
        *,
        only_project: bool = False,
        redacted: bool = False,
    ) -> Exported:
        """Write to a path or a stream: every project or only this one, and what is global.

        The "events" format is the whole log, and refuses `only_project`.
        """
        from munshi.transfer import event_log

        engine, whole_log = self._engine, format == event_log.NAME
        if whole_log or isinstance(output, str | Path):
            self._require_person("make a copy that a purge cannot reach")
        writer = None if whole_log else choose(engine.plugins.formats, format, "format")
        if redacted and not (writer and writer.redacts):
            raise InputError(f"{format} has no redacted form.", hint="Leave out --redacted.")
        if whole_log and only_project:
            raise InputError(
                f"{format} is the whole log, of every project.",
                hint="Leave out --project, or choose another format, such as beliefs.",
            )
        intake.drain(engine, engine.store)
        target = Path(output).expanduser().resolve() if isinstance(output, str | Path) else output
        export = Export(self._parts(only_project) if writer else [], target, redacted)
        if writer:
            writer.write(export)
        else:
            with export.file() as file:
                export.items = event_log.write(engine.store.log, file)
        if isinstance(target, Path):
            copies.note(engine.home, target)
        return Exported(export.items, export.notes)

    def refresh_mirrors(self) -> list[str]:
        """Bring each mirror level with the log, and return what the user should know.

        Commands and the daemon call this. A program that writes through `Memory` may too.
        """
        notes = list[str]()
        for mirror in self._engine.plugins.mirrors.values():
            with self._engine.diagnostics.guard(f"the {mirror.name} mirror is out of date"):
                if self._engine.mirror_lags(mirror):
                    notes += self._refresh(mirror)
        return notes

    def _refresh(self, mirror: Mirror) -> list[str]:
        engine, mark = self._engine, self._engine.home.mirrors / slug(mirror.name)
        with locked(engine.home.path / "mirror.lock", _MIRROR_TIMEOUT):
            store = engine.store.pinned()
            state = engine.mirror_state(mirror)
            export = Export(self._parts(only_project=False), mirror.folder)
            if engine.mirror_holds_purged(mirror):
                copies.note(engine.home, mirror.folder)
                mirror.erase(export, engine.tombstones(store).holds)
            mirror.refresh(export)
            replace_file(mark, state)
        return export.notes

    def _parts(self, only_project: bool) -> list[Part]:
        memory = cast("Memory", self)
        projects = [self.project] if only_project else self.projects()
        names = Counter([GLOBAL, *(slug(each.name) for each in projects)])
        parts = []
        for each in filter(lambda project: project.name, projects):
            name = each.name if names[slug(each.name)] == 1 else f"{each.name}-{each.id[:6]}"
            own = self._own(each.scopes)
            parts.append(Part(memory.named(each.id), each.root or each.name, name, own))
        # A proposal about a global belief has to wait in some project's inbox.
        host = parts[0].memory if parts and self._place is None else memory
        return [Part(host, None, GLOBAL, self._own((GLOBAL,))), *parts]

    def _own(self, scopes: tuple[str, ...]) -> list[Belief]:
        with self.rows("beliefs") as rows:
            return [each for each in BeliefReader(rows, scopes).all() if each.status != "forgotten"]
