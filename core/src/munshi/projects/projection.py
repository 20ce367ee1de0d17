"""Which scope a checkout belongs to."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from munshi.episodes.batch_events import BatchUndone
from munshi.episodes.batches import record_undo
from munshi.projects import groups
from munshi.projects.checkout import (
    ITSELF,
    Checkout,
    Lineage,
    hashes,
    kinds,
    lineage_of,
    slug,
)
from munshi.projects.events import ProjectGrouped, ProjectParted
from munshi.projects.matching import are_apart, are_at_odds, likely_projects, rejoins
from munshi.projects.model import Project
from munshi.projects.starters import is_another_product, living, remotes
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
    version = 4
    follows = (
        ProjectLinked,
        ProjectMerged,
        ProjectParted,
        ProjectGrouped,
        CaptureSwitched,
        SyncSwitched,
        ProjectPlaced,
        BatchUndone,
    )

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            if isinstance(event, BatchUndone):
                record_undo(rows, record, event)
                continue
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
            elif isinstance(event, ProjectGrouped):
                groups.record_step(rows, record, event)
            elif isinstance(event, ProjectParted):
                for other in (
                    _project_of(rows, x) for x in event.others if x not in project.scopes
                ):
                    kept = tuple(fp for fp in other.fingerprints if fp not in event.takes)
                    other = replace(_apart(other, [record.scope]), fingerprints=kept)
                    rows.put(PROJECTS, (other.id,), other)
                project = _apart(project, event.others)
            elif isinstance(event, ProjectMerged) and event.into not in project.scopes:
                rows.delete(PROJECTS, project.id)
                project = _joined(_project_of(rows, event.into), project)
            rows.put(PROJECTS, (project.id,), project)


def recognise(rows: Rows, checkout: Checkout) -> Project:
    """Return a checkout's project as `link` would leave it, but write nothing."""
    project, known, _ = _resolve(rows, checkout)
    return _related(rows, _switched(rows, project, known, checkout), known, checkout)


def link(writer: Writer, rows: Rows, checkout: Checkout) -> Project:
    """Return a checkout's project, and append the events that create, extend or merge it."""
    project, known, events = _resolve(rows, checkout)
    for scope, event in events:
        writer.append(event, scope)
    if not (switched := _switched(rows, project, known, checkout)).sync:
        _record_places(writer, rows, project, known, checkout.lineages)
    return _related(rows, switched, known, checkout)


def split_off(writer: Writer, rows: Rows, checkout: Checkout, old: Project) -> None:
    """Append the events that give a checkout a new project, apart from the one that it is in."""
    known = list(rows.scan(PROJECTS))
    new, events = _parted(Project(id=_fresh_id(checkout.fingerprints[0], known)), [old], checkout)
    about = {"name": checkout.name, "root": checkout.root}
    events.append((new.id, ProjectLinked(fingerprints=checkout.fingerprints, **about)))
    for scope, event in events:
        writer.append(event, scope)


def list_projects(rows: Rows) -> list[Project]:
    """Return every project, with the switches that hold for the places where it has been."""
    known = list(rows.scan(PROJECTS))
    switched = [_switched(rows, project, known, project.checkout) for project in known]
    return _grouped(rows, switched, known)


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
    return deciding(_switches(rows, known, "capture", project), project.id, checkout.lineages)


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
    matches = likely_projects(checkout, known)
    others = [p for p in matches if is_another_product(checkout, p.fingerprints, p.roots)]
    matches = [p for p in matches if p not in others]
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
    if others:
        project, events = _parted(project, others, checkout)
    for other in matches[1:]:
        at_odds = are_at_odds(project, other) and not rejoins(checkout, project, other)
        if not (checkout.gone or checkout.unread or at_odds):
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


