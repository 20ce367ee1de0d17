"""What every transport must do."""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import pytest

from munshi.base.errors import BusyError, RemoteError
from munshi.sync.transport import Channel, Line, Transport

Connect = Callable[[], AbstractContextManager[Channel]]
"""A function that opens a channel to the remote under test."""


def _lines(stream: str, first: int, last: int) -> list[Line]:
    return [Line(stream, n, f'{{"said": {n}}}') for n in range(first, last + 1)]


class TransportContract:
    """The tests for a transport.

    Subclass it as `TestSomething`, set `transport`, and give two fixtures: `address`, of a new and
    empty remote, and `nowhere`, of one that cannot be reached.
    """

    transport: Transport

    @pytest.fixture
    def connect(self, address: str, tmp_path: Path) -> Connect:
        """A function that connects, each time as another store with a workspace of its own."""

        def connect() -> AbstractContextManager[Channel]:
            workspace = Path(tempfile.mkdtemp(dir=tmp_path))
            return self.transport.connect(address, workspace, interactive=False)

        return connect

    def test_a_new_remote_is_empty(self, address: str, connect: Connect) -> None:
        assert self.transport.accepts(address)
        with connect() as channel:
            assert (channel.heads(), channel.notes(), list(channel.read("ab", 0))) == ({}, {}, [])
            assert channel.history() is None

    def test_lines_come_back_in_order_from_any_number(self, connect: Connect) -> None:
        for first, last in ((1, 499), (500, 2600)):
            with connect() as channel:
                channel.commit([*_lines("ab", first, last), *_lines("cd", last, last)], [], {})
        with connect() as channel:
            assert channel.heads() == {"ab": 2600, "cd": 2600}
            for after in (0, 499, 500, 501, 2599, 2600):
                assert list(channel.read("ab", after)) == _lines("ab", after + 1, 2600)
            assert [line.number for line in channel.read("cd", 0)] == [499, 2600]

    def test_any_text_is_kept_as_it_is(self, connect: Connect) -> None:
        line = Line("ab", 1, '{"said": "Đóng gói 📦 \u2028\x85 \\u0000 %s \'; -- }"}')
        with connect() as channel:
            channel.commit([line], [], {"a-note": line.text})
        with connect() as channel:
            assert (list(channel.read("ab", 0)), channel.notes()) == ([line], {"a-note": line.text})

    def test_lines_and_notes_can_be_replaced(self, connect: Connect) -> None:
        with connect() as channel:
            channel.commit(_lines("ab", 1, 3), [], {"note": "1"})
        with connect() as channel:
            assert channel.commit([], [erased := Line("ab", 2, "null")], {"note": "2"}) == 0
            if channel.history():
                channel.rewrite()
        with connect() as channel:
            assert list(channel.read("ab", 0)) == [*_lines("ab", 1, 1), erased, *_lines("ab", 3, 3)]
            assert (channel.notes(), channel.history()) == ({"note": "2"}, None)

    def test_one_that_commits_late_is_not_lost(self, connect: Connect) -> None:
        """The late one may be told to try again."""
        with suppress(BusyError), connect() as slow:
            with connect() as quick:
                quick.commit(_lines("cd", 1, 2), [], {})
            slow.commit(_lines("ab", 1, 1), [], {})
        with connect() as again:
            if "ab" not in again.heads():
                again.commit(_lines("ab", 1, 1), [], {})
        with connect() as channel:
            assert channel.heads() == {"ab": 1, "cd": 2}

    @pytest.mark.parametrize("held", [0, 1])
    def test_of_two_that_write_one_number_the_second_changes_nothing(
        self, connect: Connect, held: int
    ) -> None:
        with connect() as channel:
            channel.commit(_lines("ab", 1, held), [], {"note": "1"})

        def race() -> None:
            with connect() as slow:
                with connect() as quick:
                    quick.commit(_lines("ab", held + 1, held + 1), [], {})
                slow.commit([Line("ab", held + 1, "0"), Line("cd", 1, "0")], [], {"note": "2"})

        with pytest.raises(BusyError):
            race()
        with connect() as channel:
            assert (channel.heads(), channel.notes()) == ({"ab": held + 1}, {"note": "1"})
            assert list(channel.read("ab", 0)) == _lines("ab", 1, held + 1)

    def test_one_that_cannot_be_reached_says_so(self, nowhere: str, tmp_path: Path) -> None:
        (workspace := tmp_path / "workspace").mkdir()
        with (
            pytest.raises(RemoteError),
            self.transport.connect(nowhere, workspace, interactive=False) as channel,
        ):
            channel.heads()
