"""The hooks.

Each is called at most once for an open `Memory`, when its results are first needed, and should do
no I/O. A plugin that raises in one is named in `munshi plugins list`, and the rest carry on. Where
two plugins offer the same name, the one from outside Munshi wins, except that a settings table, an
event tag and a projection stay with the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    import click

    from munshi.agents.agent import Agent, App
    from munshi.agents.tool import Toolset
    from munshi.beliefs.extractor import Extractor
    from munshi.dream.provider import Provider
    from munshi.health.check import Check
    from munshi.health.report import Report
    from munshi.indexes.embedder import Embedder
    from munshi.plugins.chore import Chore
    from munshi.plugins.service import Route, Service
    from munshi.recall.stage import Stage
    from munshi.settings import Section, Settings
    from munshi.store.log.codec import Upcaster
    from munshi.store.log.envelope import Event
    from munshi.store.projections.contract import Projection
    from munshi.sync.transport import Transport
    from munshi.transfer.export import Mirror
    from munshi.transfer.format import Format

hookspec = pluggy.HookspecMarker("munshi")
hookimpl = pluggy.HookimplMarker("munshi")
"""Marks a function as a hook of a plugin."""


@hookspec
def munshi_settings() -> Sequence[type[Section]]:
    """Declare tables of `config.toml`, so that `munshi config` can list and check them."""


@hookspec
def munshi_event_types() -> Sequence[type[Event] | Upcaster]:
    """Declare event types, and an upcaster for each old version. `Memory.append` writes them."""


@hookspec
def munshi_projections() -> Sequence[Projection]:
    """Offer projections. Each is built from the whole log when it is first read."""


@hookspec
def munshi_agents(settings: Settings) -> Sequence[Agent]:
    """Offer hosts for `munshi install` and `munshi hook`."""


@hookspec
def munshi_embedders(settings: Settings) -> Sequence[Embedder]:
    """Offer embedders, of which the `embedder` setting picks one."""


@hookspec
def munshi_providers() -> Sequence[Provider]:
    """Offer chat models, of which `provider.name` picks one."""


@hookspec
def munshi_extractors(settings: Settings) -> Sequence[Extractor]:
    """Offer ways to find beliefs with no model. All of them run, in order of name."""


@hookspec
def munshi_retrieval_stages(settings: Settings) -> Sequence[Stage]:
    """Offer stages for recall and search. One that raises is skipped, and named in the trace."""


@hookspec
def munshi_formats() -> Sequence[Format]:
    """Offer formats for `munshi import` and `munshi export`."""


@hookspec
def munshi_mirrors(settings: Settings) -> Sequence[Mirror]:
    """Offer the folders that the user has asked to have kept current."""


@hookspec
def munshi_transports() -> Sequence[Transport]:
    """Offer ways to reach a remote, for `munshi sync`."""


@hookspec
def munshi_chores(settings: Settings) -> Sequence[Chore[Any]]:
    """Offer work for the daemon to do in the background after a session starts."""


@hookspec
def munshi_checks() -> Sequence[Check[Any]]:
    """Offer checks for `munshi doctor` and the daily audit."""


@hookspec
def munshi_reports() -> Sequence[Report]:
    """Offer reports for `munshi report`."""


@hookspec
def munshi_apps() -> Sequence[App]:
    """Offer apps for `munshi install` that have no hooks. An agent is an app already."""


@hookspec
def munshi_toolsets() -> Sequence[Toolset]:
    """Offer tools for agents to call."""


@hookspec
def munshi_commands() -> Sequence[click.Command]:
    """Offer commands. `click.pass_obj` gives one a `Console`. The core's cannot be replaced."""


@hookspec
def munshi_services(settings: Settings) -> Sequence[Service]:
    """Offer work that lasts as long as the daemon. It is asked for once, as the daemon starts."""


@hookspec
def munshi_routes() -> Sequence[Route]:
    """Offer paths for the daemon to serve over HTTP, behind the store's token."""
