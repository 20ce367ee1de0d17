"""Which scope a checkout belongs to."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.projects.checkout import (
    ITSELF,
    Checkout,
    Lineage,
    agreement,
    hashes,
    kinds,
    lineage_of,
    slug,
)
from munshi.projects.switches import (
    SWITCH_EVENTS,
    CaptureSwitched,
    Feature,
    ProjectPlaced,
    Switch,
    Switched,
    SyncSwitched,
    deciding,
    is_on,
)
from munshi.store.log.envelope import Entry, Event
from munshi.store.log.log import Writer
from munshi.store.projections.contract import Projection, Rows, Table


class ProjectLinked(Event, frozen=True, kw_only=True, tag="project.linked.v1"):
    """These fingerprints now identify the project of the event's scope."""

    fingerprints: tuple[str, ...]
    name: str
    root: str

    def without_words(self) -> Event:
        """Keep only the hashes, so that the folder still leads to its scope."""
        return ProjectLinked(fingerprints=hashes(self.fingerprints), name="", root="")


class ProjectMerged(Event, frozen=True, kw_only=True, tag="project.merged.v1"):
    """The event's scope was merged into another, and the two are now one project."""

    into: str

    def without_words(self) -> Event:
        return self


class Project(msgspec.Struct, frozen=True, kw_only=True):
    """A body of work with a memory of its own."""

    id: str
    name: str = ""
    root: str = ""
    roots: tuple[str, ...] = ()
    """Each place that it has been, on any machine, the latest last."""
    fingerprints: tuple[str, ...] = ()
    """What its folders are known by: a marker, a remote, a root commit or a path."""
    merged: tuple[str, ...] = ()
    """The scopes that were merged into it."""
    capture: bool = True
    """Whether hooks and imports record here."""
    capture_from: str = ""
    """The folder whose switch decides that. It is empty if none does."""
    sync: bool = True
    """Whether it goes to personal remotes."""
    sync_from: str = ""
    """The folder whose switch decides that. It is empty if none does."""
    undecided: bool = False
    """Whether the folder cannot be read well enough to tell it from one that is switched off."""

    @property
    def scopes(self) -> tuple[str, ...]:
        """The scopes of its events: its id, and those merged into it."""
        return (self.id, *self.merged)

    @property
    def sees(self) -> tuple[str, ...]:
        """The scopes that it can read: its own, and the global one."""
        return (*self.scopes, GLOBAL)

    @property
    def checkout(self) -> Checkout:
        """A checkout that leads to this project, for when its folder no longer does."""
        return Checkout(name=self.name, root="", fingerprints=self.fingerprints, gone=True)


PROJECTS = Table[Project]("project", Project)
# The id of the switch that arrived last, by scope.
SWITCHED = {"capture": Table[str]("switched", str), "sync": Table[str]("sync-switched", str)}
# Each switch with its id, by feature, scope and id.
_HISTORY = Table[tuple[str, Switched]]("switch", tuple[str, Switched])
_PLACED = Table[Lineage]("placed", Lineage)  # By scope and event.


class Projects(Projection):
    """The projection of projects.

    A row holds only its project's own switches. `recognise` and `listed` add the inherited ones.
    """

    name = "projects"
    version = 3
    follows = (ProjectLinked, ProjectMerged, CaptureSwitched, SyncSwitched, ProjectPlaced)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            project = _project_of(rows, record.scope)
            if isinstance(event, ProjectLinked):
                project = _linked(project, event)
            elif isinstance(event, CaptureSwitched | SyncSwitched):
                feature: Feature = "capture" if isinstance(event, CaptureSwitched) else "sync"
                rows.put(SWITCHED[feature], (record.scope,), record.id)
                rows.put(_HISTORY, (feature, record.scope, record.id), (record.id, event))
                history = _history(rows, project.scopes, feature)
                project = replace(project, **{feature: is_on(history)})
            elif isinstance(event, ProjectPlaced):
                rows.put(_PLACED, (record.scope, record.id), event.lineage)
            elif isinstance(event, ProjectMerged) and event.into not in project.scopes:
                rows.delete(PROJECTS, project.id)
                project = _joined(_project_of(rows, event.into), project)
            rows.put(PROJECTS, (project.id,), project)


def recognise(rows: Rows, checkout: Checkout) -> Project:
    """Return a checkout's project as `link` would leave it, but write nothing."""
    project, known, _ = _resolve(rows, checkout)
    return _switched(rows, project, known, checkout)


