"""An importer for the chats that SpecStory saves."""

from collections.abc import Sequence

from munshi import Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_specstory.history import History

    return [History()]
