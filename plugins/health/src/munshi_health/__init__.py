"""`munshi doctor` and the daily audit, which bring silent failures to light."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from munshi import Check, Daemon, Section, Service, Settings, hookimpl

if TYPE_CHECKING:
    import click

munshi_api = 1


class AuditSettings(Section, frozen=True):
    """The `[audit]` settings: whether the daemon runs a daily audit."""

    table = "audit"

    automatic: bool = True


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [AuditSettings]


@hookimpl
def munshi_checks() -> Sequence[Check]:
    from munshi_health import agents, contents, hooks, language, parts

    return [
        Check("store", parts.store, order=0),
        Check("index", parts.indexes, order=1),  # Before any other read sets a damaged one aside.
        Check("settings", parts.settings, order=2, glance=parts.settings),
        Check("agent", agents.agents, order=10),
        Check("hooks", hooks.hooks, order=11, glance=hooks.hooks),
        Check("embedder", parts.embedder, glance=parts.embedder_lately),
        Check("language", language.language),
        Check("provider", parts.provider, glance=parts.provider_lately),
        Check("spend", parts.spend, glance=parts.spend),
        Check("spool", parts.spool, glance=parts.spool, title="recording"),
        Check("parked", parts.parked, glance=parts.parked, title="dreams"),
        Check("sync", parts.remotes, glance=parts.remotes),
        Check("plugins", parts.plugins),
        Check("permissions", parts.permissions, glance=parts.permissions),
        Check("secrets", contents.secrets, order=60),
        Check("evidence", contents.evidence, order=60),
        Check("instructions", contents.instructions, order=60),
        Check("problems", parts.problems, order=90, glance=parts.problems),
    ]


@hookimpl
def munshi_commands() -> "Sequence[click.Command]":
    from munshi_health.commands import audit, doctor

    return [doctor, audit]


@hookimpl
def munshi_services(settings: Settings) -> Sequence[Service]:
    def run(daemon: Daemon) -> None:
        from munshi_health.schedule import keep_auditing

        keep_auditing(daemon)

    return [Service("audit", run)] if settings.get(AuditSettings).automatic else []
