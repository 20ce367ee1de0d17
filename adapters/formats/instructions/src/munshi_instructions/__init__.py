"""What agents keep in Markdown, as proposals: instruction files and Claude Code's auto memory."""

from collections.abc import Sequence

from munshi import Format, hookimpl

munshi_api = 1


@hookimpl
def munshi_formats() -> Sequence[Format]:
    from munshi_instructions.files import Instructions

    return [Instructions()]
