"""`munshi config`."""

import os
import sys

import click

from munshi.cli import completion
from munshi.cli.mirrors import refresh_mirrors
from munshi.cli.options import (
    Group,
    open_configuration,
    open_engine,
    open_memory,
    read_text,
    require_person,
    text_argument,
)
from munshi.cli.output import emit, note

_NAME = click.argument("name", shell_complete=completion.settings)


class _Config(Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Read `config NAME` as a get and `config NAME VALUE` as a set, as git does."""
        word = args[0].partition("=")[0]
        if word not in self.commands and ("." in word or word in _names()):
            sets = "=" in args[0] or (len(args) > 1 and not args[1].startswith("--"))
            args = ["set" if sets else "get", *args]
        return super().resolve_command(ctx, args)


def _names() -> list[str]:
    return open_configuration(tolerant=True).names()


@click.group(cls=_Config, invoke_without_command=True)
@click.pass_context
def config(context: click.Context) -> None:
    """Show or change settings."""
    if context.invoked_subcommand is None:
        context.invoke(list_settings)


def _as_typed(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


@config.command("list")
def list_settings() -> None:
    """Show the current value of every setting."""
    values = open_configuration().values()
    emit(values, (f"{name} = {_as_typed(value)}" for name, value in values.items()))


@config.command()
@_NAME
def get(name: str) -> None:
    """Show one setting."""
    value = open_configuration().get(name)
    emit(value, [_as_typed(value)])


@config.command("set")
@_NAME
@click.argument("value", required=False)
def set_(name: str, value: str | None) -> None:
    """Change a setting. With no VALUE it asks, which keeps a secret out of shell history."""
    if value is None and "=" in name:
        name, value = name.split("=", 1)
    settings = open_configuration(tolerant=True)
    secret = settings.is_secret(name)
    if value is None and sys.stdin.isatty():
        value = click.prompt(name, hide_input=secret, err=True)
    elif value is None and not (value := read_text(sys.stdin.buffer).strip().partition("\n")[0]):
        raise click.UsageError(f"give a VALUE for {name}.")
    value = text_argument([value]).strip()
    if not settings.agent_may(name, value):
        require_person(f"change {name}")
    _check_names(name, value)
    switches = name == "provider.name" and value and value != settings.get(name)
    settings.set(name, value)
    _show_setting(name)
    if switches:
        _warn_of_leftovers(value)
    if name.startswith("mirror."):
        refresh_mirrors(open_memory())


@config.command()
@_NAME
def unset(name: str) -> None:
    """Return a setting to its default."""
    settings = open_configuration(tolerant=True)
    if not settings.agent_may(name, None):
        require_person(f"change {name}")
    settings.unset(name)
    _show_setting(name)


def _check_names(name: str, value: str) -> None:
    """Check a setting that names something a plugin offers, which its type cannot do."""
    from munshi.plugins.registry import choose

    plugins = open_engine(tolerant=True).plugins
    if name == "embedder":
        choose(dict.fromkeys([*plugins.embedders, "off"]), value, "embedder")
    elif name == "provider.name" and value:
        choose(plugins.providers, value, "provider")
    for item in filter(None, map(str.strip, value.split(","))):
        if name in ("recall.stages_on", "recall.stages_off"):
            choose(plugins.stages, item, "stage")
        elif name == "skip_plugins":
            choose({p.name: p for p in plugins.survey(thorough=False)}, item, "plugin")


def _warn_of_leftovers(provider: str) -> None:
    """Name the settings that may have been meant for another provider."""
    settings = open_configuration(tolerant=True)
    names = ("provider.model", "provider.key", "provider.base_url")
    if kept := ", ".join(name for name in names if settings.get(name)):
        note(f"Warning: {provider} will use what is already set: {kept}.")
        note("Hint: Change or unset any that was meant for another provider.")


def _show_setting(name: str) -> None:
    settings = open_configuration(tolerant=True)
    if name not in settings.names():
        emit({name: None}, [f"Removed {name}."])
        return
    emit({name: settings.get(name)}, [f"{name} = {_as_typed(settings.get(name))}"])
    if os.environ.get(variable := settings.variable(name)):
        note(f"Warning: {variable} overrides the file in this shell.")
