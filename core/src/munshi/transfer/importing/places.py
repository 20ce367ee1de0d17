"""Matching a source's projects to those on this machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath

from munshi.engine import Engine
from munshi.episodes.model import Turn
from munshi.projects.checkout import Checkout, awaited, inspect, slug
from munshi.projects.projection import PROJECTS
from munshi.text.redaction import redact
from munshi.transfer.importing.result import Match
from munshi.transfer.importing.worktrees import repository_of


@dataclass
class Places:
    engine: Engine
    default: Checkout
    mapping: Mapping[str, Path] = field(default_factory=dict)
    gather: bool = False
    """Put all that is not mapped in the default project."""
    adopt: bool = False
    """Put there what matches nothing."""
    matches: list[Match] = field(default_factory=list)
    _found: dict[str, Checkout] = field(default_factory=dict)
    _visited: dict[str, Checkout] = field(default_factory=dict)

    def __call__(self, origin: str | None, branch: str | None = None) -> Checkout:
        if origin and origin not in self._found:
            found, by = self._find(origin, branch)
            self._found[origin] = self._cleaned(found)
            self.matches.append(Match(redact(origin), found.root or found.name, by))
        return self._found[origin] if origin else self._default

    def of_turn(self, turn: Turn) -> Checkout:
        """Return a turn's checkout, under the switches of the folder that it was said in too."""
        checkout, folder = self(turn.origin, turn.branch), turn.working_in
        if not folder or folder == turn.origin or not Path(folder).is_absolute():
            return checkout
        if folder not in self._visited:
            self._visited[folder] = inspect(Path(folder))
        return checkout.visiting(self._visited[folder])

    @cached_property
    def _default(self) -> Checkout:
        return self._cleaned(self.default)

    def _cleaned(self, checkout: Checkout) -> Checkout:
        """Keep an import from writing a project's purged name or address again."""
        store = self.engine.store
        with store.read_head("projects") as rows:
            if any({*checkout.fingerprints} <= {*x.fingerprints} for x in rows.scan(PROJECTS)):
                return checkout
        return self.engine.tombstones(store).cleaned(checkout, (), None)

    def unused(self) -> list[str]:
        """Names in the mapping that the source does not have."""
        used = {slug(name) for each in self._found for name in (each, _name(each))}
        return [name for name in self.mapping if slug(name) not in used]

    def _find(self, origin: str, branch: str | None) -> tuple[Checkout, str]:
        name, mapping = _name(origin), {slug(key): to for key, to in self.mapping.items()}
        if mapped := mapping.get(slug(origin)) or mapping.get(slug(name)):
            return inspect(mapped), "map"
        own = inspect(Path(origin)) if Path(origin).is_absolute() else None
        if own and self._is_kept_out(own):  # Any other project would record it, or sync it.
            return own, "path"
        if self.gather:
            return self.default, "default"
        with self.engine.store.read_head("projects") as rows:
            known = list(rows.scan(PROJECTS))
        if own and (not own.gone or any(own.fingerprints[-1] in x.fingerprints for x in known)):
            return own, "path"
        folders = [x.root for x in (self.default, *self._found.values())] + [x.root for x in known]
        if own and (main := repository_of(Path(origin).resolve(), branch, folders)):
            return inspect(main), "worktree"
        if slug(name) == slug(self.default.name):
            return self.default, "name"
        namesakes = [each for each in known if slug(each.name) == slug(name)]
        if len(namesakes) == 1 and not (own and namesakes[0].root and _gone(namesakes[0].root)):
            root = namesakes[0].root
            there = None if _gone(root) else inspect(Path(root))
            return there or namesakes[0].checkout, "name" if root else "nothing"
        if self.adopt:
            return self.default, "default"
        return own or awaited(name), "nothing"

    def _is_kept_out(self, checkout: Checkout) -> bool:
        project = self.engine.recognise(self.engine.store, checkout)
        return not (project.capture and project.sync)


def _name(origin: str) -> str:
    return PureWindowsPath(origin).name or origin  # Which splits at either kind of slash.


def _gone(root: str) -> bool:
    return not (root and Path(root).is_dir())
