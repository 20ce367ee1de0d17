"""Choosing remotes, and starting an exchange with one."""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from munshi.base.errors import InputError, MunshiError, only
from munshi.caller import Caller
from munshi.diagnostics import describe
from munshi.episodes import spool
from munshi.maintenance import maintenance_lock
from munshi.projects.repository import Repository, host_and_path
from munshi.sync import remotes
from munshi.sync.remotes import Remote

if TYPE_CHECKING:
    from munshi.sync.exchange import Synced


def list_remotes(caller: Caller) -> list[Remote]:
    return remotes.load(caller.engine.home)


def syncs_with(caller: Caller, address: str, *, team: bool = False) -> bool:
    known = _known_remote(caller, _absolute(address))
    return bool(known and not (team and {*caller.project.scopes}.isdisjoint(known.projects)))


def sync(
    caller: Caller,
    address: str,
    *,
    team: bool = False,
    name: str | None = None,
    trust: bool | None = None,
    quotes: bool | None = None,
    apply: bool = True,
    rewrite_history: bool = False,
    interactive: bool = False,
    share: Collection[str] | None = None,
    keep: Collection[str] = (),
    offer_again: bool = False,
) -> "Synced":
    from munshi.sync.exchange import Synced, run_exchange
    from munshi.sync.personal import Personal
    from munshi.sync.team import Team

    engine = caller.engine
    with maintenance_lock(engine.home):
        known = _known_remote(caller, address := _absolute(address))
        remote = known or Remote(address=address, kind="team" if team else "personal")
        if not known or team or rewrite_history or (name, trust, quotes) != (None, None, None):
            caller.require_person("choose what is synced")
            _configure(caller, remote, team, name, trust, quotes, apply)
        if share or keep or offer_again:
            caller.require_person("choose what a team is sent")
            remote.declined = sorted({*keep, *([] if offer_again else remote.declined)})
        remote.address = address if address != remote.name else remote.address
        transports = sorted(engine.plugins.transports.values(), key=lambda t: t.order)
        transport = next((t for t in transports if t.accepts(remote.address)), None)
        if transport is None:
            raise InputError(
                f"{remote.name} is not a kind of address that Munshi can sync with.",
                hint="See `munshi sync -h`.",
            )
        spool.drain(engine, engine.store)
        result = Synced(remote=remote.name, kind=remote.kind, applied=apply)
        if team and share is None:
            own = replace(remote, projects=[*caller.project.scopes], wordings=None)
            share = [offer.id for offer in Team(engine, own, result).offers({})]
        exchange = (
            Team(engine, remote, result, frozenset(share or ()))
            if remote.kind == "team"
            else Personal(engine, remote, result)
        )
        try:
            run_exchange(exchange, transport, interactive=interactive, rewrite=rewrite_history)
        except MunshiError as error:
            if before := apply and _known_remote(caller, address):
                before.failure = f"{describe(error)} {error.hint}"
                remotes.save(engine.home, before)
            raise
        if apply:
            remote.synced, remote.failure = engine.clock(), ""
            remotes.save(engine.home, remote)
    return result


def drop_remote(caller: Caller, address: str) -> None:

    caller.require_person("stop syncing with a remote")
    with maintenance_lock(home := caller.engine.home):
        found = list(filter(None, [_known_remote(caller, _absolute(address))]))
        remote = only(found, "remote", Remote(address=address).name, "sync --list")
        remotes.save(home, remote, keep=False)
        shutil.rmtree(home.workspaces, ignore_errors=True)


def _known_remote(caller: Caller, address: str) -> Remote | None:
    name = Remote(address=address).name
    return next((remote for remote in list_remotes(caller) if remote.name == name), None)


def _configure(
    caller: Caller,
    remote: Remote,
    team: bool,
    name: str | None,
    trust: bool | None,
    quotes: bool | None,
    apply: bool,
) -> None:
    """Set the user's options on a remote, or refuse those that do not fit its kind."""
    if remote.kind == "personal":
        if team or (name, trust, quotes) != (None, None, None):
            raise InputError(
                f"{remote.name} is a personal remote.",
                hint="--name, --trust and --quotes go with --team, and a remote of its own.",
            )
        _refuse_own_origin(caller, remote)
        return
    if trust and not remote.trusted:
        remote.heads = {k: v for k, v in remote.heads.items() if k == remote.member}
    remote.trusted = remote.trusted if trust is None else trust
    remote.quotes = remote.quotes if quotes is None else quotes
    remote.teammate = (name or "").strip()[:80] or remote.teammate or _own_name(caller)
    if team:
        _share_project(caller, remote, apply)


def _share_project(caller: Caller, remote: Remote, apply: bool) -> None:
    """Add the current project to those that a team's remote is sent."""
    from munshi.sync.team import portable_fingerprints

    if not portable_fingerprints(project := caller.project):
        raise InputError(
            f"a teammate's machine would have no way to recognise {project.name}.",
            hint="Make it a git repository, or put its name in a `.munshi` file at its top.",
        )
    if not {*project.scopes} & {*remote.projects}:
        remote.projects.append(project.id)
        # Read teammates' streams again, since their lines about this project were skipped.
        remote.heads = {k: v for k, v in remote.heads.items() if k == remote.member}
    if apply:
        with caller.writing():
            pass  # Opening a write links the project, if nothing is recorded in it yet.


def _own_name(caller: Caller) -> str:
    import getpass

    repository = Repository.at(Path(caller.checkout.root))
    return (repository and repository.git("config", "user.name").strip()) or getpass.getuser()


def _refuse_own_origin(caller: Caller, remote: Remote) -> None:
    """Raise if a personal remote is the repository of one of the user's projects."""
    hosted = f"remote:{host_and_path(remote.address)}"
    for project in [caller.project, *caller.projects()] if caller.place else caller.projects():
        folders = (top for root in project.roots for top in (Path(root), *Path(root).parents))
        repositories = filter(None, map(Repository.at, filter(Path.is_dir, folders)))
        prints = (mark.partition("#")[0] for mark in project.fingerprints)
        if hosted in prints or any(repo.is_at(remote.address) for repo in repositories):
            raise InputError(
                f"{remote.name} is the repository of {project.name}, whose readers would see "
                "all of your memory.",
                hint="Use a private repository of its own, or share beliefs alone with --team.",
            )


def _absolute(address: str) -> str:
    """Check an address, and make a path absolute so that it works from any folder."""
    if not (address := address.strip()) or address.startswith("-"):
        raise InputError(f"{address!r} is not an address.", hint="Give a URL or a path.")
    local = "://" not in address and ":" not in address.partition("/")[0][2:]
    return str(Path(address).expanduser().resolve()) if local else address
