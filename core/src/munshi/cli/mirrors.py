"""Refreshing the mirrors from a command."""

from typing import TYPE_CHECKING

import click

from munshi.cli.output import note

if TYPE_CHECKING:
    from munshi.memory import Memory


def refresh_mirrors(memory: "Memory") -> None:
    """Refresh the mirrors, and show each note once, though a command may refresh them twice."""
    shown = click.get_current_context().meta.setdefault("munshi.mirror_notes", set())
    for line in memory.refresh_mirrors():
        if line not in shown:
            shown.add(line)
            note(line)
