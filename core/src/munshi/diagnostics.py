"""The record of what went wrong where nobody was watching."""

import sys
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from munshi.base.errors import MunshiError
from munshi.base.files import make_folder, private
from munshi.text.redaction import redact

ROTATE_AT_BYTES = 1_000_000


class Problem(msgspec.Struct, frozen=True):
    """A failure that Munshi carried on after."""

    at: datetime
    event: str
    cause: str = ""
    hint: str = ""


class Diagnostics:
    """Appends problems to a file in the home folder, and shows them on stderr if `echo` is set."""

    def __init__(self, path: Path, *, echo: bool = False) -> None:
        self._path = path
        self._echo = echo

    def report(self, event: str, error: BaseException | str) -> None:
        """Record that `event` happened, with its redacted cause and any hint."""
        import structlog  # 150 ms, which a run with nothing to report does not pay.

        logger = structlog.wrap_logger(
            structlog.PrintLogger(sys.stderr),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper("iso", key="at"),
                self._append,
                structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, timestamp_key="at"),
            ],
        )
        hint = {"hint": error.hint} if isinstance(error, MunshiError) else {}
        logger.warning(event, cause=describe(error), **hint)

    @contextmanager
    def guard(self, event: str) -> Iterator[None]:
        """Report a failure in the block, and carry on after it."""
        try:
            yield
        except Exception as error:
            self.report(event, error)

    def since(self, moment: datetime) -> list[Problem]:
        lines = self._path.read_bytes().splitlines() if self._path.exists() else []
        problems = []
        for line in filter(None, lines):
            try:
                problems.append(msgspec.json.decode(line, type=Problem))
            except (msgspec.DecodeError, UnicodeDecodeError):  # As when the disk was full.
                at = datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
                problems.append(Problem(at, "a problem's record is damaged", str(self._path)))
        return [problem for problem in problems if problem.at.astimezone(UTC) >= moment]

    def clear(self) -> None:
        for path in (self._path, self._path.with_suffix(".old")):
            path.unlink(missing_ok=True)

    def _append(
        self, _: Any, __: str, fields: MutableMapping[str, Any]
    ) -> MutableMapping[str, Any]:
        """Append a problem to the file, as a structlog processor. Pass it on only to echo it."""
        import structlog

        try:
            make_folder(self._path.parent)
            if self._path.exists() and self._path.stat().st_size > ROTATE_AT_BYTES:
                self._path.replace(self._path.with_suffix(".old"))
            with open(self._path, "ab", opener=private) as file:
                file.write(b"\n" + msgspec.json.encode(fields))
        except OSError:
            return fields  # It could not be saved, so show it on stderr.
        if not self._echo:
            raise structlog.DropEvent
        return fields


def describe(error: BaseException | str) -> str:
    """Describe an error in one redacted line."""
    named = "" if isinstance(error, str | MunshiError) else f"{type(error).__name__}: "
    return " ".join(redact(f"{named}{error}", limit=500).split())
