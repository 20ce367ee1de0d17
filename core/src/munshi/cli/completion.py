"""Shell completion: the script, and the values that only the store knows."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import click
from click.shell_completion import CompletionItem, get_completion_class

from munshi.base.errors import MunshiError
from munshi.cli.options import command, open_configuration, open_engine, open_memory
from munshi.cli.output import brief, printable

_SHELLS = ("bash", "zsh", "fish")

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


@command()
@click.argument("shell", required=False, type=click.Choice(_SHELLS))
@click.pass_context
def completion(context: click.Context, shell: str | None) -> None:
    """Print the script that sets up Tab completion in your shell.

    In ~/.bashrc or ~/.zshrc, put: eval "$(munshi completion)"
    """
    shell = shell or Path(os.environ.get("SHELL", "")).name
    if shell not in _SHELLS or not (script := get_completion_class(shell)):
        raise click.UsageError(f"name the shell: {', '.join(_SHELLS)}.")
    click.echo(script(context.find_root().command, {}, "munshi", "_MUNSHI_COMPLETE").source())


def _offering(values: Callable[[], Iterable[tuple[str, str]]]) -> Completer:
    """Make a completer from pairs of a value and a description, which zsh and fish show."""

    def complete(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
        try:
            with context.scope(cleanup=False):  # Completion asks with no context current.
                found = [pair for pair in values() if pair[0].startswith(start)]
        except (MunshiError, OSError):
            return []
        return [CompletionItem(v, help=printable(brief(text, 60)) or None) for v, text in found]

    return complete


def names(values: Callable[[], Iterable[str]]) -> Completer:
    return _offering(lambda: ((name, "") for name in values()))


beliefs = _offering(lambda: ((b.id[:8], b.text) for b in open_memory().beliefs()))
proposals = _offering(lambda: ((p.id[:8], p.text) for p in open_memory().inbox()))
tasks = _offering(lambda: ((t.id[:8], t.text) for t in open_memory().tasks()))
reports = _offering(lambda: ((r.name, r.summary) for r in open_memory().reports()))
projections = names(lambda: open_memory().projections())
settings = names(lambda: open_configuration(tolerant=True).names())
apps = names(lambda: open_engine(tolerant=True).plugins.apps)
