"""Running the hooks that arrive together a few at a time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_AT_ONCE = 2
_STALLED, _LULL = 0.4, 0.05  # In seconds.


class HookQueue:
    """A limit on how many hooks run at once.

    Twenty threads that share the GIL all finish late, and time out on each other's locks.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._moved = time.monotonic()  # When a hook last took its turn or finished.

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a free place, or go ahead anyway if the running hooks have stalled."""
        with self._changed:
            while self._running >= _AT_ONCE and (left := _STALLED - self._still_for()) > 0:
                self._changed.wait(left)
            if self._running < _AT_ONCE:
                self._moved = time.monotonic()
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running, self._moved = self._running - 1, time.monotonic()
                self._changed.notify()

    def wait_for_lull(self, seconds: float) -> None:
        """Wait until no hook has run for a moment, or for at most `seconds`."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(_LULL)
            if not self._running and self._still_for() >= _LULL:
                return

    def _still_for(self) -> float:
        return time.monotonic() - self._moved
