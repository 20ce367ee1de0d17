"""What can go wrong, each with its remedy."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class MunshiError(Exception):
    """Something failed for a reason that the user can act on. `hint` says how."""

    def __init__(self, message: str, *, hint: str) -> None:
        super().__init__(message)
        self.hint = hint
        """The remedy."""


class InputError(MunshiError):
    """A file, argument or setting cannot be used as it stands."""


class NotFoundError(MunshiError):
    """An id or a name matches nothing, or more than one thing."""


class UnmatchedError(NotFoundError):
    """No `noun` has an id that starts with `reference`."""

    def __init__(self, noun: str, reference: str, *, hint: str) -> None:
        super().__init__(f"no {noun} matches {reference!r}.", hint=hint)
        self.noun, self.reference = noun, reference


class StoreError(MunshiError):
    """The store cannot be read or written."""


class RemoteError(MunshiError):
    """A remote cannot be reached, or is not as Munshi left it."""


class BusyError(StoreError):
    """Another process held a lock for longer than the caller could wait."""


class DamagedError(StoreError):
    """The log is not as it was written."""

    def __init__(self, message: str) -> None:
        super().__init__(
            message,
            hint="`munshi restore --salvage` keeps every event that can be read, here or in a "
            "backup. The damaged file is kept too.",
        )


class ReplacedError(StoreError):
    """The log or a projection was replaced or set aside while it was in use."""

    def __init__(self, message: str) -> None:
        super().__init__(message, hint="Nothing is lost. Try again, and it is made anew.")


class OutOfMemoryError(StoreError):
    """The process could not get the memory or address space that the store needs."""

    def __init__(self, purpose: str) -> None:
        limit = memory_limit()
        cause = f": this process is limited to {limit >> 20:,} MB of address space" if limit else ""
        super().__init__(
            f"there is not enough memory to {purpose}{cause}.",
            hint="Raise the limit that `ulimit -v` shows." if limit else "Close other programs.",
        )


def memory_limit() -> int | None:
    """Return the bytes of address space that this process may use, or None if unlimited."""
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """Suggest the closest known name, as the start of a hint. Return "" if none is close."""
    from difflib import get_close_matches

    return "".join(f"Did you mean {name}? " for name in get_close_matches(typed, list(known), 1))


def only(found: Sequence[T], noun: str, reference: str, listing: str) -> T:
    """Return the one match for a shortened id, or raise. The command `listing` shows the ids."""
    if not found:
        raise UnmatchedError(noun, reference, hint=f"See `munshi {listing}`.")
    if len(found) > 1:
        hint = f"Give more of its id: see `munshi {listing}`."
        raise NotFoundError(f"more than one {noun} matches {reference!r}.", hint=hint)
    return found[0]
