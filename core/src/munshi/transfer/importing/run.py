"""What the parts of one import share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from munshi.base.vocabulary import Standing
from munshi.engine import Engine
from munshi.episodes.batch_events import ImportBegan
from munshi.episodes.batches import is_undone
from munshi.episodes.marks import Declines
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.purge.tombstones import Tombstones
from munshi.store.log.envelope import Record, new_id
from munshi.store.log.log import Writer
from munshi.transfer.importing.places import Places
from munshi.transfer.importing.result import Import


@dataclass
class ImportRun:
    engine: Engine
    result: Import
    places: Places
    standing: Standing
    """The most that anything in the source is trusted."""
    asked_for: bool = True
    """Not so for a chore, which `undo` passes over."""
    batch: str = field(default_factory=new_id)
    _begun: set[str] = field(default_factory=set)
    _undone: dict[str, bool] = field(default_factory=dict)

    @property
    def trusted(self) -> bool:
        return self.standing == "user"

    @cached_property
    def declines(self) -> Declines:
        return Declines(self.engine.store)

    @contextmanager
    def writing(self, checkout: Checkout, *needs: str) -> Iterator[tuple[Writer, Project]]:
        store = self.engine.store
        with store.writing("projects", *needs, batch=self.batch) as writer:
            project = self.engine.link(store, writer, checkout)
            if self.asked_for and project.id not in self._begun:
                writer.append(ImportBegan(format=self.result.format), project.id)
            yield writer, project
        self._begun.add(project.id)
        self.result.id = self.batch
        store.catch_up()  # Or the next hook would have it to do.

    def find(self, keys: list[bytes]) -> tuple[Record | None, bytes]:
        """The event with one of these keys, or else the key to write one with.

        What an undone import brought does not count, and leads on to another key.
        """
        log, free = self.engine.store.log, []
        for key in keys:
            while record := log.find(key):
                if not self._is_undone(record.batch):
                    return record, key
                key = log.digest("again", key.hex())
            free.append(key)
        return None, free[0]

    def tombstones(self) -> Tombstones:
        return self.engine.tombstones(self.engine.store)

    def count(self, place: str, items: int = 1) -> None:
        self.result.projects[place] = self.result.projects.get(place, 0) + items

    def _is_undone(self, batch: str) -> bool:
        if batch not in self._undone:
            with self.engine.store.read_head("beliefs") as rows:
                self._undone[batch] = is_undone(rows, batch)
        return self._undone[batch]
