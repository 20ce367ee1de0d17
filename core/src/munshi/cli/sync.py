"""`munshi sync`."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from munshi.base.errors import InputError, MunshiError
from munshi.cli.options import GO_AHEAD, command, confirm, given, open_memory, yield_to_hooks
from munshi.cli.output import count, emit, minute, note

if TYPE_CHECKING:
    from munshi.memory import Memory
    from munshi.sync.exchange import Offer, Synced
    from munshi.sync.remotes import Remote


@command()
@click.argument("remote", required=False)
@click.option("--team", is_flag=True, help="Share this project's beliefs, and nothing else.")
@click.option("--name", help="Your name, for teammates.  [default: git's user.name]")
@click.option("--trust/--no-trust", default=None, help="Apply teammates' beliefs with no review.")
@click.option("--quotes/--no-quotes", default=None, help="Share the quotes behind beliefs.")
@click.option("--offer-again", is_flag=True, help="Ask again about beliefs that you held back.")
@click.option("--rewrite-history", is_flag=True, help="Delete git history with purged words.")
@click.option("--dry-run", is_flag=True, help="Show what would leave this machine, and stop.")
@click.option("--list", "listing", is_flag=True, help="Show the remotes.")
@click.option("--drop", is_flag=True, help="Stop syncing with REMOTE.")
def sync(remote: str | None, dry_run: bool, listing: bool, drop: bool, **how: Any) -> None:
    """Sync the memory with your other machines, or with a team.

    REMOTE is a git repository's URL or path, or a postgresql:// address. Without one, it syncs with
    every remote that you have set up. Your own remote gets everything, except projects with sync
    switched off. A --team remote gets only the beliefs that you agree to share.
    """
    yield_to_hooks()
    memory = open_memory()
    if listing:
        known = list(map(_described, memory.remotes()))
        emit(known, map(_remote_line, known), empty="No remote is set up.")
        return
    chosen = any(how[option] is not None for option in ("name", "trust", "quotes"))
    if not remote and (drop or chosen or how["team"]):
        raise click.UsageError("name the REMOTE that this is for.")
    if remote and drop:
        memory.drop_remote(remote)
        emit({"dropped": True}, ["Stopped syncing with that remote. Its data was not deleted."])
    elif remote:
        result = _sync(memory, remote, dry_run, how)
        emit(result, _lines(result))
    else:
        _sync_all(memory, dry_run, how)
    if not (dry_run or drop):
        memory.index()


def _sync_all(memory: "Memory", dry_run: bool, how: dict[str, Any]) -> None:
    """Sync with every remembered remote. One that fails holds up no other."""
    if not (known := memory.remotes()):
        raise InputError(
            "no remote is set up.",
            hint="Run `munshi sync REMOTE` with a git or PostgreSQL address.",
        )
    results = []
    for remote in known:
        try:
            results.append(_sync(memory, remote.name, dry_run, how))
        except MunshiError as error:
            note(f"Error: {error}\nHint: {error.hint}")
    emit(results, (line for result in results for line in _lines(result)))
    if len(results) < len(known):
        raise click.exceptions.Exit(1)


def _sync(memory: "Memory", address: str, dry_run: bool, how: dict[str, Any]) -> "Synced":
    how = how | {"interactive": sys.stdin.isatty(), "share": ()}
    if dry_run:
        return memory.sync(address, apply=False, **how)
    asked = not given("yes") and (how["quotes"] or not memory.syncs_with(address, team=how["team"]))
    if asked:
        preview = memory.sync(address, apply=False, **how)
        note("\n".join(_lines(preview)))
        if preview.offers:
            how |= _choose(preview.offers, "Send these, and keep syncing from now on?")
        if not preview.offers:
            confirm("Send this, and keep syncing from now on?")
        elif not (how["share"] or "keep" in how):
            raise click.ClickException(f"nothing was changed.\nHint: {GO_AHEAD}")
    if how["rewrite_history"]:
        from munshi.sync.remotes import Remote

        name = Remote(address=address).name
        confirm(f"Replace the history of Munshi's branch at {name} with one commit?")
    result = memory.sync(address, **how)
    if asked or not result.offers or memory.standing != "user":
        return result
    note("\n".join([f"These would be shared with {result.remote}:", *_listed(result.offers)]))
    if not (choice := _choose(result.offers, "Share these?")):
        return result
    later = memory.sync(address, interactive=how["interactive"], **choice)
    later.sent += result.sent
    later.received += result.received
    later.erased += result.erased
    later.leaving = dict(Counter(result.leaving) + Counter(later.leaving))
    later.outstanding = list(dict.fromkeys(result.outstanding + later.outstanding))
    return later


def _choose(offers: list["Offer"], question: str) -> dict[str, Any]:
    """Ask which offers to share and which to keep back. With no answer, all go on waiting."""
    ids = {str(number): offer for number, offer in enumerate(offers, 1)}

    def parsed(answer: str) -> dict[str, Any]:
        words = answer.lower().replace(",", " ").split()
        if words in ([], ["n"], ["no"]):
            return {}
        if words in (["y"], ["yes"]):
            return {"share": [offer.id for offer in offers]}
        if words[0] != "keep" or not words[1:] or not {*words[1:]} <= ids.keys():
            raise click.BadParameter(f"answer y, n, or `keep` and numbers from 1 to {len(ids)}.")
        keep = [ids[word].belief for word in words[1:]]
        return {"share": [offer.id for offer in offers if offer.belief not in keep], "keep": keep}

    if given("yes"):
        return parsed("yes")
    try:
        prompt = f"{question} [y/N, or `keep 2 5` to share all but those]"
        return dict(click.prompt(prompt, "n", show_default=False, value_proc=parsed, err=True))
    except click.Abort:
        click.echo(err=True)
        return {}


def _listed(offers: list["Offer"]) -> Iterator[str]:
    """Show every word that would leave. Nothing is cut short."""
    for number, offer in enumerate(offers, 1):
        yield f"  {number:>3}. [{offer.project}, {offer.kind}] {' '.join(offer.text.split())}"
        yield from (f"         with: {' '.join(detail.split())}" for detail in offer.details)


def _lines(result: "Synced") -> Iterator[str]:
    noun = "belief" if result.kind == "team" else "event"
    if not result.applied:
        what = (
            "No conversation, preference or global belief is sent"
            if result.kind == "team"
            else f"That is everything{' else' * bool(result.kept_back)}, conversations too, "
            "unencrypted"
        )
        yield f"{count(result.sent, noun)} would go to {result.remote}. {what}."
        yield from (f"  {number:>7,}  {name}" for name, number in result.leaving.items())
        yield from _listed(result.offers)
        if result.kept_back:
            yield "Kept back, by `munshi project --sync off`:"
            yield from (f"  {number:>7,}  {name}" for name, number in result.kept_back.items())
        return
    erased = f" Erased the words of {count(result.erased, noun)}." if result.erased else ""
    moved = f"sent {count(result.sent, noun)}, and received {result.received:,}"
    yield f"{result.remote}: {moved}.{erased}"
    if kept := sum(result.kept_back.values()):
        yield f"Kept back {count(kept, 'event')}."
    if result.offers:
        waiting = count(len(result.offers), "belief")
        yield f"Not yet shared: {waiting}. Run `munshi sync` in a terminal of your own."
    if result.outstanding:
        yield "Purged words may still be in:"
        yield from (f"  {place}" for place in result.outstanding)
    if result.rewritable:
        yield "`munshi sync --rewrite-history` deletes that history."


def _described(remote: "Remote") -> dict[str, Any]:
    shown = ("name", "kind", "teammate", "trusted", "quotes", "projects", "synced", "failure")
    return {field: getattr(remote, field) for field in shown}


def _remote_line(remote: dict[str, Any]) -> str:
    kind = ", ".join([remote["kind"], *(flag for flag in ("trusted", "quotes") if remote[flag])])
    state = (
        f"failing: {remote['failure']}"
        if remote["failure"]
        else f"synced {minute(remote['synced'])}"
    )
    return f"{remote['name']}  [{kind}]  {state}"
