"""Keeping one projection up to date with the log."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import lmdb
import msgspec

from munshi.base.errors import (
    BusyError,
    DamagedError,
    MunshiError,
    OutOfMemoryError,
    ReplacedError,
    StoreError,
)
from munshi.diagnostics import Diagnostics, describe
from munshi.store.log.codec import Codec, family
from munshi.store.log.envelope import Entry, Erased, Record, tag_of
from munshi.store.log.environments import Outgrown
from munshi.store.log.log import Log
from munshi.store.projections.builds import Build, Builds
from munshi.store.projections.contract import Projection, Rows, Table

Progress = Callable[[int], None]
"""A callback that is told how many more items are done."""

_LIVE_BATCH, _REBUILD_BATCH = 500, 20_000

# Failures of the machine or the store, for which no event may be skipped.
_NOT_THE_EVENT = (lmdb.Error, OSError, MemoryError, OutOfMemoryError, ReplacedError, BusyError)


def quietly(_: int) -> None:
    """Ignore progress. This is the default `Progress`."""


class _Checkpoint(msgspec.Struct, frozen=True):
    position: int = 0
    id: str = ""


_CHECKPOINT = Table[_Checkpoint]("", _Checkpoint)


class View:
    """One projection of one log: it catches the rows up, rebuilds them and checks them."""

    def __init__(
        self, projection: Projection, folder: Path, log: Log, codec: Codec, diagnostics: Diagnostics
    ) -> None:
        self.projection = projection
        title = f"the {projection.name} index"
        self._builds = Builds(folder, projection.version, title, diagnostics)
        self._log, self._codec, self._diagnostics = log, codec, diagnostics
        self._families = {family(tag_of(kind)) for kind in projection.follows}
        self._erased = Erased() if Erased in projection.follows else None
        self._has_caught_up = False

    def build(
        self,
        timeout: float,
        *,
        hurry: bool = False,
        trailing: bool = False,
        until: int | None = None,
    ) -> Build:
        """Return the build to read, caught up with the log or with the position `until`.

        It waits `timeout` for the lock. In a `hurry` the timeout bounds the work as well. With
        `trailing`, a build that is behind, or of an older version, will do when time runs out.
        """
        try:
            return self._caught_up(timeout, hurry, until)
        except BusyError:
            if not trailing:
                raise
        older = [] if self._has_caught_up else self._builds.older()
        readable = (old for old in older if old.readable_by(self.projection.oldest_readable))
        return next(readable, self._builds).open(timeout)

    def rebuild(self, timeout: float, progress: Progress, *, strict: bool = True) -> None:
        """Replay the log into a new build, and put it in use. If `strict`, a bad event fails it."""
        with self._builds.lock(timeout, "rebuild"):
            try:
                self._builds.publish(self._replay(self._log.head(), progress, strict=strict))
            except (DamagedError, MemoryError):
                raise
            except Exception as error:
                raise StoreError(
                    f'cannot rebuild "{self.projection.name}": {describe(error)} '
                    "The current index is untouched.",
                    hint=_remedy(error),
                ) from error
            finally:
                self._builds.sweep()

    def check(self, timeout: float, progress: Progress) -> str | None:
        """Compare the rows with a fresh replay. If they differ, use the replay and say why."""
        with self._builds.lock(timeout, "rebuild"):
            try:
                with self._caught_up(timeout, False).rows() as live:
                    fresh = self._replay(_checkpoint(live).position, progress, strict=False)
                    with fresh.rows() as replayed:
                        pairs = zip_longest(live.scan_raw(b""), replayed.scan_raw(b""))
                        same = all(ours == theirs for ours, theirs in pairs)
                if not same:
                    self._builds.publish(fresh)
                return None if same else f"{self._builds.title} did not match the log."
            except ReplacedError as error:
                self._builds.publish(self._replay(self._log.head(), progress, strict=False))
                return str(error)
            finally:
                self._builds.sweep()

    def read_through(self, timeout: float) -> int:
        """Check each row's checksum, catch up, and return how many events it was behind."""
        build = self._builds.open(timeout)
        with build.rows() as rows:
            behind = self._log.scan(_checkpoint(rows).position)
            deque(rows.scan_raw(b""), 0)
        lag = sum(map(self._wants, behind))
        self._caught_up(timeout, False)
        return lag

    def _caught_up(self, timeout: float, hurry: bool, until: int | None = None) -> Build:
        deadline, head = time.monotonic() + timeout, self._log.head()
        head = head if until is None else min(head, until)
        build = self._builds.open(timeout)
        if (reached := build.caught_up_to) is None:
            reached = self._checked_position(build)
        while reached < head and (reached := max(reached, _position(build))) < head:
            records = self._log.read(reached, _LIVE_BATCH)
            # Events that this projection does not follow are worth no write, until they pile up.
            if records[-1].position % _LIVE_BATCH < len(records) or any(map(self._wants, records)):
                with build.locked(timeout):
                    self._advance(build, records, strict=False)
            reached = build.caught_up_to = records[-1].position
            if hurry and reached < head and time.monotonic() > deadline:
                raise BusyError(
                    f"the {self.projection.name} index is still catching up.",
                    hint="It carries on in the background.",
                )
        build.caught_up_to = reached
        if not self._has_caught_up:
            self._builds.retire_older()
            self._has_caught_up = True
        return build

    def _checked_position(self, build: Build) -> int:
        """Return a build's checkpoint, after checking that it was made from this log."""
        with build.rows() as rows:
            checkpoint = _checkpoint(rows)
        seen = self._log.read(checkpoint.position - 1, 1) if checkpoint.position else []
        if [record.id for record in seen] != ([checkpoint.id] if checkpoint.id else []):
            build.fail("it was made from another log")
        return checkpoint.position

    def _replay(self, until: int, progress: Progress, *, strict: bool) -> Build:
        build, done = self._builds.start(), 0
        while records := self._log.read(done, min(_REBUILD_BATCH, until - done)):
            self._advance(build, records, strict=strict)
            progress(len(records))
            done = records[-1].position
        build.environment.sync()
        return build

    def _wants(self, record: Record) -> bool:
        return family(record.type) in self._families

    def _advance(self, build: Build, records: list[Record], *, strict: bool) -> None:
        """Apply records, and commit the rows and the checkpoint together.

        Unless `strict`, an event that cannot be applied is skipped and reported.
        """
        done = _position(build)
        records = [record for record in records if record.position > done]
        if not records:
            return
        last = _Checkpoint(records[-1].position, records[-1].id)
        try:
            decoded = (
                (r, self._erased if r.body is None else self._codec.decode(r))
                for r in filter(self._wants, records)
            )
            self._commit(build, [Entry(r, event) for r, event in decoded if event], last)
        except _NOT_THE_EVENT:
            raise
        except Exception as error:
            if strict:
                raise
            if len(records) > 1:
                for record in records:
                    self._advance(build, [record], strict=False)
            else:
                self._diagnostics.report(
                    f"the {self.projection.name} index skipped event {last.position}", error
                )
                self._commit(build, [], last)

    def _commit(self, build: Build, entries: list[Entry], checkpoint: _Checkpoint) -> None:
        while True:
            with suppress(Outgrown), build.rows(write=True) as rows:
                if entries:
                    self.projection.apply(entries, rows)
                rows.put(_CHECKPOINT, (), checkpoint)
                return


def _checkpoint(rows: Rows) -> _Checkpoint:
    return rows.get(_CHECKPOINT) or _Checkpoint()


def _position(build: Build) -> int:
    with build.rows() as rows:
        return _checkpoint(rows).position


def _remedy(error: Exception) -> str:
    if isinstance(error, lmdb.Error | OSError):
        return "Check that the disk has room, and rebuild again."
    if isinstance(error, MunshiError):
        return error.hint
    return "Fix or upgrade the plugin that offers it, then rebuild again."