def link(writer: Writer, rows: Rows, checkout: Checkout) -> Project:
    """Return a checkout's project, and append the events that create, extend or merge it."""
    project, known, events = _resolve(rows, checkout)
    for scope, event in events:
        writer.append(event, scope)
    if not (switched := _switched(rows, project, known, checkout)).sync:
        _record_places(writer, rows, project, known, checkout.lineages)
    return switched


def list_projects(rows: Rows) -> list[Project]:
    """Return every project, with the switches that hold for the places where it has been."""
    known = list(rows.scan(PROJECTS))
    return [_switched(rows, project, known, project.checkout) for project in known]


def place_projects(writer: Writer, rows: Rows, checkouts: Sequence[Checkout]) -> None:
    """Record which known projects lie below a folder that is kept out of sync.

    Each is judged by its recorded roots, and by those of `checkouts` that lead to it.
    """
    known = list(rows.scan(PROJECTS))
    found = [(_resolve(rows, checkout)[0].id, checkout.lineages) for checkout in checkouts]
    for project in known:
        seen = [lineage for scope, lineages in found if scope == project.id for lineage in lineages]
        _record_places(writer, rows, project, known, [*seen, *map(lineage_of, project.roots)])


def capture_switch(rows: Rows, checkout: Checkout) -> Switch | None:
    """Return the switch that decides capture in a folder, if capture is off anywhere."""
    project, known, _ = _resolve(rows, checkout)
    return deciding(_switches(rows, known, "capture"), project.id, checkout.lineages)


def switch_event(rows: Rows, scopes: Sequence[str], feature: Feature, on: bool) -> Switched:
    """Build the event that switches a feature. An "on" lifts each "off" that this store knows."""
    merged = [member for scope in scopes for member in _project_of(rows, scope).scopes]
    history = _history(rows, merged, feature)
    off = tuple(event_id for event_id, event in history.items() if not event.on)
    return SWITCH_EVENTS[feature](on=on, lifts=off if on else None)


def _history(rows: Rows, scopes: Sequence[str], feature: Feature) -> dict[str, Switched]:
    """Return all of a project's switches of one feature, by event id."""
    return dict(pair for scope in scopes for pair in rows.scan(_HISTORY, feature, scope))


def _resolve(
    rows: Rows, checkout: Checkout
) -> tuple[Project, list[Project], list[tuple[str, Event]]]:
    """Return the project, all projects as they would then be, and the events that link it."""
    known, prints = list(rows.scan(PROJECTS)), checkout.fingerprints
    ranked = [(rank, p) for p in known if (rank := _match(checkout, p)) is not None]
    matches = [p for _, p in sorted(ranked, key=lambda pair: (pair[0], pair[1].id))]
    undecided = False
    if checkout.unread and "marker" not in kinds(prints):
        # What was not read might overrule the rest. A project known by its path alone is safe,
        # since it joins the right one as soon as the folder can be read.
        matches, prints = [p for p in matches if prints[-1] in p.fingerprints], prints[-1:]
        if len(matches) != 1 or kinds(matches[0].fingerprints) == {"path"}:
            matches = [p for p in matches if kinds(p.fingerprints) == {"path"}]
            off = (p for p in known if not (p.capture and p.sync))
            undecided = any(kinds(p.fingerprints) & {*checkout.unread} for p in off)
    elif (name := (f"name:{slug(checkout.name)}",)) == prints or not checkout.gone:
        matches += (p for p in known if p.fingerprints == name)
    project = matches[0] if matches else Project(id=_fresh_id(prints[0], known))
    events: list[tuple[str, Event]] = []
    for other in matches[1:]:
        if not (checkout.gone or checkout.unread or _at_odds(project, other)):
            events.append((other.id, ProjectMerged(into=project.id)))
            project = _joined(project, other)
    new = tuple(fp for fp in prints if fp not in project.fingerprints)
    if new or (checkout.name and not project.name):
        linked = ProjectLinked(fingerprints=new, name=checkout.name, root=checkout.root)
        events.append((project.id, linked))
        project = _linked(project, linked)
    scopes = project.scopes
    known = [project, *(p for p in known if p.id not in scopes)]
    return replace(project, undecided=undecided), known, events


