"""For people who come from PI (pi-persistent-intelligence), or go to it."""

from collections.abc import Sequence

from munshi import Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_pi_memory.bundle import Bundle
    from munshi_pi_memory.folder import Folder

    return [Bundle(), Folder()]
