"""The questions of a guided install."""

from datetime import timedelta
from functools import partial
from shutil import which
from typing import TYPE_CHECKING

import click

from munshi.cli.options import open_configuration, open_engine, open_memory
from munshi.cli.output import note

if TYPE_CHECKING:
    from munshi.agents.agent import App

_TOKENS_AROUND_A_BATCH = (
    3000  # The instructions, the held beliefs, a client's own text, the answer.
)
_RECENT_WEEKS = 4


def offer_approval(apps: "list[App]") -> bool:
    """Ask whether agents may call `remember` without a question each time."""
    if not (asking := ", ".join(app.title for app in apps if app.asks_before_tools)):
        return False
    note("\nAgents save your rules and decisions with the `remember` tool. You see each one.")
    return click.confirm(f"Let {asking} use that one tool without asking?", True, err=True)


def choose_apps(found: "list[App]") -> "list[App]":
    note(
        f"Found {', '.join(app.title for app in found)}. Each file is backed up before it changes."
    )
    return [app for app in found if click.confirm(f"Connect {app.title}?", True, err=True)]


def offer_provider(apps: "list[App]") -> None:
    """Offer the agents that were just connected as the model, and then any other provider."""
    settings = open_configuration()
    if settings.get("provider.name"):
        return
    note(
        "\nMunshi finds rules and decisions with no model. A chat model finds more, but is sent "
        f"your redacted conversations, up to {settings.get('dream.daily_tokens'):,} tokens a day."
    )
    note(_estimate())
    providers = open_engine().plugins.providers
    for app in apps:
        own = providers.get(app.name)
        if not (model := getattr(own, "default_model", "")) or not which(
            getattr(own, "program", "")
        ):
            continue
        question = (
            f"Use your {app.title} login, with {model} and no tools? It counts against your plan."
        )
        if click.confirm(question, False, err=True):
            # What an earlier provider left would change the model, the account or the server.
            for field in ("model", "key", "base_url"):
                settings.unset(f"provider.{field}")
            settings.set("provider.name", app.name)
            return
    choices = click.Choice(["none", *providers])
    if (name := click.prompt("Provider", "none", type=choices, err=True)) == "none":
        return
    optional = partial(click.prompt, default="", show_default=False, err=True)
    answers = {
        "model": click.prompt("Model", providers[name].default_model or None, err=True),
        "base_url": optional("Address, if it is not the vendor's own"),
        "key": optional("Key, if it needs one", hide_input=True),
        "name": name,
    }
    for field, answer in answers.items():
        if answer.strip():
            settings.set(f"provider.{field}", answer.strip())


def _estimate() -> str:
    """Say roughly how many tokens a model would need for the history that is in the store."""
    from munshi.dream.batches import unread
    from munshi.dream.journal import DreamSettings

    engine, total, recent = open_engine(), 0, 0
    limit = engine.settings.get(DreamSettings).batch_chars
    since = engine.clock() - timedelta(weeks=_RECENT_WEEKS)
    for scope in {scope for project in open_memory().projects() for scope in project.scopes}:
        for batch in unread(engine.store, scope, limit, by_model=True):
            tokens = min(batch.span.characters, limit) // 4 + _TOKENS_AROUND_A_BATCH
            total += tokens
            recent += tokens * any(episode.at > since for episode in batch.episodes)
    if not total:
        return "There is no history yet from which to estimate how many it would use."
    past = f"Reading your history would take about {round(total, -3):,} tokens."
    weekly = round(recent // _RECENT_WEEKS, -2)
    return f"{past} At your recent pace, expect about {weekly:,} a week." if recent else past
