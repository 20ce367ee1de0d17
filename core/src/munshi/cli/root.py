"""The command that holds the others, and finds those that plugins add."""

import copy
import gc
import io
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, cast

import click

from munshi.base.crashes import explain_faults
from munshi.base.errors import MunshiError, OutOfMemoryError, memory_limit
from munshi.base.home import Home
from munshi.cli.console import Console
from munshi.cli.examples import epilog
from munshi.cli.mirrors import refresh_mirrors
from munshi.cli.options import Command, Group, open_engine, shared_options
from munshi.cli.output import printable
from munshi.cli.reads import has_other_plugins
from munshi.cli.suggestions import advice, meant_command

_MORE = [
    ("help all", "List every command."),
    ("help COMMAND", "Show a command's options and examples."),
]


class Bundled(click.Command):
    """A bundled plugin's command, as `--help` lists it. Loading plugins would treble its time."""


class Root(Group):
    """The `munshi` command, which lists the others and renders their errors.

    Its help shows only the `everyday` commands, and `munshi help all` shows the `sections`.
    """

    def __init__(
        self,
        name: str,
        everyday: Mapping[str, str],
        sections: Mapping[str, Sequence[click.Command]],
        help: str,
    ) -> None:
        own = [c for section in sections.values() for c in section if not isinstance(c, Bundled)]
        settings = {"help_option_names": ["-h", "--help"], "obj": Console()}
        super().__init__(name, commands=own, help=help, context_settings=settings)
        self.everyday, self.sections = everyday, sections
        for command in own:
            command.epilog = epilog(str(command.name))
        self._is_program = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program of its own. Tests do not come this way."""
        self._is_program = True
        return super().__call__(*args, **kwargs)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = [word for word in args if word in self.list_commands(ctx)]
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if not named or error.possibilities:
                raise
            place = f"A command's options follow it: `munshi {named[0]} {error.option_name}`."
            raise click.UsageError(f"{error.format_message()} {place}", ctx) from None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands:
            # The store's settings say which plugins load, and `--home` may follow the name.
            early = click.Command(None, params=shared_options(), add_help_option=False)
            early.make_context(
                None, args[1:], ctx, resilient_parsing=True, ignore_unknown_options=True
            )
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError:
            guess = meant_command(args[0], self.list_commands(ctx))  # click knows no plugin's.
            guess = guess or "`munshi help all` lists every command."
            raise click.UsageError(f"No such command {args[0]!r}. {guess}", ctx) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands' names for completion, without loading plugins."""
        return [str(command.name) for section in self.sections.values() for command in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if own := self.commands.get(cmd_name):
            return own
        with ctx.scope(cleanup=False):  # Completion asks with no context current.
            offered = open_engine(tolerant=True).plugins.commands.get(cmd_name)
        return offered and _with_shared_options(offered)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands before the options, since they are what a reader came for."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Everyday commands"):
            formatter.write_dl(list(self.everyday.items()))
        _write_section(formatter, "From your plugins", self._added(ctx))
        with formatter.section("More"):
            formatter.write_dl(_MORE)

    def all_commands_help(self, ctx: click.Context) -> str:
        formatter = ctx.make_formatter()
        self.format_usage(ctx, formatter)
        for title, commands in {**self.sections, "From your plugins": self._added(ctx)}.items():
            _write_section(formatter, title, commands)
        formatter.write_paragraph()
        formatter.write_text("`munshi help COMMAND` shows a command's options and examples.")
        return formatter.getvalue().rstrip("\n")

    def _added(self, ctx: click.Context) -> list[click.Command]:
        """Return the commands of the plugins that the user has installed."""
        offered = open_engine(tolerant=True).plugins.commands if has_other_plugins() else {}
        listed = self.list_commands(ctx)
        return [each for each in offered.values() if each.name not in listed and not each.hidden]

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here is worth its pool.
        gc.set_threshold(50_000)  # Collecting while modules load is a tenth of a short command.
        if self._is_program:
            ctx.meta["munshi.program"] = True
            explain_faults(lambda: Home.locate(ctx.meta.get("munshi.home")).crashed)
            ctx.call_on_close(gc.freeze)  # Or Python looks for garbage in all of it as it ends.
        try:
            result = super().invoke(ctx)
            if memory := ctx.meta.get("munshi.memory"):
                refresh_mirrors(memory)
            return result
        except MunshiError as error:
            hint = advice(error, ctx.meta.get("munshi.memory"))
            raise click.ClickException(printable(f"{error}\nHint: {hint}")) from error
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except OSError as error:
            hint = "Check that you have permission to use the path, and that the disk has room."
            raise click.ClickException(f"{error}\nHint: {hint}") from error
        except MemoryError as error:
            hint = "Give it less input at once, or allow it more memory (see `ulimit -v`)."
            raise click.ClickException(f"the command ran out of memory.\nHint: {hint}") from error
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            if isinstance(error, ImportError) and memory_limit() and "map segment" in str(error):
                failure = OutOfMemoryError("load a library")
                raise click.ClickException(f"{failure}\nHint: {failure.hint}") from error
            if (name := ctx.invoked_subcommand) and name not in self.commands:
                open_engine(tolerant=True).plugins.blame(name, error)
            raise  # Its author will want the traceback.


def _write_section(
    formatter: click.HelpFormatter, title: str, commands: Sequence[click.Command]
) -> None:
    if commands:
        with formatter.section(title):
            formatter.write_dl([(str(c.name), c.get_short_help_str(120)) for c in commands])


def _help_topics(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    root = context.find_root()
    topics = ["all", *cast(Root, root.command).list_commands(root)]
    return [] if context.params["words"] else [name for name in topics if name.startswith(start)]


@click.command("help", cls=Command)
@click.argument("words", nargs=-1, metavar="[all|COMMAND]", shell_complete=_help_topics)
@click.pass_context
def help_(context: click.Context, words: tuple[str, ...]) -> None:
    """Explain one command, or list them all."""
    shown = context.find_root()
    if words == ("all",):
        click.echo(cast(Root, shown.command).all_commands_help(shown))
        return
    for word in words:
        if isinstance(shown.command, click.Group):
            name, found, _ = shown.command.resolve_command(shown, [word])
            shown = click.Context(cast(click.Command, found), shown, name)
    click.echo(shown.get_help())


def _with_shared_options(offered: click.Command) -> click.Command:
    command, taken = copy.copy(offered), {name for param in offered.params for name in param.opts}
    command.epilog = offered.epilog or epilog(str(offered.name))
    command.params = offered.params + [o for o in shared_options() if taken.isdisjoint(o.opts)]
    if isinstance(command, click.Group):
        command.commands = {name: _with_shared_options(c) for name, c in command.commands.items()}
    return command
