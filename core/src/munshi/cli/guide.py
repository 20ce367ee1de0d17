"""The questions of a guided install."""

from functools import partial
from typing import TYPE_CHECKING

import click

from munshi.base.errors import MunshiError
from munshi.cli.options import open_configuration, open_engine, open_memory, yield_to_hooks
from munshi.cli.output import count, note, progress

if TYPE_CHECKING:
    from munshi.agents.agent import App


def offer_approval(apps: "list[App]") -> bool:
    """Ask whether agents may call `remember` without a question each time."""
    if not (asking := ", ".join(app.title for app in apps if app.asks_before_tools)):
        return False
    note("\nAgents save your rules and decisions with the `remember` tool. You are told of each.")
    return click.confirm(f"Let {asking} use that one tool without asking?", True, err=True)


def choose_apps(found: "list[App]") -> "list[App]":
    note(
        f"Found {', '.join(app.title for app in found)}. Each file is backed up before it changes."
    )
    return [app for app in found if click.confirm(f"Connect {app.title}?", True, err=True)]


def offer_provider() -> None:
    settings = open_configuration()
    if settings.get("provider.name"):
        return
    note(
        "\nMunshi finds rules and decisions with no model. A chat model finds more, but is sent "
        f"your redacted conversations, up to {settings.get('dream.daily_tokens'):,} tokens a day."
    )
    choices = click.Choice(["none", *open_engine().plugins.providers])
    if (name := click.prompt("Provider", "none", type=choices, err=True)) == "none":
        return
    optional = partial(click.prompt, default="", show_default=False, err=True)
    answers = {
        "model": click.prompt("Model", err=True),
        "base_url": optional("Address, if it is not the vendor's own"),
        "key": optional("Key, if it needs one", hide_input=True),
        "name": name,
    }
    for field, answer in answers.items():
        if answer.strip():
            settings.set(f"provider.{field}", answer.strip())


def offer_history(apps: "list[App]") -> None:
    from munshi.agents.agent import Agent

    yield_to_hooks()
    memory = open_memory()
    for agent in (app for app in apps if isinstance(app, Agent)):
        if not (folder := agent.transcripts()) or not folder.is_dir():
            continue
        try:
            new = memory.import_from(folder, format=agent.name)
            for problem in new.unread[:5]:
                note(f"Warning: {problem}")
            size = f"{count(new.added, 'turn')} in {count(len(new.projects), 'project')}"
            if new.added and click.confirm(f"Import {size} from {agent.title}?", True, err=True):
                memory.import_from(folder, format=agent.name, apply=True)
        except MunshiError as error:
            note(f"Warning: {agent.title}'s past was not imported: {error}\nHint: {error.hint}")
    if waiting := memory.passages()[1]:
        with progress("Indexing", waiting) as advance:
            memory.index(progress=advance)
    note("That is all. `munshi status` shows what is being recorded.")
