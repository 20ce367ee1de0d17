"""Commands that set Munshi up."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from munshi.cli.options import (
    Group,
    command,
    confirm,
    open_engine,
    open_memory,
)
from munshi.cli.output import emit, note, show
from munshi.cli.scaffold import new

if TYPE_CHECKING:
    from munshi.memory import Memory
    from munshi.projects.model import Project

_SWITCH = click.Choice(["on", "off"])


@command()
def demo() -> None:
    """Watch Munshi work on a short example, in a temporary store."""
    from munshi.cli.demo import play

    for line in play():
        show(line)


@command()
@click.option("--capture", type=_SWITCH, help="Switch the recording of sessions on or off.")
@click.option("--sync", type=_SWITCH, help="Switch syncing with your own machines on or off.")
@click.option("--list", "listing", is_flag=True, help="Show every project in the store.")
@click.option("--merge", metavar="ID", help="Merge that project into this one, for good.")
@click.option("--split", is_flag=True, help="Separate this folder's memory from its clones'.")
@click.option("--take", metavar="BELIEF", multiple=True, help="Move a belief here, by its id.")
@click.option("--join", metavar="GROUP", help="Share beliefs with the projects in that group.")
@click.option("--leave", is_flag=True, help="Stop sharing beliefs with this project's group.")
def project(
    capture: str | None,
    sync: str | None,
    listing: bool,
    merge: str | None,
    split: bool,
    take: tuple[str, ...],
    join: str | None,
    leave: bool,
) -> None:
    """Show this folder's project, or change how it is recorded and shared.

    --capture and --sync also apply to every folder below, unless it has a switch of its own.
    """
    if (split and merge) or (leave and join is not None):
        raise click.UsageError("Give one of --split and --merge, and one of --join and --leave.")
    memory = open_memory()
    if split:
        confirm(f"Start a new memory for {memory.project.root}, apart from the other folders?")
        memory.split_project()
        note("Earlier beliefs and sessions stay behind. `--take BELIEF` moves a belief here.")
    if merge:
        confirm(f"Merge {merge} into {memory.project.name}? This cannot be undone.")
        memory.merge_project(merge)
    for outcome in memory.take(*take) if take else ():
        note(f"Moved here: {outcome.belief.text}" if outcome.belief else "It was not moved.")
    if join is not None:
        memory.join_group(join)
    if leave:
        memory.leave_group()
    if capture:
        memory.switch_capture(capture == "on")
    if sync:
        memory.switch_sync(sync == "on")
    if "off" in (capture, sync):
        for line in _exceptions(memory, capture=capture == "off", sync=sync == "off"):
            note(line)
    if listing:
        projects = memory.projects()
        emit(projects, map(_listed, projects))
    else:
        emit(memory.project, _project_lines(memory.project, memory.projects()))


def switch_state(on: bool, source: str) -> str:
    return ("on" if on else "off") + (f", as switched in {source}" if source else "")


def _exceptions(memory: "Memory", *, capture: bool, sync: bool) -> Iterator[str]:
    """Yield a notice for each thing that a switch which was just turned off does not reach."""
    top = memory.project.root
    for project in memory.projects():
        if top and project.root and Path(project.root).is_relative_to(top):
            if capture and project.capture:
                yield f"Capture in {project.root} stays {switch_state(True, project.capture_from)}."
            if sync and project.sync:
                yield f"Sync of {project.root} stays {switch_state(True, project.sync_from)}."
    if sync and any(remote.kind == "personal" for remote in memory.remotes()):
        yield "What was synced before stays on the remote until you purge it."


def _listed(project: "Project") -> str:
    group = f"  (group {project.group})" if project.group else ""
    return f"{project.id}  {project.name}  {project.root}{group}"


def _project_lines(project: "Project", known: "list[Project]") -> Iterator[str]:
    def among(scopes: tuple[str, ...]) -> str:
        return ", ".join(f"{p.name} ({p.id[:8]})" for p in known if {*p.scopes} & {*scopes})

    yield f"{project.name}  {project.id}"
    yield f"  folder   {project.root}"
    yield f"  capture  {switch_state(project.capture, project.capture_from)}"
    yield f"  sync     {switch_state(project.sync, project.sync_from)}"
    if project.group:
        yield f"  group    {project.group}, with {among(project.shared) or 'no other project yet'}"
    if project.inherited:
        yield f"  inherits the beliefs of {among(project.inherited)}"
    if project.apart:
        yield f"  apart    from {among(project.apart)}"
    if project.undecided:
        yield "  This folder may belong to a project that is switched off. See `munshi status`."
    yield from (f"  known by {fingerprint}" for fingerprint in project.fingerprints)


@click.group(cls=Group)
def plugins() -> None:
    """List the plugins, or start writing your own."""


plugins.add_command(new)


@plugins.command("list")
def list_plugins() -> None:
    """Show each plugin, its hooks, and why it failed if it did."""
    found = open_engine().plugins.survey()
    names, sources = (max(len(getattr(p, key)) for p in found) for key in ("name", "source"))
    lines = (
        f"{plugin.name:<{names}}  {plugin.source:<{sources}}  "
        + (f"FAILED: {plugin.error}" if plugin.error else "skipped" if plugin.skipped else "")
        + ("" if plugin.error else ", ".join(hook.removeprefix("munshi_") for hook in plugin.hooks))
        for plugin in found
    )
    emit(found, lines)