def _parted(
    project: Project, others: list[Project], checkout: Checkout
) -> tuple[Project, list[tuple[str, Event]]]:
    """Return a checkout's project as it is once apart from some others, and the events for that.

    It keeps each switch that was off in them.
    """
    path, takes = checkout.fingerprints[-1], list[str]()
    events: list[tuple[str, Event]] = []
    for other in (other for other in others if path in other.fingerprints):
        rest = [c for c in living(other.fingerprints, other.roots) if c.fingerprints[-1] != path]
        theirs = {fp for folder in rest for fp in folder.fingerprints}
        takes += [path, *(fp for fp in remotes(checkout.fingerprints) if rest and fp not in theirs)]
        # A project is named after the last folder that joined it, which may be this one.
        named = (ProjectLinked(fingerprints=(), name=c.name, root=c.root) for c in rest[:1])
        events += [(other.id, event) for event in named]
    scopes = tuple(other.id for other in others)
    events.append((project.id, ProjectParted(others=scopes, takes=tuple(takes))))
    for feature, switch in SWITCH_EVENTS.items():
        if not all(getattr(other, feature) for other in others):
            events.append((project.id, switch(on=False)))
            project = replace(project, **{feature: False})
    return _apart(project, scopes), events


def _related(rows: Rows, project: Project, known: list[Project], checkout: Checkout) -> Project:
    """Return a project with its group, and with the projects that its folder is a submodule of."""
    above = (Checkout(name="", root="", fingerprints=fps) for fps in checkout.superprojects)
    found = [match for each in above for match in likely_projects(each, known)[:1]]
    project, *supers = _grouped(rows, [project, *found], known)
    inherited = tuple(scope for each in supers for scope in (*each.scopes, *each.shared))
    return replace(project, inherited=inherited)


def _grouped(rows: Rows, projects: list[Project], known: list[Project]) -> list[Project]:
    """Return some of the known projects, each with its group."""
    joined = groups.memberships(rows, {scope: p.id for p in known for scope in p.scopes})

    def with_group(project: Project) -> Project:
        if not (own := joined.get(project.id)):
            return project
        members = (p for p in known if p.id in joined and joined[p.id].group == own.group)
        shared = tuple(scope for p in members if p.id != project.id for scope in p.scopes)
        return replace(project, group=own.name or own.group, shared=shared)

    return list(map(with_group, projects))


def _switched(rows: Rows, project: Project, known: list[Project], checkout: Checkout) -> Project:
    """Return a project with the switches that it inherits.

    Capture is decided for the folder, and sync for the whole project, wherever it has been.
    """
    if switches := _switches(rows, known, "capture", project):
        lineages = checkout.lineages or _places(rows, project)
        if switch := deciding(switches, project.id, [*lineages, *checkout.visited]):
            project = replace(project, capture=switch.on, capture_from=switch.place)
    if switches := _switches(rows, known, "sync", project):
        own = deciding(switches, project.id, [(ITSELF,)])
        lineages = [*checkout.lineages, *_places(rows, project)]
        if switch := own or deciding(switches, project.id, lineages):
            project = replace(project, sync=switch.on, sync_from=switch.place)
    undecided = project.undecided and project.capture
    return replace(project, capture=project.capture and not undecided, undecided=undecided)


def _switches(rows: Rows, known: list[Project], feature: Feature, asking: Project) -> list[Switch]:
    """List the switches that were set. If none is off, as is usual, return none, to save time.

    That of a project which is apart from the one `asking` reaches only its own folders.
    """
    if all(getattr(project, feature) for project in known):
        return []
    table = SWITCHED[feature]
    keys = {key for key, _ in rows.scan_raw(table.prefix)}

    def reach(project: Project) -> tuple[str, ...]:
        apart = are_apart(project, asking)
        return tuple(fp for fp in project.fingerprints if not apart or fp.startswith("path:"))

    return [
        Switch(p.id, getattr(p, feature), p.root or p.name or p.id, reach(p), p.roots)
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
    switches = _switches(rows, known, "sync", project)
    placed = {lineage for scope in project.scopes for lineage in rows.scan(_PLACED, scope)}
    for lineage in lineages:
        switch = deciding(switches, project.id, [lineage])
        if switch and not switch.on and switch.scope != project.id:
            # The folder above may be known by a name alone, so its project's hashes come last.
            levels = (*lineage, hashes(switch.fingerprints))
            if (wordless := tuple(map(hashes, levels))) not in placed:
                placed.add(wordless)
                writer.append(ProjectPlaced(lineage=wordless), project.id)


def _apart(project: Project, scopes: Sequence[str]) -> Project:
    return replace(project, apart=tuple(sorted({*project.apart, *scopes} - {*project.scopes})))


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
        apart=tuple(sorted({*project.apart, *other.apart} - {*project.scopes, *other.scopes})),
        capture=project.capture and other.capture,
        sync=project.sync and other.sync,
    )
