"""Hermes: a memory provider that calls the hook client."""

from collections.abc import Sequence

from munshi import Agent, hookimpl

munshi_api = 1


@hookimpl
def munshi_agents() -> Sequence[Agent]:
    from munshi_hermes.agent import Hermes

    return [Hermes()]
