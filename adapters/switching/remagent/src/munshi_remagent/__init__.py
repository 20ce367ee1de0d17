"""For people who come from RemAgent: its tools as they were, and an importer for its store."""

from collections.abc import Sequence

from munshi import Format, Toolset, hookimpl

munshi_api = 1


@hookimpl
def munshi_toolsets() -> Sequence[Toolset]:
    from munshi_remagent.tools import TOOLS

    return [TOOLS]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_remagent.database import Database

    return [Database()]
