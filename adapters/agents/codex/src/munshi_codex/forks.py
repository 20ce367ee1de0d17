"""Telling which rows of a transcript a fork copied from its parent.

An older fork repeats its parent's rows at its start, each stamped with the time of the fork. A
paginated one only points to them.
"""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from munshi import Stamp, Turn
from munshi_codex.rows import Row

_DATED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")  # These sort by time.
_PAUSE, _LONGEST_COPY = timedelta(seconds=0.5), timedelta(seconds=15)


@dataclass
class Copying:
    """Follows a fork's rows, up to the first that is its own."""

    header: Row
    original: Counter[tuple[str, str]] | None
    """The roles and texts of the parent's turns, if its transcript is still there."""
    _previous: Stamp | None = None
    _in_older_turn: bool = False

    def goes_on(self, row: Row, turn: Turn | None) -> bool:
        """Say whether a row is a copy: by ids, else by the parent's words, else by its time."""
        meta, event = self.header.payload, row.payload
        if meta.subagent_history_start_ordinal is not None and row.ordinal is not None:
            return row.ordinal < meta.subagent_history_start_ordinal
        if event.type == "task_started" and all(map(_DATED_ID.fullmatch, (event.turn_id, meta.id))):
            self._in_older_turn = event.turn_id < meta.id
            return self._in_older_turn
        if self._in_older_turn:
            return True
        if self.original is not None:
            if turn and turn.role != "tool":
                self.original[turn.role, turn.text] -= 1
                if self.original[turn.role, turn.text] < 0:
                    return False
            return row.timestamp - self.header.timestamp < _LONGEST_COPY
        previous = self._previous or self.header.timestamp
        self._previous = max(previous, row.timestamp)
        return row.timestamp - previous < _PAUSE
