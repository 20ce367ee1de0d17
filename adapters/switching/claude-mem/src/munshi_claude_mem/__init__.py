"""An importer for claude-mem's database."""

from collections.abc import Sequence

from munshi import Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_claude_mem.database import Database

    return [Database()]
