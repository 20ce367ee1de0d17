"""A store, seen from one project."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

from munshi.backup import switch_notes
from munshi.base.errors import InputError, only
from munshi.base.home import Home
from munshi.base.vocabulary import Standing
from munshi.beliefs.handler import BeliefHandler
from munshi.engine import Engine
from munshi.episodes import capture as intake
from munshi.plugins.redacting import redacted
from munshi.plugins.validation import flaw_in_event_type
from munshi.projects.checkout import Checkout, inspect, marked
from munshi.projects.projection import (
    Project,
    ProjectMerged,
    capture_switch,
    listed,
    place_projects,
)
from munshi.projects.switches import SWITCH_EVENTS, CaptureSwitched, Feature
from munshi.settings import S
from munshi.store.log.envelope import MAX_LABEL_CHARS, Event
from munshi.store.log.log import Clock, Writer, system_clock
from munshi.store.projections.contract import Rows
from munshi.text.redaction import redact


class Base:
    def __init__(self, engine: Engine, place: Path | Checkout | None, standing: Standing) -> None:
        self._engine = engine
        self._place = place
        self._standing = standing
        self._hold: str | None = None

    @classmethod
    def open(
        cls,
        home: str | Path | None = None,
        project: str | Path | None = None,
        *,
        standing: Standing | None = None,
        plugins: Iterable[object] = (),
        clock: Clock = system_clock,
        environment: Mapping[str, str] | None = None,
        verbose: bool = False,
    ) -> Self:
        """Open a store, creating it on first use, for the project that holds a folder.

        `standing` is the most that anything written will be trusted. Left out, it is "agent"
        inside an agent's shell and "user" elsewhere. `verbose` shows on stderr the problems that
        Munshi carries on after.
        """
        environment = os.environ if environment is None else environment
        place = Home.locate(home or environment.get("MUNSHI_HOME"))
        engine = Engine(place, environment, plugins=plugins, clock=clock, echo=verbose)
        standing = standing or ("agent" if engine.in_agents_shell(environment) else "user")
        return cls(engine, existing_folder(project or Path.cwd()), standing)

    def at(self, project: str | Path) -> Self:
        """The same store, for another project."""
        if self._place is None and not (Path(project).is_absolute() or str(project)[:1] == "~"):
            raise InputError(f"{project} is not absolute.", hint="Give the project's whole path.")
        other = copy.copy(self)
        other._place = existing_folder(project)
        return other

    def named(self, name: str, *, new: bool = False) -> Self:
        """The same store, for the project with this name or id.

        With `new`, an unknown name is a project with no folder, which a marker can later join.
        """
        other, here = copy.copy(self), [self.project] if self._place else []
        known = {each.id: each for each in [*self.projects(), *here]}
        found = [each for each in known.values() if name in (each.name, *each.scopes)]
        if new and not found:
            other._place = marked(name)
        elif (project := only(found, "project", name, "project --list")) not in here:
            engine, roots = self._engine, map(Path, reversed(project.roots))
            there = (each for each in roots if each.is_absolute())
            stands = (
                r for r in there if engine.recognise(engine.store, inspect(r)).id == project.id
            )
            other._place = next(stands, project.checkout)
        return other

    def as_agent(self) -> Self:
        """The same, with no more than an agent's standing."""
        other = copy.copy(self)
        other._standing = "agent" if self._standing == "user" else self._standing
        return other

    def proposing(self, reason: str) -> Self:
        """The same, but each change to a belief waits in the inbox, for this reason."""
        other = copy.copy(self)
        other._hold, other._standing = redact(reason, 300), "outside"
        return other

    def settings(self, section: type[S]) -> S:
        """One table of the settings."""
        return self._engine.settings.get(section)

    @property
    def standing(self) -> Standing:
        """The most that anything written through this is trusted."""
        return self._standing

    def close(self) -> None:
        """Let go of the store's files. Using it again opens them again."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        """The store's folder."""
        return self._engine.home.path

    @property
    def project(self) -> Project:
        """The project that this is a view of."""
        return self._engine.recognise(self._engine.store, self._checkout)

    def projects(self) -> list[Project]:
        """Every project that something was recorded in."""
        with self.rows("projects") as rows:
            return sorted(listed(rows), key=lambda project: project.name)

    def switch_capture(self, on: bool) -> Project:
        """Switch recording by hooks and imports, for this project and every folder below it.

        The nearest switch wins, and recall carries on. Only a person can switch it on.
        """
        self._switch("capture", on)
        # A subfolder may have been switched off before it became a part of this project.
        while on:
            with self.rows("projects") as rows:
                nearer = capture_switch(rows, self._checkout)
            if not nearer or nearer.on:
                break
            with self._writing() as (writer, _):
                writer.append(CaptureSwitched(on=True), nearer.scope)
        return self.project

    def switch_sync(self, on: bool) -> Project:
        """Keep this project, and every project below it, out of personal sync, or let it back in.

        The nearest switch wins. Only a person can switch it on, which sends what was kept back.
        """
        self._switch("sync", on)
        if not on:
            folders = {Path(root) for each in self.projects() for root in each.roots}
            if top := self._checkout.root:  # Repositories may have been moved here lately.
                nested = (Path(top).glob("*/" * depth + ".git") for depth in (1, 2, 3))
                folders |= {each.parent for found in nested for each in found}
            checkouts = [inspect(each) for each in folders if each.is_absolute()]
            with self._writing() as (writer, _), self.rows("projects") as rows:
                place_projects(writer, rows, checkouts)
        return self.project

    def merge_project(self, other: str) -> Project:
        """Make another project, named by its id, a part of this one. This cannot be undone."""
        self._require_person("merge projects")
        found = [each for each in self.projects() if other and each.id.startswith(other)]
        merged = only(found, "project", other, "project --list")
        with self._writing() as (writer, project):
            if merged.id != project.id:
                writer.append(ProjectMerged(into=project.id), merged.id)
        return self.project

    def append(self, event: Event, *, subject: str | None = None) -> str:
        """Append a plugin's event in this project's scope, and return its id.

        Every string in it is redacted, at any depth. `subject` is the id of the episode or belief
        that it is about: a purge of either then takes the other.
        """
        kind = type(event)
        if flaw := flaw_in_event_type(kind):
            raise InputError(flaw, hint='Give it a tag such as "myplugin.noted.v1".')
        if self._engine.store.codec.misreads(kind):
            raise InputError(
                f"{kind.__name__} would not be read back, since its tag is not declared for it.",
                hint="List it in `munshi_event_types`, under a tag that no other class has.",
            )
        if subject is not None and not 0 < len(subject) <= MAX_LABEL_CHARS:
            raise InputError(f"{subject!r} cannot be a subject.", hint="Give an id, or none.")
        event, subject = redacted(event), redact(subject or "")[:MAX_LABEL_CHARS] or None
        with self._writing() as (writer, project):
            return writer.append(event, project.id, subject=subject).record.id

    def rows(self, projection: str) -> AbstractContextManager[Rows]:
        """Read a projection by name, caught up with the log."""
        return self._engine.store.read(projection)

    @property
    def _checkout(self) -> Checkout:
        if self._place is None:
            raise InputError("no project was named.", hint="Give the project's absolute path.")
        return inspect(self._place) if isinstance(self._place, Path) else self._place

    @contextmanager
    def _writing(self, *needs: str, batch: str | None = None) -> Iterator[tuple[Writer, Project]]:
        store, checkout = self._engine.store, self._checkout
        intake.drain(self._engine, store)
        with store.writing("projects", *needs, batch=batch) as writer:
            yield writer, self._engine.link(store, writer, checkout)

    @contextmanager
    def _handling(self, batch: str | None = None) -> Iterator[BeliefHandler]:
        engine = self._engine
        with (
            self._writing("beliefs", batch=batch) as (writer, project),
            engine.handler(engine.store, writer, project.sees) as handler,
        ):
            yield handler

    def _switch(self, feature: Feature, on: bool) -> None:
        if on:
            self._require_person(f"switch {feature} on")
        with self._writing() as (writer, project):
            record = writer.append(SWITCH_EVENTS[feature](on=on), project.id).record
        switch_notes.note(self._engine.home, record, project)

    def _require_person(self, action: str) -> None:
        if self._standing != "user":
            raise InputError(
                f"only a person can {action}, and this comes from an agent.",
                hint="Run the command in a terminal of your own.",
            )


def existing_folder(given: str | Path) -> Path:
    hint = "Give the folder of the project."
    try:
        folder = Path(given).expanduser().resolve()
        found = folder.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{str(given)!r} is not a folder: {error}", hint=hint) from None
    if not found:
        raise InputError(f"{folder} is not a folder.", hint=hint)
    return folder
