"""The index's rows for each term, kept in memory from one commit of an import to the next."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from munshi.beliefs.projection import IndexKey
from munshi.store.log.log import Writer


class Postings:
    """The ids that are filed under the terms which have been looked up.

    Without it, each belief of an import reads again the rows of those that came before it.
    """

    def __init__(self) -> None:
        self._filed: dict[tuple[str, str], list[str]] = {}
        self._added: list[IndexKey] = []
        self._refiled = False
        self._head: int | None = None  # The position in the log up to which they are right.

    @contextmanager
    def commit(self, head: int, writer: Writer) -> Iterator[None]:
        """Follow one commit. If another process has written since the last, start again."""
        if head != self._head or self._refiled:
            self._filed.clear()
        self._head, self._added, self._refiled = None, [], False
        yield
        for scope, term, subject in self._added:
            if (filed := self._filed.get((scope, term))) is not None:
                filed.append(subject)
        self._head = head + len(writer.entries)

    def under(self, scope: str, term: str, load: Callable[[], list[str]]) -> list[str]:
        """Return what was filed under a term when this commit began."""
        if (scope, term) not in self._filed:
            self._filed[scope, term] = load()
        return self._filed[scope, term]

    def add(self, keys: Iterable[IndexKey]) -> None:
        self._added += keys

    def refile(self) -> None:
        """Note that a belief's terms have changed, so that the next commit reads them afresh."""
        self._refiled = True
