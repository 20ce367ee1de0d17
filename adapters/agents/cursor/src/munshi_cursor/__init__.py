"""Cursor's hooks, as its documentation describes them. They have not been run in Cursor."""

from collections.abc import Sequence

from munshi import Agent, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_cursor.agent import Cursor

    return [Cursor()]
