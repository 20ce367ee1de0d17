"""What every view's endpoints have in common."""

from collections.abc import Callable
from typing import Any

import msgspec

Json = dict[str, Any]


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    """What a request may carry in its query or body. This base class allows nothing."""


Endpoints = dict[str, tuple[Callable[..., object], type[Arguments]]]
"""Functions by "METHOD path". Each takes the watch, the path's parameters and its arguments."""
