"""The settings for what hooks say."""

from typing import Annotated

import msgspec

from munshi.settings import Section


class HookSettings(Section, frozen=True):
    """How much is told at a tool call, and whether the user sees that something was recalled."""

    table = "hooks"

    action_budget: Annotated[int, msgspec.Meta(ge=0)] = 1200
    recall_notice: bool = True
