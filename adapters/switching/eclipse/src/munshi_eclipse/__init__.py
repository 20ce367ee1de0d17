"""For people who come from Eclipse Peon: its guidelines and its chats."""

from collections.abc import Sequence

from munshi import Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_eclipse.workspace import Workspace

    return [Workspace()]
