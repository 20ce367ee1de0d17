"""Naming, merging, splitting, grouping and switching projects."""

from pathlib import Path

from munshi.backup import switch_notes
from munshi.base.errors import InputError, only
from munshi.caller import Caller
from munshi.projects import groups
from munshi.projects.checkout import MARKER, Checkout, inspect, kinds, marked, slug
from munshi.projects.events import ProjectGrouped
from munshi.projects.model import Project
from munshi.projects.projection import (
    ProjectMerged,
    capture_switch,
    place_projects,
    split_off,
    switch_event,
)
from munshi.projects.switches import Feature
from munshi.text.redaction import redact


def place_at(caller: Caller, project: str | Path) -> Path:
    """Check a project's folder. The daemon has no working folder, so it needs a whole path."""
    if caller.place is None and not (Path(project).is_absolute() or str(project)[:1] == "~"):
        raise InputError(f"{project} is not absolute.", hint="Give the project's whole path.")
    return existing_folder(project)


def place_named(caller: Caller, name: str, *, new: bool = False) -> Path | Checkout | None:
    """Find where a project now is: its latest folder that still leads to it, if there is one.

    Otherwise return a checkout with no folder. With `new`, an unknown name makes a new project.
    """
    engine, here = caller.engine, [caller.project] if caller.place else []
    known = {project.id: project for project in [*caller.projects(), *here]}
    found = [project for project in known.values() if name in (project.name, *project.scopes)]
    if new and not found:
        return marked(name)
    if (project := only(found, "project", name, "project --list")) in here:
        return caller.place
    roots = (root for root in map(Path, reversed(project.roots)) if root.is_absolute())
    leading = (
        root for root in roots if engine.recognise(engine.store, inspect(root)).id == project.id
    )
    return next(leading, project.checkout)


def switch_capture(caller: Caller, on: bool) -> Project:
    _switch(caller, "capture", on)
    # A subfolder may have been switched off before it became a part of this project.
    while on:
        with caller.rows("projects") as rows:
            nearer = capture_switch(rows, caller.checkout)
        if not nearer or nearer.on:
            break
        with caller.writing() as (writer, _), caller.rows("projects") as rows:
            writer.append(switch_event(rows, [nearer.scope], "capture", on), nearer.scope)
    return caller.project


def switch_sync(caller: Caller, on: bool) -> Project:
    _switch(caller, "sync", on)
    if not on:
        folders = {Path(root) for project in caller.projects() for root in project.roots}
        if top := caller.checkout.root:  # Repositories may have been moved here lately.
            nested = (Path(top).glob("*/" * depth + ".git") for depth in (1, 2, 3))
            folders |= {git.parent for found in nested for git in found}
        checkouts = [inspect(folder) for folder in folders if folder.is_absolute()]
        with caller.writing() as (writer, _), caller.rows("projects") as rows:
            place_projects(writer, rows, checkouts)
    return caller.project


def merge_project(caller: Caller, other: str) -> Project:
    caller.require_person("merge projects")
    found = [known for known in caller.projects() if other and known.id.startswith(other)]
    merged = only(found, "project", other, "project --list")
    with caller.writing() as (writer, project):
        if merged.id != project.id:
            writer.append(ProjectMerged(into=project.id), merged.id)
    return caller.project


def split_project(caller: Caller) -> Project:
    caller.require_person("split a project")
    checkout, project = caller.checkout, caller.project
    if "marker" in kinds(checkout.fingerprints):
        raise InputError(
            f"this folder is {project.name} because its {MARKER} file says so.",
            hint="Write another name in that file.",
        )
    paths = {fp for fp in project.fingerprints if fp.startswith("path:")}
    if checkout.gone or checkout.unread or not paths - {checkout.fingerprints[-1]}:
        raise InputError(
            checkout.trouble
            or f"{project.name} has only this folder, so there is nothing to split.",
            hint=f"To make a project of a subfolder, put an empty {MARKER} file in it.",
        )
    with caller.writing() as (_, project):
        pass  # The folder is linked first, in case this is the first that is heard of it.
    with caller.engine.store.writing("projects") as writer, caller.rows("projects") as rows:
        split_off(writer, rows, checkout, project)
    return caller.project


def join_group(caller: Caller, name: str) -> Project:
    caller.require_person("put a project in a group")
    if not (name := " ".join(redact(name, 200).split())):
        raise InputError("the group's name is empty.", hint="Give a name, such as the product's.")
    with caller.writing() as (writer, project):
        if slug(project.group) != slug(name):
            writer.append(groups.joining(name), project.id)
    return caller.project


def leave_group(caller: Caller) -> Project:
    caller.require_person("take a project out of its group")
    if not (project := caller.project).group:
        raise InputError(f"{project.name} is in no group.", hint="See `munshi project --list`.")
    with caller.writing() as (writer, project):
        writer.append(ProjectGrouped(), project.id)
    return caller.project


def _switch(caller: Caller, feature: Feature, on: bool) -> None:
    if on:
        caller.require_person(f"switch {feature} on")
    with caller.writing() as (writer, project), caller.rows("projects") as rows:
        record = writer.append(switch_event(rows, project.scopes, feature, on), project.id).record
    switch_notes.note(caller.engine.home, record, project)


def existing_folder(given: str | Path) -> Path:
    """Resolve a path, and raise an `InputError` unless it is a folder."""
    hint = "Give the folder of the project."
    try:
        folder = Path(given).expanduser().resolve()
        found = folder.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{str(given)!r} is not a folder: {error}", hint=hint) from None
    if not found:
        raise InputError(f"{folder} is not a folder.", hint=hint)
    return folder
