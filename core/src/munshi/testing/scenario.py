"""Given, when, then: what an action adds to the log."""

from collections.abc import Callable
from typing import Self

from munshi.memory import Memory
from munshi.plugins import builtin
from munshi.store.log.envelope import Event
from munshi.testing.temporary import assert_untroubled


class Scenario:
    """A memory with a history. Get one from `given`."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._before = memory, memory.head()

    def when(self, action: Callable[[Memory], object]) -> Self:
        """Do something to the memory."""
        action(self._memory)
        return self

    def then(self, *events: Event) -> None:
        """Assert that plugins appended just these events, in order, and that nothing failed.

        Munshi's own events are passed over, and old versions are compared as they are upcast.
        """
        __tracebackhide__ = True
        store, own = self._memory._caller.engine.store, tuple(builtin.munshi_event_types())
        appended = []
        for record in store.log.scan(self._before):
            event = store.codec.decode(record)
            assert event or record.body is None, f"no plugin declares the type {record.type}"
            if event and not isinstance(event, own):
                appended.append(event)
        assert appended == list(events)
        store.catch_up()
        assert_untroubled(self._memory)


def given(memory: Memory, *history: Event) -> Scenario:
    """Append a history, to go on with `.when(action).then(*events)`."""
    for event in history:
        memory.append(event)
    return Scenario(memory)
