"""The command line, as a plugin's command sees it."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from munshi.cli import options, output

if TYPE_CHECKING:
    from munshi.base.vocabulary import Standing
    from munshi.memory import Memory


class Console:
    """The command line, as `click.pass_obj` hands it to a plugin's command.

    The command also gets the options that all commands share.
    """

    def memory(self, standing: "Standing | None" = None, *, server: bool = False) -> "Memory":
        """Open the memory that `--home` and `--project` name.

        Pass `server` for a command that a host starts, which must survive a bad setting.
        """
        return options.open_memory(standing, server=server)

    def names_project(self) -> bool:
        """Say whether `--project` was given, so that the working folder does not matter."""
        return options.given("project") is not None

    def read(self) -> str:
        """Return standard input as text, and refuse more than 10 MB."""
        return options.read_text(sys.stdin.buffer)

    def emit(self, value: object, lines: Iterable[str]) -> None:
        """Print `value` under `--json`, and otherwise `lines`."""
        output.emit(value, lines)

    def note(self, line: str) -> None:
        """Print a line that is no part of the result, on stderr."""
        output.note(line)

    def confirm(self, question: str) -> None:
        """Stop unless the user agrees, or gave `--yes`."""
        options.confirm(question)

    def daemon(self) -> dict[str, Any]:
        """Start the daemon if need be, and return its state."""
        from munshi.daemon import control

        return control.start(options.home())
