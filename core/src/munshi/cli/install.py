"""Connecting apps, and taking them off again."""

import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from munshi.base.errors import InputError
from munshi.cli import completion
from munshi.cli.options import (
    command,
    confirm,
    given,
    home,
    open_engine,
    open_memory,
    require_person,
)
from munshi.cli.output import emit, ensure_model, note

if TYPE_CHECKING:
    from munshi.agents.agent import App
    from munshi.agents.install.setup import Setup

_SERVICE = "service"


def _options(function: Callable[..., Any]) -> Callable[..., Any]:
    for decorate in (
        click.option(
            "--service", is_flag=True, help="Do it for the service that keeps the daemon running."
        ),
        click.option(
            "--repo", is_flag=True, help="Do it for this project, not for your whole account."
        ),
        click.option("--dry-run", is_flag=True, help="Show the changes, and make none."),
        click.argument("names", nargs=-1, metavar="[APP]...", shell_complete=completion.apps),
    ):
        function = decorate(function)
    return function


@command()
@_options
@click.option("--allow-remember", is_flag=True, help="Let agents call `remember` without asking.")
def install(
    names: tuple[str, ...], dry_run: bool, repo: bool, service: bool, allow_remember: bool
) -> None:
    """Connect coding agents and other apps to the memory.

    With no APP, it finds the apps on this machine. In a terminal it then asks which to connect,
    whether to import past sessions, and whether to use a chat model.
    """
    from munshi.agents.install.launch import is_temporary
    from munshi.cli import guide

    if not dry_run:
        require_person("connect an app")
    apps = _named(names, service)
    guided = not (apps or dry_run or given("yes") or given("json")) and sys.stdin.isatty()
    asked = bool(apps) or guided  # Naming an app is answer enough.
    if not apps:
        known = open_engine().plugins.apps
        apps = [app for app in known.values() if app.present() and (app.per_repository or not repo)]
        if not apps:
            raise InputError("no app was found.", hint=f"Name one of: {', '.join(known)}.")
    if guided:
        apps = guide.choose_apps(apps)
        allow_remember = allow_remember or guide.offer_approval(apps)
    if is_temporary():
        note(f"Warning: {sys.prefix} looks temporary, and apps will need it.")
        note("Hint: Install Munshi with `uv tool install`, and run this again.")
    healthy = _wire(
        apps, removing=False, repo=repo, dry_run=dry_run, asked=asked, approving=allow_remember
    )
    memory = open_memory()
    if not dry_run:
        ensure_model(memory)
    elif download := memory.missing_model():
        note(f"It would also fetch {download}.")
    if guided:
        from munshi.cli.past import offer_history

        offer_history(apps)
        guide.offer_provider(apps)
        note("That is all. `munshi status` shows what is being recorded.")
    elif healthy and not (dry_run or given("json")):
        note("Past sessions were not read. `munshi import` lists those on this machine.")
    raise click.exceptions.Exit(0 if healthy else 1)


@command()
@_options
def uninstall(names: tuple[str, ...], dry_run: bool, repo: bool, service: bool) -> None:
    """Disconnect the apps that you name, or all of them. The memory is kept."""
    from munshi.daemon.control import stop

    named = _named(names, service)
    every = [app for app in open_engine().plugins.apps.values() if app.per_repository or not repo]
    healthy = _wire(named or every, removing=True, repo=repo, dry_run=dry_run, asked=bool(named))
    if not dry_run:
        stop(home())
        if not (named or repo):
            note(f"The memory stays, in {home().path}.")
    raise click.exceptions.Exit(0 if healthy else 1)


def _named(names: tuple[str, ...], service: bool) -> "list[App]":
    from munshi.plugins.registry import choose

    known = open_engine().plugins.apps
    wanted = [*(name.lower() for name in names), *[_SERVICE] * service]
    return list(dict.fromkeys(choose(known, name, "app") for name in wanted))


def _wire(
    apps: "list[App]",
    *,
    removing: bool,
    repo: bool,
    dry_run: bool,
    asked: bool,
    approving: bool = False,
) -> bool:
    """Connect or disconnect apps, and say whether all went well. A bad file stops only its app."""
    from munshi.agents.install import record
    from munshi.agents.install.edits import apply_edits

    plans, errors = dict["App", "Setup"](), list[InputError]()
    for app in apps:
        try:
            plans[app] = _plan(app, removing, _repository() if repo else None, approving)
        except InputError as error:
            errors.append(error)
    paths = [str(edit.path) for setup in plans.values() for edit in setup.edits]
    if paths and not (asked or dry_run):
        confirm(f"Change {', '.join(paths)}?")
    lines, notes, files = [], [], []
    for app, setup in plans.items():
        try:
            apply_edits([] if dry_run else setup.edits)
            if setup.hook and not dry_run:
                record.record_install(home(), app.name, setup, datetime.now(UTC))
        except InputError as error:
            errors.append(error)
            continue
        verb = "Disconnected" if removing else "Connected"
        lines += [
            e.difference() if dry_run else f"{verb} {app.title}: {e.path}" for e in setup.edits
        ]
        files += [str(edit.path) for edit in setup.edits]
        if setup.edits or asked or not removing:
            notes += [f"{app.title}: {line}" for line in setup.notes]
    if files and repo and not removing:
        notes.append("These files name paths on this machine, so keep them out of git.")
    result = {"files": files, "applied": not dry_run, "notes": notes}
    emit(result, lines + notes or ([] if errors else ["There is nothing to change."]))
    for failure in errors:
        note(f"Error: {failure}\nHint: {failure.hint}")
    return not errors


def _plan(app: "App", removing: bool, repository: Path | None, approving: bool) -> "Setup":
    from munshi.agents.install.setup import Setup

    if repository and not app.per_repository:
        raise InputError(f"{app.title} has no settings per repository.", hint="Leave out --repo.")
    setup = Setup(app, home(), removing=removing, repository=repository, approving=approving)
    app.wire(setup)
    return setup


def _repository() -> Path:
    from munshi.projects.checkout import inspect

    checkout = inspect(Path(given("project") or os.curdir).expanduser())
    if checkout.gone:
        raise click.ClickException(f"{given('project')} is not a folder.\nHint: Check --project.")
    return Path(os.fsdecode(checkout.root.encode()))
