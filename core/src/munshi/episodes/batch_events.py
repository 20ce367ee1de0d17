"""The events that are about a whole batch: one command, dream or import."""

from munshi.store.log.envelope import Event


class BatchUndone(Event, frozen=True, kw_only=True, tag="batch.undone.v1"):
    """A batch was undone: what it imported or did to beliefs and proposals no longer counts."""

    batch: str

    def without_words(self) -> Event:
        return self


class ImportBegan(Event, frozen=True, kw_only=True, tag="import.began.v1"):
    """This batch is an import that a person asked for, and adds to this scope."""

    format: str

    def without_words(self) -> Event:
        return ImportBegan(format="")
