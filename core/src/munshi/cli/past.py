"""The part of a guided install that reads the user's history, and says what it learnt."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from munshi.agents.agent import Agent, App
from munshi.base.errors import MunshiError
from munshi.base.vocabulary import GLOBAL
from munshi.caller import Caller
from munshi.cli.options import open_configuration, open_engine, open_memory, yield_to_hooks
from munshi.cli.output import brief, count, note, progress
from munshi.dream.actions import dream_without_model
from munshi.dream.journal import DreamSettings
from munshi.memory import Memory
from munshi.projects.actions import place_named
from munshi.transfer.format import Format
from munshi.transfer.retelling import Retelling

if TYPE_CHECKING:
    from munshi.beliefs.model import Belief
    from munshi.transfer.importing.result import Import

_SHOWN = 5
_COMMITS = "git"  # The name of the chore, and of its settings.


def offer_history(apps: list[App]) -> None:
    """Ask about each source in turn. The hosts come first, since they name the projects."""
    yield_to_hooks()
    memory, plugins = open_memory(), open_engine().plugins
    hosts = {
        plugins.formats[app.name]: folder
        for app in apps
        if isinstance(app, Agent) and app.name in plugins.formats
        if (folder := app.transcripts()) and folder.exists()
    }
    others = [each for each in plugins.formats.values() if isinstance(each, Retelling)]
    note("\nMunshi can read your history now, so that your first session knows it. It looks at:")
    for host, folder in hosts.items():
        note(f"  {host.title}'s sessions, in {folder}")
    if others:
        note(f"  any sessions saved by {', '.join(each.title for each in others)}")
    if _COMMITS in plugins.chores:
        note("  the commit messages of this project, and of those that the sessions were in")
    note("You are asked before each import. Secrets are redacted, and no model is called.")

    head, known = memory.head(), set(_beliefs(memory))
    for host, folder in hosts.items():
        _offer(memory, host, [folder])
    for other in others:
        with _warning_about(other.title):
            _offer(memory, other, _found(memory, other))
    _offer_commits(memory)
    if memory.head() > head:
        _distil(memory)
    if waiting := memory.passages()[1]:
        with progress("Indexing", waiting) as advance:
            memory.index(progress=advance)
    if memory.head() > head:
        _tell_what_was_learnt(memory, known)


def _roots(memory: Memory) -> list[Path]:
    """List the folders of this project and of the recorded ones, less those with capture off."""
    roots = dict.fromkeys(each.root for each in (memory.project, *memory.projects()) if each.root)
    return [Path(root) for root in roots if Path(root).is_dir() and memory.at(root).project.capture]


def _found(memory: Memory, format: Format) -> list[Path]:
    # A place that is the same for every project is wanted even if none has capture on.
    here, elsewhere = (set(format.places(Path(root))) for root in (memory.home, memory.home.parent))
    places = [*(here & elsewhere), *(x for root in _roots(memory) for x in format.places(root))]
    there = dict.fromkeys(place.resolve() for place in places if place.exists())
    return [place for place in there if format.recognises(place)]


def _offer(memory: Memory, format: Format, paths: list[Path]) -> None:
    new = {path: x for path, x in _read(memory, format, paths).items() if x.added}
    if not new:
        return
    if isinstance(format, Retelling):
        note("\n".join(f"Found {path}" for path in new))
    projects = {project for each in new.values() for project in each.projects}
    turns = count(sum(each.added for each in new.values()), "turn")
    question = f"Import {turns} in {count(len(projects), 'project')} from {format.title}?"
    if not click.confirm(question, True, err=True):
        return
    for path, preview in new.items():
        trust = bool(preview.outside) and click.confirm(
            f"{path} may have come from someone else. Are all the chats in it your own?", err=True
        )
        with _warning_about(format.title), progress("Importing", _size(preview)) as advance:
            memory.import_from(path, format=format.name, apply=True, trust=trust, progress=advance)


def _read(memory: Memory, format: Format, paths: list[Path]) -> "dict[Path, Import]":
    previews = {}
    for path in paths:
        with _warning_about(format.title), progress(f"Reading {format.title}", None) as advance:
            previews[path] = memory.import_from(path, format=format.name, progress=advance)
    problems = [problem for each in previews.values() for problem in each.unread]
    for problem in problems[:_SHOWN]:
        note(f"Warning: {problem}")
    if more := len(problems[_SHOWN:]):
        note(f"Warning: {more:,} more, which `munshi import PATH --json` lists.")
    return previews


def _size(preview: "Import") -> int:
    return preview.added + preview.known + preview.skipped


def _offer_commits(memory: Memory) -> None:
    """Do now what the daemon does after each session starts. A refusal stops the daemon too."""
    chore = open_engine().plugins.chores.get(_COMMITS)
    if not (chore and (roots := [root for root in _roots(memory) if (root / ".git").exists()])):
        return
    question = f"Read the commit messages of {count(len(roots), 'project')}, and new ones later?"
    if not click.confirm(question, True, err=True):
        open_configuration().set(f"{_COMMITS}.automatic", "false")
        note(f"None will be read. `munshi config set {_COMMITS}.automatic true` changes that.")
        return
    with progress("Reading commits", len(roots)) as advance:
        for root in roots:
            with _warning_about(str(root)):
                chore.run(memory.at(root), root)
            advance(1)


def _distil(memory: Memory) -> None:
    """Find the plainly stated beliefs now, which the daemon would do only after a session."""
    if not memory.settings(DreamSettings).automatic:
        return
    projects = [each for each in memory.projects() if each.capture]
    caller = Caller(open_engine(), None, memory.standing, Memory)
    with progress("Finding rules and decisions", len(projects)) as advance:
        for project in projects:
            with _warning_about(project.name):
                dream_without_model(replace(caller, place=place_named(caller, project.id)))
            advance(1)


def _beliefs(memory: Memory) -> "dict[str, Belief]":
    return {b.id: b for each in memory.projects() for b in memory.named(each.id).beliefs()}


def _tell_what_was_learnt(memory: Memory, known: set[str]) -> None:
    """Show the latest new beliefs, this project's first."""
    projects, here = memory.projects(), memory.project.sees
    new = [belief for belief in _beliefs(memory).values() if belief.id not in known]
    new.sort(key=lambda b: (b.author == "user", b.scope in here, b.at), reverse=True)
    names = {GLOBAL: "every project"} | {s: each.name for each in projects for s in each.scopes}
    if not new:
        note("\nYour history can now be searched. No rule or decision was plainly stated in it.")
    else:
        note(f"\nMunshi learnt {count(len(new), 'thing')}{', such as' * (len(new) > _SHOWN)}:")
        for belief in new[:_SHOWN]:
            note(f"  {belief.id[:8]}  {names[belief.scope]}: {brief(belief.text, 120)}")
        note("`munshi beliefs` lists them by project, and `munshi forget ID` removes a wrong one.")
    if waiting := {x.id for each in projects for x in memory.named(each.id).inbox()}:
        note(f"Waiting for your review, in each project's `munshi inbox`: {len(waiting):,}.")


@contextmanager
def _warning_about(source: str) -> Iterator[None]:
    """Let the install go on when one source fails."""
    try:
        yield
    except (MunshiError, OSError) as error:
        hint = error.hint if isinstance(error, MunshiError) else "Check that it can be opened."
        note(f"Warning: the history of {source} was not read: {error}\nHint: {hint}")
