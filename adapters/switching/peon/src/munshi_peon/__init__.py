"""For people who come from peon-mem: its tools as they were, and an importer for its store."""

from collections.abc import Sequence

from munshi import Format, Toolset, hookimpl

munshi_api = 1


@hookimpl
def munshi_toolsets() -> Sequence[Toolset]:
    from munshi_peon.tools import TOOLS

    return [TOOLS]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_peon.brain import Brain

    return [Brain()]
