"""Beliefs as JSON Lines: one to a line, for other programs or another store."""

from collections.abc import Sequence

from munshi import Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_beliefs.lines import Beliefs

    return [Beliefs()]
