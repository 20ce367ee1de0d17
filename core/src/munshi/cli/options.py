"""What every command shares: its options, its memory, and how errors are shown."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from munshi.base.errors import InputError

if TYPE_CHECKING:
    from munshi.base.home import Home
    from munshi.base.vocabulary import Standing
    from munshi.cli.configuration import Configuration
    from munshi.engine import Engine
    from munshi.memory import Memory

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

GO_AHEAD = "Add --yes to go ahead without being asked."


def _keep(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"munshi.{option.name}"] = value


def shared_options() -> list[click.Parameter]:
    folder = click.Path(file_okay=False, path_type=Path)
    options: dict[str, dict[str, Any]] = {
        "--home": {"type": folder, "help": "The folder that holds the memory.  [env: MUNSHI_HOME]"},
        "--project": {"type": folder, "help": "The project's folder.  [default: the current one]"},
        "--json": {"is_flag": True, "help": "Print JSON."},
        "--yes -y": {"is_flag": True, "help": "Go ahead without asking."},
    }
    return [
        click.Option(name.split(), expose_value=False, is_eager=True, callback=_keep, **details)
        for name, details in options.items()
    ]


class Command(click.Command):
    """A command that also takes the shared options."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += shared_options()


class Group(click.Group):
    """A group of commands, which also takes the shared options."""

    command_class = Command

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += shared_options()


def command(name: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    return click.command(name, cls=Command)


def given(option: str) -> Any:
    """Return a shared option's value, whether it came before or after the command's name."""
    return click.get_current_context().meta.get(f"munshi.{option}")


def home() -> "Home":
    from munshi.base.home import Home

    located = Home.locate(given("home"))
    if given("program"):
        from munshi.store.log.pids import take_own_pid

        take_own_pid(located)
    return located


def open_engine(*, tolerant: bool = False) -> "Engine":
    from munshi.engine import Engine

    return _warn_of_ignored(Engine(home(), os.environ, echo=True, tolerant=tolerant))


def _warn_of_ignored(engine: "Engine") -> "Engine":
    """Warn, once for each command, of the variables in an agent's shell that are ignored."""
    context = click.get_current_context()
    if not (context.resilient_parsing or context.meta.get("munshi.noted")):
        context.meta["munshi.noted"] = True
        for name in engine.settings._ignored():
            warning = f"Warning: {name} is ignored, since only a person can change that setting."
            click.echo(warning, err=True)
    return engine


def require_person(action: str) -> None:
    """Refuse, in an agent's shell, a command that widens what is recorded, trusted or sent."""
    if open_engine(tolerant=True).in_agents_shell(os.environ):
        raise InputError(
            f"only a person can {action}, and this comes from an agent.",
            hint="Run the command in a terminal of your own.",
        )


def open_configuration(*, tolerant: bool = False) -> "Configuration":
    from munshi.cli.configuration import Configuration

    engine = open_engine(tolerant=tolerant)
    return Configuration(engine.settings, engine.plugins.sections)


def open_memory(standing: "Standing | None" = None, *, server: bool = False) -> "Memory":
    from munshi.caller import Caller
    from munshi.engine import Engine
    from munshi.memory import Memory
    from munshi.projects.actions import existing_folder

    folder = given("project")
    engine = _warn_of_ignored(Engine(home(), os.environ, echo=True, tolerant=server, patient=True))
    standing = standing or (
        "agent" if engine.in_agents_shell(os.environ, server=server) else "user"
    )
    try:
        memory = Memory(Caller(engine, existing_folder(folder or Path.cwd()), standing, Memory))
    except InputError as error:
        if folder and not folder.expanduser().exists():
            roots = [p.root for p in Memory.open(given("home")).projects() if p.name == str(folder)]
            error.hint = f"Give its folder: --project {roots[0]}" if roots else error.hint
        raise
    click.get_current_context().meta["munshi.memory"] = memory
    return memory


def agent_name(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    """Resolve an alias in `--agent`, as `install` does. Other names pass: imports may hold any."""
    if not name:
        return name
    agents = open_engine(tolerant=True).plugins.agents.values()
    return next((agent.name for agent in agents if name in agent.aliases), name)


def yield_to_hooks() -> None:
    """Lower the priority of a command that does bulk work."""
    if sys.platform != "win32":
        os.nice(max(0, 10 - os.nice(0)))


def confirm(question: str) -> None:
    try:
        agreed = given("yes") or click.confirm(question, err=True)
    except click.Abort:  # Nobody was there to answer, so the question's line is still open.
        click.echo(err=True)
        raise click.ClickException(f"nothing was changed.\nHint: {GO_AHEAD}") from None
    if not agreed:
        click.echo("Nothing was changed.", err=True)
        raise click.exceptions.Exit(1)


def text_argument(words: Sequence[str]) -> str:
    """Return the words of a command line as one text, or standard input for "-"."""
    if tuple(words) == ("-",):
        return read_text(sys.stdin.buffer)
    return " ".join(words).encode(errors="surrogateescape").decode(errors="replace")


def read_text(stream: Any) -> str:
    from munshi.text.bounded import MAX_INPUT_BYTES, read_stream

    try:
        content = read_stream(stream, "the input", MAX_INPUT_BYTES)
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise click.ClickException("the input is not UTF-8.\nHint: Save it as UTF-8.") from None