def _switched(rows: Rows, project: Project, known: list[Project], checkout: Checkout) -> Project:
    """Return a project with the switches that it inherits.

    Capture is decided for the folder, and sync for the whole project, wherever it has been.
    """
    if switches := _switches(rows, known, "capture"):
        lineages = checkout.lineages or _places(rows, project)
        if switch := deciding(switches, project.id, [*lineages, *checkout.visited]):
            project = replace(project, capture=switch.on, capture_from=switch.place)
    if switches := _switches(rows, known, "sync"):
        own = deciding(switches, project.id, [(ITSELF,)])
        lineages = [*checkout.lineages, *_places(rows, project)]
        if switch := own or deciding(switches, project.id, lineages):
            project = replace(project, sync=switch.on, sync_from=switch.place)
    undecided = project.undecided and project.capture
    return replace(project, capture=project.capture and not undecided, undecided=undecided)


def _switches(rows: Rows, known: list[Project], feature: Feature) -> list[Switch]:
    """List the switches that were set. If none is off, as is usual, return none, to save time."""
    if all(getattr(project, feature) for project in known):
        return []
    table = SWITCHED[feature]
    keys = {key for key, _ in rows.scan_raw(table.prefix)}
    return [
        Switch(p.id, getattr(p, feature), p.root or p.name or p.id, p.fingerprints, p.roots)
        for p in known
        if any(table.key((scope,)) in keys for scope in p.scopes)
    ]


def _places(rows: Rows, project: Project) -> list[Lineage]:
    """List the lineages of every place where a project has been."""
    placed = (lineage for scope in project.scopes for lineage in rows.scan(_PLACED, scope))
    return [(ITSELF,), *placed, *map(lineage_of, project.roots)]


def _record_places(
    writer: Writer, rows: Rows, project: Project, known: list[Project], lineages: Sequence[Lineage]
) -> None:
    """Append a `ProjectPlaced` for each new lineage in which a folder above has sync off."""
    switches = _switches(rows, known, "sync")
    placed = {lineage for scope in project.scopes for lineage in rows.scan(_PLACED, scope)}
    for lineage in lineages:
        switch = deciding(switches, project.id, [lineage])
        if switch and not switch.on and switch.scope != project.id:
            # The folder above may be known by a name alone, so its project's hashes come last.
            levels = (*lineage, hashes(switch.fingerprints))
            if (wordless := tuple(map(hashes, levels))) not in placed:
                placed.add(wordless)
                writer.append(ProjectPlaced(lineage=wordless), project.id)


def _match(checkout: Checkout, project: Project) -> int | None:
    """Rank how well a checkout matches a project, the best lowest, or return None for no match."""
    rank = agreement(checkout.fingerprints, project.fingerprints)
    plain = rank is not None and kinds(checkout.fingerprints) == {"path"}
    if plain and "root" in kinds(project.fingerprints) and not (checkout.gone or checkout.unread):
        return None  # Something new stands where a repository used to.
    return rank


def _at_odds(one: Project, other: Project) -> bool:
    """Say whether two projects disagree on a kind of fingerprint other than the path."""
    shared = kinds(set(one.fingerprints) & set(other.fingerprints))
    return bool((kinds(one.fingerprints) & kinds(other.fingerprints)) - shared - {"path"})


def _fresh_id(fingerprint: str, known: list[Project]) -> str:
    """Derive an unused scope id from a fingerprint, so that two machines pick the same one."""
    taken = {scope for project in known for scope in project.scopes}
    scope = fingerprint
    while (scope := hashlib.sha256(scope.encode()).hexdigest()[:16]) in taken:
        pass
    return scope


def _project_of(rows: Rows, scope: str) -> Project:
    """Return the project that a scope belongs to, or a new one."""
    merged = (project for project in rows.scan(PROJECTS) if scope in project.merged)
    return rows.get(PROJECTS, scope) or next(merged, Project(id=scope))


def _linked(project: Project, event: ProjectLinked) -> Project:
    prints = tuple(dict.fromkeys(project.fingerprints + event.fingerprints))
    roots = (*(root for root in project.roots if root != event.root), *filter(None, [event.root]))
    about = {"name": event.name, "root": event.root, "roots": roots}
    return replace(project, fingerprints=prints, **about)


def _joined(project: Project, other: Project) -> Project:
    return replace(
        project,
        fingerprints=tuple(dict.fromkeys(project.fingerprints + other.fingerprints)),
        roots=tuple(dict.fromkeys(other.roots + project.roots)),
        merged=tuple(sorted({*project.merged, *other.scopes} - {project.id})),
        capture=project.capture and other.capture,
        sync=project.sync and other.sync,
    )
