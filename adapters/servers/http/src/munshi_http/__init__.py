"""A JSON API on 127.0.0.1, served by the daemon."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar

import msgspec

from munshi import Daemon, Section, Service, Settings, hookimpl

if TYPE_CHECKING:
    import click

munshi_api = 1


class HttpSettings(Section, frozen=True):
    """The `[http]` settings: whether the daemon serves HTTP, and on which port."""

    table = "http"
    safest_values: ClassVar = {"enabled": False}

    enabled: bool = True
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 3737


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [HttpSettings]


@hookimpl
def munshi_services(settings: Settings) -> Sequence[Service]:
    def run(daemon: Daemon) -> None:
        from munshi_http.listener import listen

        listen(daemon, settings.get(HttpSettings).port)

    return [Service("http", run)] if settings.get(HttpSettings).enabled else []


@hookimpl
def munshi_commands() -> "Sequence[click.Command]":
    from munshi_http.command import http

    return [http]
